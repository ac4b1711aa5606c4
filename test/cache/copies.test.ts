// Code that has fallen back to plain objects runs as a second compilation of its text, where that means the same.
import { createRequire } from 'node:module';
import { describe, expect, it } from 'vitest';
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
