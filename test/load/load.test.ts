import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { COUNTER, folder, modelThat, NEVER_TWO, ROOT } from '../cli/support.js';

const COMMON_JS = '{"type":"commonjs"}';

test.each([
  ['m.mts', {}],
  ['m.mjs', {}],
  ['m.js', {}],
  ['m.js', { 'package.json': COMMON_JS }],
  ['m.ts', { 'package.json': COMMON_JS }],
  ['node_modules/pack/m.ts', {}],
  ['100% #1?/é.TS', {}],
  ['m.ts', { 'node_modules/everypath/index.js': 'throw new Error("the wrong copy")' }],
])('%s loads beside %j', async (name, others) => {
  const { exitCode, stderr } = await folder({ ...others, [name]: COUNTER }).run('check', name, '--param', 'limit=4');
  expect([exitCode, stderr]).toEqual([1, '']);
});

test('imports and syntax are those of a TypeScript project', async () => {
  const prelude = `import { A } from './a'; import { B } from './b.js'; import { C } from './c'; import { Shape } from './a';
    import d from './d.json'; import e from './e.cjs'; import f from './f.js'; import { List } from 'immutable';
    import { UNTRANSLATED } from 'everypath/invariants/router';
    namespace Sum { export const all = A.One + B + C + d.d + e + f + List([1]).size + Number(!UNTRANSLATED); }`;
  const { json } = folder({
    'm.ts': `\ufeff${modelThat('s.n = Sum.all satisfies number;', prelude)}`.replaceAll('\n', '\r\n'),
    'a.ts': 'export enum A { Zero, One } export type Shape = 1;',
    'b.ts': 'export const B: number = await Promise.resolve(1);',
    'b.js': 'export const B = 100;',
    'c/index.ts': Buffer.from('\ufeffexport const C = 1;', 'utf16le'),
    'd.json': '{"d":1}',
    'e.cjs': 'module.exports = 1;',
    'f.js': 'module.exports = 1;',
  });
  const result = await json('check', 'm.ts');
  expect(result.error).toBeUndefined();
  expect(result.violations[0].story[0].changes[0].after).toBe(7);
});

test("the user's own copy of immutable comes first", async () => {
  const { json } = folder({
    'm.ts': modelThat('s.n = mine;', `import { mine } from 'immutable';`),
    'node_modules/immutable/index.js': 'exports.mine = 5;',
  });
  expect((await json('check', 'm.ts')).exitCode).toBe(1);
});

test.each([
  ['is missing', undefined, 'm.ts does not exist'],
  ['has bad syntax', '// é\n\nconst = 1;', 'm.ts:3:7'],
  ['imports what is not there', `import './gone.js';`, 'gone.js'],
  ['has no default export', 'export const model = 1;', 'no default export, only model'],
  ['exports a bare spec', 'export default { actions: [] };', 'defineModel'],
  ['needs sloppy mode', modelThat('leaked = 1;'), 'leaked is not defined'],
  ['throws while loading', 'type A = {\n a: 1 };\n\nthrow new Error("no");', 'm.ts:4:7'],
])('a model that %s is named', async (_, source, message) => {
  const { exitCode, stderr } = await folder(source ? { 'm.ts': source } : {}).run('check', 'm.ts');
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});

test('a plugin file exports a class, an instance or a list, and nothing else', async () => {
  const { json } = folder({
    'm.ts': COUNTER,
    'class.ts': NEVER_TWO,
    'list.ts': `import { always } from 'everypath'; import P from './class'; export default [new P('Again'), always('zero', (s) => !s.n)];`,
    'empty.ts': 'export default [];',
  });
  const { violations } = await json('check', '--invariant', 'class.ts', '--invariant', 'list.ts', 'm.ts', '--all');
  expect(violations.map(({ invariant }) => invariant)).toEqual(['NeverTwo', 'Again', 'zero']);
  expect((await json('check', 'm.ts', '--invariant', 'empty.ts')).error.message).toContain('empty.ts must');
});

test('a new generation reads imports again', async () => {
  const { path } = folder({
    'm.ts': `export { default } from './value';`,
    'value.ts': 'export default 1;',
    'main.mjs': `import { writeFileSync } from 'node:fs';
      import { loadDefault } from '${pathToFileURL(join(ROOT, 'dist/src/load/load.js'))}';
      const first = await loadDefault('model', 'm.ts');
      writeFileSync('value.ts', 'export default 2;');
      console.log([first, await loadDefault('model', 'm.ts'), await loadDefault('model', 'm.ts', 1)].join());`,
  });
  expect((await execa(process.execPath, ['main.mjs'], { cwd: path })).stdout).toBe('1,1,2');
});
