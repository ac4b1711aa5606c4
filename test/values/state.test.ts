import assert from 'node:assert';
import { inspect, isDeepStrictEqual } from 'node:util';
import { always, Bag, equals, sometimes, ValueMap, ValueSet, value } from 'everypath';
import * as I from 'immutable';
import { expect, it } from 'vitest';
import { changeAt, onEveryPath, traceLengths } from '../support/engine.js';

const Point = I.Record({ x: 0, y: 0 });
const set = (...members) => new Set(members);
const map = (...entries) => new Map(entries);

const upTo = (length) => Array.from({ length }, (_, index) => index);

class Account {
  balance = 1;
  get isEmpty() {
    return this.balance === 0;
  }
  set half(amount) {
    this.balance = amount * 2;
  }
}
class Savings extends Account {}
class Recent extends Map {
  get(key) {
    const item = super.get(key);
    if (super.delete(key)) super.set(key, item);
    return item;
  }
}
class Failure extends Error {
  code = 7;
}
const IDLE = { name: 'idle' };
const MARK = Symbol('mark');
const double = (n) => n * 2;

/** Node's own picture of a value, with every order and class. An immutable collection shows more than it means. */
const picture = (thing) => inspect(I.isImmutable(thing) ? [thing.constructor.name, thing.toJS()] : thing, { depth: 9 });

// biome-ignore format: one family to a line
const different = () => [
  undefined, null, false, true, 0, -0, 1, -1, 0.5, Number.NaN, Infinity, 2 ** 32, 2 ** 53, 0n, 1n, 2n ** 64n, -1n,
  '', '0', '1', 'null', 'undefined', 'a', 'A', 'a\0', '\ud800', '\ud801', '[]', '{}',
  [], [undefined], Array(1), [null], [[]], [1, 2], [2, 1], [[1], 2], [1, [2]], ['a,b'], ['a', 'b'], ['ab', ''], [1, 1], [2, 2],
  {}, Object.create(null), { a: undefined }, { a: null }, { b: undefined }, { 0: 1, 1: 2 }, { a: 1, b: 2 }, { a: 2, b: 1 }, { length: 0 },
  set(), set(1), set('1'), set(1, 2), set(undefined), set([1, 2]), set([1], [1]), map(), map([1, 2]), map([2, 1]), map([1, undefined]),
  new ValueSet([1]), new Bag([1]), new Bag([1, 1]), new ValueMap([[1, 1]]),
  I.List(), I.Stack(), I.Set(), I.Map(), I.OrderedSet(), I.OrderedMap(), I.List([1, 2]), I.Stack([1, 2]), I.Set([1, 2]),
  I.OrderedSet([1, 2]), I.OrderedSet([2, 1]), I.OrderedMap({ a: 1, b: 2 }), I.OrderedMap({ b: 2, a: 1 }),
  Point(), Point({ x: 1 }), { x: 0, y: 0 }, I.Map({ x: 0, y: 0 }),
  new Account(), new Savings(), { balance: 1 }, new Date(0), new Date(1), /a/, /a/g, new Error('a'), new TypeError('a'),
  Uint8Array.of(1), Int8Array.of(1), Uint8Array.of(2), new ArrayBuffer(1), MARK, Symbol.iterator, Symbol.for('mark'), double,
];

// biome-ignore format: one case to a line
const ALIKE = {
  'objects with keys in another order': () => [{ a: 1, b: 2 }, { b: 2, a: 1 }],
  'sets in another order': () => [set(1, 'a', { b: 1 }), set({ b: 1 }, 'a', 1)],
  'maps in another order': () => [map([{ k: 1 }, 1], [2, 2]), map([2, 2], [{ k: 1 }, 1])],
  'immutable sets in another order': () => [I.Set([1, 2, 3]), I.Set([3, 2, 1])],
  'immutable maps in another order': () => [I.Map({ a: [1], b: [2] }), I.Map({ b: [2], a: [1] })],
  'lists with another history': () => [I.List([1, 2]), I.List([0, 1, 2, 3]).shift().pop()],
  'records with a default spelt out': () => [Point(), Point({ x: 0 })],
  'errors from other lines': () => [new Error('a'), (() => new Error('a'))()],
  'NaN and NaN': () => [Number.NaN, Number('x')],
};

