import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { settingsOf } from '../../dist/src/load/project.js';
import { sourcesOf } from '../../dist/src/load/sources.js';
import { COUNTER, folder, ROOT } from '../cli/support.js';

/** A model whose one step stores `found`, which its trace then shows. */
const showing = (prelude: string) => `import { always, defineModel } from 'everypath';
${prelude}
const shown = JSON.stringify(found);
export default defineModel({ state: { v: '' }, invariants: [always('empty', (s) => !s.v)],
  actions: [{ name: 'show', run: (s) => { s.v = shown; } }] });`;

async function foundIn(files: Record<string, string>, model = 'm.ts') {
  const { error, violations } = await folder(files).json('check', model);
  return error?.message ?? JSON.parse(violations[0].story[0].changes[0].after);
}

const ALIASED = {
  'tsconfig.json':
    '\ufeff{ "files": [], /* as Vite writes it */ "references": [{ "path": "./config/app.json" },], }\r\n',
  'config/app.json': '{ "extends": ["base/tsconfig.json", "./paths"], "include": ["../src"] }',
  'config/paths.json': '{ "compilerOptions": { "paths": { "@/*": ["./gone/*", "./src/*"], "one": ["./src/a.ts"] } } }',
  'node_modules/base/tsconfig.json': '{ "compilerOptions": { "baseUrl": "../.." } }',
  'src/a.ts': 'export const a = {};',
  'src/view/index.tsx': 'export const b: number = 2;',
  'lib/c.ts': 'export const c = 3;',
  'src/m.ts': showing(`import { a } from '@/a'; import { a as same } from 'one'; import { a as too } from './a.js';
    import { b } from '@/view'; import { c } from 'lib/c'; const found = [a === same && a === too, b, c];`),
};

test('aliases follow references, extends, paths and baseUrl, in a copy for a cluster too', async () => {
  expect(await foundIn(ALIASED, 'src/m.ts')).toEqual([true, 2, 3]);
  const { path } = folder(ALIASED);
  const sources = sourcesOf({ model: join(path, 'src/m.ts'), plugins: [] });
  const copy = [...settingsOf(sources.keys()), ...sources].map(([file, text]) => [file.slice(path.length + 1), text]);
  expect(await foundIn(Object.fromEntries(copy), 'src/m.ts')).toEqual([true, 2, 3]);
});

test('a tsconfig.json that cannot be used is named, where it may matter', async () => {
  const files = { 'tsconfig.json': '{ "extends": "./gone.json" }', 'm.ts': `import '@/a';` };
  expect(await foundIn(files)).toMatch(/tsconfig\.json cannot be used: .*gone\.json/);
  expect(await foundIn({ ...files, 'm.ts': showing(`import 'immutable'; const found = 1;`) })).toBe(1);
});

test('barrel files may pass on types, and their values stay live', async () => {
  const found = await foundIn({
    'shapes.ts': `export interface Shape {} export type Both = 1; export const Both = 1;
      export let count = 0; export const add = () => count++; export default interface Main {}`,
    'ambient.d.ts': 'export interface Ambient {}',
    'inner.ts': `export * from './shapes'; export * from './index'; export { default as Main } from './shapes';`,
    'index.ts': `import { Shape as Local, add } from './shapes'; export { Local, add };
      export { Shape, Both, Main, count } from './inner'; export { Ambient } from './ambient';
      export { ActorRef, createMachine } from 'xstate';`,
    'm.ts': showing(`import { add, Both, count, createMachine, Shape } from './index';
      add(); const found = [Both, count, typeof createMachine];`),
  });
  expect(found).toEqual([1, 1, 'function']);
});

const COMMON_JS = {
  'node_modules/tools/index.js': 'module.exports = Object.fromEntries([["one", 1], ["two", 2]]);',
  'node_modules/tools/deep.js': 'Object.defineProperty(exports, "__esModule", { value: true }); exports.default = 3;',
  'four.js': 'module.exports = { four: 2 + 2 };',
  'five.cts': 'const five: number = 5;\nexport = five;',
};
const IMPORTS = `import { one } from 'tools'; import * as tools from 'tools'; import three from 'tools/deep';
  import { four } from './four'; import five from './five.cjs';`;

