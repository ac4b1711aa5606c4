import { runInNewContext } from 'node:vm';
import { Bag, ValueMap, ValueSet } from 'everypath';
import { Map as ImmutableMap, List, Record } from 'immutable';
import { expect, test } from 'vitest';
import { compare } from '../../dist/src/conform/drive/compare.js';

// As text, so that no compiler rewrites them.
const classOf = (source: string) => new Function(`const kept = new WeakMap(); return ${source}`)();
const Private = classOf('class Private { #n; constructor(n) { this.#n = n; } }');
const Compiled = classOf(
  'class Compiled { id = 0; constructor(n) { kept.set(this, n); } get n() { return kept.get(this); } }',
);
const Heir = class extends Private {};
const Listed = classOf('class Listed extends Array { #n; constructor(n) { super(); this.#n = n; } }');
const Point = classOf('class Point { constructor(x) { this.x = x; } get double() { return this.x * 2; } }');
const Pair = Record({ n: 0 });
const KEY = Symbol('key');

function ring(n) {
  const node = { n, next: undefined };
  return Object.assign(node, { next: node });
}

const VISIBLE = {
  record: (n) => ({ a: [{ n }] }),
  set: (n) => new Set([{ n }]),
  map: (n) => new Map([[{ n }, 0]]),
  instance: (n) => new Point(n),
  date: (n) => new Date(n),
  pattern: (n) => new RegExp(`${n}`),
  url: (n) => new URL(`http://a.test/${n}`),
  buffer: (n) => Buffer.from([n]),
  floats: (n) => Float64Array.of(n),
  error: (n) => new Error('no', { cause: n }),
  boxed: (n) => Object(n),
  symbol: (n) => ({ [KEY]: n }),
  getter: (n) => Object.defineProperty({}, 'n', { get: () => n, enumerable: true }),
  'an array with a field': (n) => Object.assign([], { n }),
  cycle: ring,
  immutable: (n) => ImmutableMap({ list: List([Pair({ n })]) }),
  values: (n) => new ValueMap([[0, new ValueSet([{ n }])]]),
  bag: (n) => new Bag(Array(n).fill('a')),
  "the loader's private fields": (n) =>
    Object.defineProperty(new Point(0), Symbol.for('everypath.private'), { value: { n } }),
};

const HIDDEN = {
  private: (n) => new Private(n),
  inherited: (n) => new Heir(n),
  'an array subclass': (n) => new Listed(n),
  compiled: (n) => new Compiled(n),
  'a getter on a prototype': (n) => Object.create(Object.defineProperty({}, 'n', { get: () => n })),
  closure: (n) => ({ get: () => n }),
  promise: (n) => Promise.resolve(n),
  weakMap: (n) => new WeakMap([[Point, n]]),
  weakRef: (n) => new WeakRef({ n }),
  iterator: (n) => [n].values(),
  headers: (n) => new Headers({ n }),
  proxy: (n) => new Proxy({}, { get: (_, key) => (key === 'n' ? n : undefined) }),
  'not enumerable': (n) => Object.defineProperty({}, 'n', { value: n }),
};

test.for(Object.entries(VISIBLE))('%s is compared by content', ([, make]) => {
  expect([compare(make(1), make(1)), compare(make(1), make(2))]).toEqual([true, false]);
});

test.for(Object.entries(HIDDEN))('%s is equal only to itself', ([name, make]) => {
  for (const wrap of [(it) => it, (it) => new Set([{ it }])]) {
    // Which of a built-in's fields can be seen depends on the version of Node.
    if (name === 'headers') expect(compare(wrap(make(1)), wrap(make(2)))).not.toBe(true);
    else expect(compare(wrap(make(1)), wrap(make(2)))).toMatch(/^(observed|expected).* cannot be seen$/);
  }
  const one = make(1);
  expect([compare([one], [one]), compare([one, 1], [make(1), 2])]).toEqual([true, false]);
});

test('order, sharing and realm do not matter, and types do', () => {
  const shared = { n: 0 };
  expect(compare({ a: shared, b: shared }, runInNewContext('({ b: { n: -0 }, a: { n: 0 } })'))).toBe(true);
  expect(compare(runInNewContext('[new Set([2, 1])]'), [new ValueSet([1, 2])])).toBe(true);
  expect([compare(new Point(1), { x: 1 }), compare([], {}), compare(new Set(), new Map())]).toEqual([
    false,
    false,
    false,
  ]);
});
