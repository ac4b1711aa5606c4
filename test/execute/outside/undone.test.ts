// Changes outside the state that neither a repeated run nor a look at the data after the search would show.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Denque from 'denque';
import { check, defineModel } from 'everypath';
import { afterAll, describe, expect, it } from 'vitest';
import { checkWith } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'everypath-undone-'));
mkdirSync(join(folder, 'node_modules'));
afterAll(() => rmSync(folder, { recursive: true }));

let made = 0;
function library(source) {
  const file = join(folder, 'node_modules', `library${made++}.js`);
  writeFileSync(file, source);
  return createRequire(file)(file);
}

const counting = (steps, also) =>
  check(
    defineModel({
      state: { n: 0 },
      actions: [{ name: 'act', when: (s) => s.n < steps, run: (s) => void also(++s.n) }],
    }),
    {
      workers: 1,
    },
  );

describe("a library's variable", () => {
  it.each([
    ['a counter of ids', 'let last = 0; exports.next = () => { const id = ++last; return "id" + id; };'],
    [
      'a counter that is read apart',
      'let last = 0; const up = () => { last += 1; }; exports.next = () => (up(), last);',
    ],
    [
      'the place in a pool of random bytes',
      `const crypto = require('node:crypto'); const pool = Buffer.alloc(4096); let last = 4096;
       exports.next = () => { if (last === 4096) { crypto.randomFillSync(pool); last = 0; } return pool[last++]; };`,
    ],
  ])('is an error as %s', async (_, source) => {
    const ids = library(source);
    ids.next();
    expect((await checkWith(() => ids.next())).error?.message).toContain('a step changed last, which is outside');
  });

  it.each([
    ['a count of calls', 'let calls = 0; exports.next = (n) => { calls++; return n; };'],
    [
      'the age of a cache',
      'let age = 0, kept = {}; exports.next = (n) => { if (++age > 99) kept = {}; return (kept[n] ??= n); };',
    ],
    ['a depth', 'let depth = 0; exports.next = (n) => { depth++; const sum = n + depth; depth--; return sum; };'],
    ["a parser's cursor", 'let at = 0; exports.next = (n) => { at = 0; while (at < n) String(at++); return at; };'],
    ['the key of a cache', 'let key = 0; const keys = new WeakMap(); exports.next = () => void keys.set({}, ++key);'],
  ])('is free as %s', async (_, source) => {
    const pure = library(source);
    expect(await checkWith((n) => pure.next(n))).toMatchObject({ verdict: 'pass', warnings: [] });
  });
});

describe('a method that one step replaces and the next puts back', () => {
  class Lock {
    isFree() {
      return false;
    }
  }
  it.each([
    ['through its class', () => Lock.prototype, 'isFree'],
    ['through an instance', () => Object.getPrototypeOf(new Lock()), 'isFree'],
    [
      'through a variable',
      (
        (methods) => () =>
          methods
      )(Lock.prototype),
      'isFree',
    ],
    ["in a library's class", () => Denque.prototype, 'peek'],
  ])('is found %s', async (_, holder, key) => {
    const method = holder()[key];
    const { error } = await checkWith((n) => Reflect.set(holder(), key, n === 1 ? () => true : method));
    expect(error?.message).toMatch(new RegExp(`^action "act" changed \\S+\\.${key},`));
    expect(holder()[key]).toBe(method);
  });
});

describe('large data', () => {
  const zeros = () => new Array(20_000).fill(0);

  it('is compared after every run, however long the search', async () => {
    const cells = zeros();
    const { error } = await counting(4000, (n) => (cells[7] = Number(n === 3500)));
    expect(error?.message).toContain('action "act" changed cells[7]');
  });

  it('earns a warning once comparing it slows the search, unless it is frozen or plainly only read', async () => {
    const first = (list) => list[0];
    const [cells, frozen, read] = [zeros(), Object.freeze(zeros()), zeros()];
    expect((await counting(6000, () => first(cells))).warnings).toEqual([
      expect.stringMatching(/^cells lies .* Freeze/),
    ]);
    expect((await counting(6000, (n) => first(frozen) + read[n] + read.length + read.at(n))).warnings).toEqual([]);
  });
});

describe('the counters of a coverage tool', () => {
  const instrumented = (name) => {
    const actualCoverage = { s: [0] };
    return new Function(name, `return () => { ${name}().s[0]++; }`)(() => actualCoverage);
  };

  it("are free to change where they are Istanbul's", async () => {
    expect((await checkWith(instrumented('cov_1x2y3z'))).verdict).toBe('pass');
    expect((await checkWith(instrumented('counters'))).error.message).toContain('outside the state');
  });
});