test('in a CommonJS project, imports mean what they do for TypeScript', async () => {
  const model = showing(`${IMPORTS} import path = require('node:path');
    const found = [one, tools.two, three, four, five, require('./four').four, path.relative(__dirname, __filename)];`);
  expect(await foundIn({ ...COMMON_JS, 'package.json': '{}', 'm.ts': model })).toEqual([1, 2, 3, 4, 5, 4, 'm.ts']);
});

test("in a project of ES modules, a default import keeps Node's meaning", async () => {
  const model = showing(`${IMPORTS} const found = [one, three, typeof require];`);
  const files = { ...COMMON_JS, 'package.json': '{ "type": "module" }', 'm.ts': model };
  expect(await foundIn(files)).toEqual([1, { default: 3 }, 'undefined']);
});

test.each([
  ['m.js', 'module.exports = model;'],
  ['m.cjs', 'module.exports = { model, other: 1 };'],
  ['m.cjs', 'exports.__esModule = true; exports.default = model;'],
])('%s may say %s', async (name, ending) => {
  const source = COUNTER.replace(/import (.*) from (.*);/, 'const $1 = require($2);');
  const { path, json } = folder({
    [name]: source.replace('export default', 'const model =') + ending,
    'node_modules/_': '',
  });
  symlinkSync(ROOT, join(path, 'node_modules/everypath'));
  expect(await json('check', name, '--workers', '2')).toMatchObject({ verdict: 'pass', states: 4 });
});

test('experimental decorators and class fields follow tsconfig.json', async () => {
  const found = await foundIn({
    'tsconfig.json': '{ "compilerOptions": { "experimentalDecorators": true, "target": "ES2020" } }',
    'm.ts': showing(`const twice = (_: object, __: string, it: PropertyDescriptor) => ({ value: () => it.value() * 2 });
      const preset = (prototype: any, key: string) => { prototype[key] = 7; };
      const seen: unknown[] = [];
      const note = (...args: unknown[]) => void seen.push(args.slice(1));
      @note class A { @preset n!: number; @twice one(@note unused?: number) { return 1; } }
      const found = [new A().one(), new A().n, seen];`),
  });
  expect(found).toEqual([2, 7, [['one', 0], []]]);
});

test('standard decorators run, and lines stay right', async () => {
  const prelude = `const twice = (method: () => number, { kind }: DecoratorContext) => () => kind + method() * 2;
    class A { @twice one() { return 1; } }`;
  expect(await foundIn({ 'm.ts': showing(`${prelude} const found = new A().one();`) })).toBe('method2');
  expect((await folder({ 'm.ts': `${prelude}\nthrow new Error('no');` }).run('check', 'm.ts')).stderr).toContain(
    'm.ts:3:7',
  );
});

test('--export picks a model, for threads and for its trace too', async () => {
  const { json, path } = folder({
    'm.ts': `${COUNTER.replace('export default', 'export const counter =')}
      export const other = defineModel({ state: {}, actions: [] }), limit = 3;`,
  });
  const { violations } = await json('check', 'm.ts', '--export', 'counter', '--param', 'limit=4', '--workers', '2');
  expect(violations[0].traceFile).toBe('.everypath/m.counter.small.json');
  cpSync(join(path, violations[0].traceFile), join(path, 'moved.json'));
  expect(await json('replay', 'moved.json')).toMatchObject({ verdict: 'violation', reproduced: true });
  const errorOf = async (...flags: string[]) => (await json('check', 'm.ts', ...flags)).error.message;
  expect(await errorOf()).toBe('m.ts exports counter, other: choose one with --export NAME');
  expect(await errorOf('--export', 'countre')).toBe('m.ts has no export "countre"; did you mean "counter"?');
});
