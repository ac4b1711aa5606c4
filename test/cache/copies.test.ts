// Code that has fallen back to plain objects runs as a second compilation of its text, where that means the same.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { essenceOf, everypath, loaded } from '../scale/support.js';

const load = createRequire(import.meta.url);
const { Outside } = load('../../dist/src/execute/outside/outside.js');
const { compile } = load('../../dist/src/model/program.js');

const modelOf = (before: string, action: string) =>
  loaded(`${before}
  return defineModel({ state: { n: 0, f: null }, actions: [{ name: 'go', ${action} }] });`);

describe('the copy of an action', () => {
  it.each([
    ['an arrow on captured values', 'const by = 3;', 'run: (s) => { s.n = (s.n + by) % 7; }', true, 7],
    ['a method', '', 'run(s) { s.n = (s.n + 1) % 5; }', true, 5],
    ['a caller of a helper', 'const next = (n) => (n + 1) % 4;', 'run: (s) => { s.n = next(s.n); }', true, 4],
    [
      'code that compares a helper',
      'const next = (n) => (n + 1) % 4; const all = Object.freeze([next]);',
      'run: (s) => { s.n = all.includes(next) ? next(s.n) : 0; }',
      true,
      4,
    ],
    [
      'a caller of a helper that names itself',
      'function next(n) { return (n + next.by) % 6; } next.by = 2;',
      'run: (s) => { s.n = next(s.n) || 0; }',
      true,
      3,
    ],
    ['a method that uses this', '', 'run(s) { s.n = (s.n + this.name.length) % 6; }', false, 3],
    [
      'a reader of a variable that other code sets and puts back',
      'let by = 0; const within = (body) => { by = 1; body(); by = 0; };',
      'run: (s) => { within(() => { s.n = (s.n + by) % 5; }); }',
      false,
      5,
    ],
  ])('means the same for %s', async (_, before, action, isCopied, states) => {
    const model = await modelOf(before, action);
    const program = compile(model);
    const [{ run }] = program.actions;
    expect(Outside.of(program).copies.of(run) !== run).toBe(isCopied);
    const plain = await everypath.check(model, { tuning: { fallback: 'always', audit: false } });
    expect(essenceOf(plain)).toMatchObject({ verdict: 'pass', states });
  });

  it('leaves an error to the original, which has its place', async () => {
    const model = await modelOf('', "run: (s) => { if (++s.n === 9) throw new Error('nine'); }");
    const { error } = await everypath.check(model, { tuning: { fallback: 'always', audit: false } });
    expect(error).toMatchObject({ action: 'go', location: expect.stringMatching(/model\.mjs:\d+/) });
    expect(error.trace).toHaveLength(8);
  });
});

describe('a run on plain objects', () => {
  const PLAIN = { workers: 1, tuning: { fallback: 'always', audit: false } };
  const LIBRARIES = {
    'node_modules/scoped/index.mjs': `let a = 0;
      export function within(value, body) { const outer = a; a = value; body(); a = outer; }
      export { a as current };`,
    'node_modules/redux/index.mjs': 'export const reduce = (reducer, state) => reducer(state);',
    'sloppy.cjs': `const fixed = Object.freeze({ x: 0 });
      exports.run = (s) => { try { fixed.x = 1; s.n = 1; } catch {} };`,
  };
  const fileWith = (imports: string, run: string, holds = 's.n === 0') => {
    const source = `import { always, defineModel } from 'everypath'; ${imports}
      export default defineModel({ state: { n: 0 }, actions: [{ name: 'go', run: ${run} }],
        invariants: [always('holds', (s) => ${holds})] });`;
    return folder({ ...LIBRARIES, 'm.mjs': source });
  };
  const modelIn = ({ path }) => everypath.loadModel(join(path, 'm.mjs'));

  it.each([
    [
      'a variable that a library sets, and exports under another name',
      "import { current, within } from 'scoped/index.mjs';",
      '(s) => { within(1, () => { s.n = current; }); }',
      'violation',
    ],
    ['that sloppy code does not throw', "import sloppy from './sloppy.cjs';", 'sloppy.run', 'violation'],
    [
      'randomness in a callback of a library whose own is harmless',
      "import { reduce } from 'redux/index.mjs';",
      '(s) => { s.n = reduce((n) => n * Math.random(), s.n); }',
      'error',
    ],
  ])('sees %s', async (_, imports, run, verdict) => {
    expect((await everypath.check(await modelIn(fileWith(imports, run)), PLAIN)).verdict).toBe(verdict);
  });

  it("sees the globals of its function's realm", async () => {
    const run = runInNewContext("(s) => { if (typeof LOSSY !== 'undefined') s.n = 1; }", { LOSSY: true });
    const model = everypath.defineModel({ state: { n: 0 }, actions: [{ name: 'go', run }] });
    expect(await everypath.check(model, PLAIN)).toMatchObject({ states: 2 });
  });

  it.each([
    ['an action', '(s) => { s.n = (s.n + 1) % 2000; isLate(s); }', 's.n >= 0'],
    ['a property', '(s) => { s.n = (s.n + 1) % 2000; }', '!isLate(s)'],
  ])('leaves what %s read of the machine in the checkpoint', async (_, run, holds) => {
    const imports = `import fs from 'node:fs'; const flag = new URL('flag', import.meta.url).href;
      const isLate = (s) => s.n === 1500 && fs.existsSync(new URL(flag));`;
    const place = fileWith(imports, run, holds);
    const [model, checkpoint] = [await modelIn(place), join(place.path, 'saved')];
    await everypath.check(model, { ...PLAIN, checkpoint, maxStates: 1800 });
    place.write('flag', '');
    const { error } = await everypath.check(model, { ...PLAIN, resume: checkpoint });
    expect(error?.message).toContain('read the presence of');
  });
});