// Each case makes a field's first value, and changes it. What must come of that is whatever JavaScript makes of it.
// biome-ignore format: one case to a line
const CHANGES = {
  'a stored object changes': [() => null, (s) => { const o = { n: 1 }; s.v = o; o.n = 2; }],
  'an object is pushed twice': [() => [], (s) => { const o = { n: 1 }; s.v.push(o); o.n = 2; s.v.push(o); }],
  'a map value changes': [() => map(), (s) => { const list = []; s.v.set(1, list); list.push(1); }],
  'a part of the state is shared': [() => ({ a: [1], b: [] }), (s) => { s.v.b = s.v.a; s.v.a.push(2); }],
  'a part is shared for only part of a step': [() => ({ list: [1], old: null, sum: 0 }), (s) => { s.v.old = s.v.list; s.v.list[0] = 2; s.v.sum = s.v.old[0]; s.v.old = null; }],
  'an initial value is shared': [() => Array(2).fill([]), (s) => s.v[0].push(1)],
  'a shared value is parted': [() => Array(2).fill([]), (s) => { s.v[1] = []; s.v[0].push(1); }],
  'fill shares': [() => [0, 0], (s) => s.v.fill([])[0].push(1)],
  'an object comes to hold itself': [() => ({ self: null }), (s) => { s.v.self = s.v; }],
  'a reference follows its element through a shift': [() => [{ n: 0 }, { n: 1 }], (s) => { const e = s.v[1]; s.v.shift(); e.n = 5; }],
  'a reference follows its element through a sort': [() => [{ n: 2 }, { n: 1 }], (s) => { const e = s.v[0]; s.v.sort((a, b) => a.n - b.n); e.n = 5; }],
  'a reference keeps the value that was replaced': [() => ({ a: [1], old: null }), (s) => { const { a } = s.v; s.v.a = []; s.v.old = a; }],
  'an element is found by identity': [() => [{ n: 0 }, { n: 1 }], (s) => s.v.splice(s.v.indexOf(s.v.find((e) => e.n)), 1)],
  'a chosen element changes': [() => [{ n: 0 }], (s, step) => step.choose(s.v).n++],
  'a filtered element changes': [() => [{ n: 0 }, { n: 1 }], (s) => s.v.filter((e) => e.n)[0].n++],
  'a value in a copy of a map changes': [() => map([1, [0]]), (s) => new Map(s.v).get(1).push(1)],
  'set members go by identity': [() => set({ a: 1 }), (s) => { s.v.add({ a: 1 }); s.v.add(s.v.has({ a: 1 })); }],
  'a set member changes': [() => set({ n: 0 }, { n: 1 }), (s) => { for (const m of s.v) m.n = 1; }],
  'a map key changes': [() => map([{ n: 0 }, 0]), (s) => { for (const [k] of s.v) k.n = 1; }],
  'a set has an order': [() => set(10, 9), (s) => { s.v.add(1); s.v = [...s.v]; }],
  'a map has an order': [() => map(['b', 1], ['a', 1]), (s) => { s.v.delete('b'); s.v.set('b', 2); }],
  'keys have an order': [() => ({ c: 1, b: 1 }), (s) => { s.v.a = 1; s.v = Object.keys(s.v); }],
  'a key is deleted and put back': [() => ({ c: 1, b: 1 }), (s) => { delete s.v.c; s.v.c = 1; }],
  'an immutable set has an order': [() => I.Set([3, 1]), (s) => { s.v = [...s.v.add(2)]; }],
  'a set is visited as it grows': [() => set(1), (s) => { for (const n of s.v) if (n < 3) s.v.add(n + 1); }],
  'an array is visited as it grows': [() => [1], (s) => { for (const n of s.v) if (n < 3) s.v.push(n + 1); }],
  'a key is given undefined': [() => ({}), (s) => { s.v.a = undefined; }],
  'a key has a name that objects inherit': [() => ({}), (s) => { s.v.valueOf = 1; s.v.toString = 2; }],
  'a key is named __proto__': [() => JSON.parse('{"__proto__": 1}'), (s) => { s.v[Object.keys(s.v)[0]]++; }],
  'an array is written past its end': [() => [1], (s) => { s.v[2] = 3; }],
  'an array is lengthened': [() => [1], (s) => { s.v.length = 2; }],
  'an element is deleted': [() => [undefined, 2], (s) => delete s.v[0]],
  'an array gets a negative index': [() => [0], (s) => { s.v[-1] = 1; }],
  'a Map gets a property': [() => map(), (s) => { s.v.alice = 1; }],
  'a key is a symbol': [() => ({}), (s) => { s.v[MARK] = 1; }],
  'a property is defined': [() => ({ m: 0 }), (s) => Object.defineProperty(s.v, 'n', { value: 1, enumerable: true })],
  'an own getter is read': [() => ({ n: 0, m: 0, get twice() { return this.n * 2; } }), (s) => { s.v.n++; s.v.m = s.v.twice; }],
  'an array method is borrowed': [() => [], (s) => Array.prototype.push.apply(s.v, [1, 2])],
  'a set method is borrowed': [() => set(2), (s) => Set.prototype.add.call(s.v, 1)],
  'a zero turns negative': [() => [0], (s) => { s.v[0] *= -1; }],
  'structuredClone copies': [() => ({ a: set([1]) }), (s) => { const c = structuredClone(s.v); c.a.add(2); s.v = [s.v, c]; }],
  'JSON copies': [() => ({ a: [1, { b: 2 }] }), (s) => { s.v = [JSON.parse(JSON.stringify(s.v))]; }],
  'isDeepStrictEqual compares': [() => ({ a: [set(1), map([1, [2]])] }), (s) => { s.v = [2, 3].map((n) => isDeepStrictEqual(s.v, { a: [set(1), map([1, [n]])] })); }],
  'assert compares': [() => ({ a: set(1) }), (s) => { assert.deepStrictEqual(s.v, { a: set(1) }); assert.notDeepStrictEqual({ a: set(2) }, s.v); s.v = 1; }],
  'inspect shows the content': [() => ({ a: [1, set({ b: 2 })] }), (s) => { s.v = picture(s.v); }],
  'an accessor of a class runs': [() => new Savings(), (s) => { s.v.half = 0; s.v.was = s.v.isEmpty && s.v instanceof Account; }],
  'a subclass of Map reorders itself': [() => new Recent([['a', 1], ['b', 2]]), (s) => s.v.get('a')],
  'an error is kept': [() => null, (s) => { const error = new Failure('no', { cause: 1 }); s.v = [{ ...error }, error.cause]; }],
  'a date is set': [() => new Date(0), (s) => s.v.setTime(5)],
  'two views share a buffer': [() => { const all = new Uint8Array(2); return [all, all.subarray(1)]; }, (s) => s.v[1][0]++],
  'a buffer is written': [() => Buffer.from('ab'), (s) => s.v.write('c')],
  'constants are stored': [() => [], (s) => { s.v.push(IDLE, double, MARK); s.v.push(s.v[0] === IDLE); }],
  'a frozen object refuses a write': [() => [Object.freeze({ n: 0 })], (s) => s.v.push(Reflect.set(s.v[0], 'n', 1))],
  'an object in a List changes': [() => I.List([{ n: 0 }]), (s) => s.v.get(0).n++],
  'immutable converts the state': [() => ({ a: [1] }), (s) => { s.v = I.fromJS(s.v).updateIn(['a'], (a) => a.push(2)); }],
  'a record keeps its factory': [() => Point(), (s) => { s.v = s.v instanceof Point && s.v.set('x', 1); }],
  'a value is its own copy': [() => [value({ a: [1] })], (s) => s.v.push(s.v[0] === value({ a: [1] }))],
  'an item of a ValueMap changes': [() => new ValueMap([[[1], [0]]]), (s) => s.v.get([1]).push(1)],
};

onEveryPath('values', (search) => {
  const holding = (make) => ({
    state: { v: make()[0] },
    actions: [
      { name: 'store', run: (s, step) => void Object.assign(s, { v: make()[step.choose(upTo(make().length))] }) },
    ],
  });

  it('that differ are different states, and each reads back as it was stored', async () => {
    const invariants = different().map((thing, index) => sometimes(`${index}`, (s) => equals(s.v, thing)));
    const expected = { verdict: 'pass', states: invariants.length };
    expect(await search({ states: different().map((v) => ({ v })), actions: [], invariants })).toMatchObject(expected);
    const once = {
      name: 'store',
      when: (s) => s.v === undefined,
      run: (s, step) => void Object.assign(s, { v: step.choose(different()) }),
    };
    expect(await search({ state: { v: undefined }, actions: [once], invariants })).toMatchObject(expected);
  });

  it.each(Object.entries(ALIKE))('are one state while no code looks: %s', async (_name, make) => {
    expect(await search(holding(make))).toMatchObject({ verdict: 'pass', states: 1 });
  });

  it.each(Object.entries(CHANGES))('%s', async (_name, [make, change]) => {
    const plain = { v: make() };
    change(plain, { choose: ([first]) => first });
    const after = picture(plain.v);
    const invariants = [always('not yet', (s) => picture(s.v) !== after)];
    for (const last of [1, 40]) {
      const result = await search({ state: { n: 0, v: make() }, actions: [changeAt(last, change)], invariants });
      expect(traceLengths(result)).toEqual({ 'not yet': last });
    }
  });

  it.each([
    ['freezing', (s) => Object.freeze(s.v), (s) => Object.isFrozen(s.v)],
    ['sealing', (s) => Object.seal(s.v), (s) => Object.isSealed(s.v)],
    ['a new prototype', (s) => Object.setPrototypeOf(s.v, Account.prototype), (s) => s.v instanceof Account],
  ])('keep %s from one step to the next', async (_name, change, changed) => {
    for (const v of [{ a: 1 }, [1], set(1)]) {
      const invariants = [always('as it was', (s) => !changed(s))];
      const result = await search({ state: { n: 0, v }, actions: [changeAt(40, change)], invariants });
      expect(traceLengths(result)).toEqual({ 'as it was': 40 });
    }
  });

  it.each([
    ['an array', [], (s) => s.push(0), (s) => s.length],
    ['a Set', set(), (s) => s.add(s.size), (s) => s.size],
    ['a Map', map(), (s) => s.set(s.size, 0), (s) => s.size],
  ])('may be %s at the root', async (_name, state, grow, size) => {
    const actions = [{ name: 'grow', when: (s) => size(s) < 3, run: grow }];
    const result = await search({ state, actions, invariants: [always('small', (s) => size(s) < 3)] });
    expect(traceLengths(result)).toEqual({ small: 3 });
  });
});
