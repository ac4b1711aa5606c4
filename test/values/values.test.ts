import { inspect, isDeepStrictEqual } from 'node:util';
import { always, Bag, ValueMap, ValueSet, value } from 'everypath';
import { describe, expect, it } from 'vitest';
import { Rng } from '../differential/rng.js';
import { onEveryPath, traceLengths, watcher } from '../support/engine.js';

/** No two are equal, though many would be as text or as numbers. Each call makes new objects. */
const different = () =>
  [
    [
      undefined,
      null,
      false,
      true,
      0,
      1,
      -1,
      10,
      9,
      0.5,
      Number.NaN,
      Infinity,
      0n,
      1n,
      '',
      '1',
      '10',
      '9',
      'a',
      'B',
      'null',
    ],
    [[], [undefined], [null], [[]], [1, 2], [2, 1], [[1], 2], ['1,2'], ['1', '2'], [1n], [Number.NaN], [10], [9]],
    [
      {},
      { a: undefined },
      { a: 1 },
      { b: 1 },
      { a: 1, b: 2 },
      { a: 2, b: 1 },
      { 0: 1, 1: 2 },
      { a: {} },
      { 10: 0, 9: 0 },
    ],
    [
      { 10: 0, a: 0 },
      { 9: 0, a: 0 },
      new ValueSet(),
      new Bag(),
      new ValueMap(),
      new ValueSet([1]),
      new ValueSet([1, 2]),
    ],
    [new Bag([1]), new Bag([1, 1]), new ValueMap([[1, 1]]), new ValueMap([[1, 2]]), { a: new ValueSet([{ b: 1 }]) }],
  ].flat();

const shuffled = (items, rng) => {
  const left = [...items];
  return items.map(() => left.splice(rng.below(left.length), 1)[0]);
};

const COLLECTIONS = {
  ValueSet: { make: (items) => new ValueSet(items), add: (set, item) => set.add(item), list: (set) => [...set] },
  Bag: { make: (items) => new Bag(items), add: (bag, item) => bag.add(item), list: (bag) => [...bag] },
  ValueMap: {
    make: (items) => new ValueMap(items.map((item) => [item, 0])),
    add: (map, item) => map.set(item, 0),
    list: (map) => [...map.keys()],
  },
};

describe('value', () => {
  it('gives one object for equal contents, and another for any other', () => {
    const [first, second] = [different().map(value), different().map(value)];
    expect(new Set(first).size).toBe(first.length);
    for (const [index, each] of first.entries()) expect(second[index]).toBe(each);
  });

  it('ignores the order of keys and members, at any depth', () => {
    const one = value({ to: [{ a: 1, b: 2 }], seen: new ValueSet([1, 2]) });
    expect(value({ seen: new ValueSet([2, 1]), to: [{ b: 2, a: 1 }] })).toBe(one);
    expect(one.to[0]).toBe(value({ b: 2, a: 1 }));
    expect(value(one)).toBe(one);
  });

  it('is a frozen copy, and leaves its argument alone', () => {
    const data = { list: [{ n: 1 }], set: new ValueSet([1]), bag: new Bag([1]), map: new ValueMap([[1, { n: 1 }]]) };
    const frozen = value(data);
    data.list[0].n = 2;
    data.set.add(2);
    expect([frozen.list[0].n, frozen.set.size]).toEqual([1, 1]);
    for (const change of [
      () => frozen.list.push(1),
      () => Object.assign(frozen.list[0], { n: 3 }),
      () => frozen.set.add(3),
      () => frozen.bag.delete(1),
      () => frozen.map.clear(),
      () => Object.assign(frozen.map.get(1), { n: 3 }),
    ]) {
      expect(change).toThrow(TypeError);
    }
  });

  it('takes __proto__ for a key like any other', () => {
    const odd = value(JSON.parse('{"__proto__":{"n":1}}'));
    expect([Object.keys(odd), odd.n]).toEqual([['__proto__'], undefined]);
  });

  it.each([
    [{ seen: new Set() }, /seen is an instance of Set; use a ValueSet/],
    [[{ by: new Map() }], /\[0\]\.by is an instance of Map; use a ValueMap/],
    [{ at: new Date(0) }, /at is an instance of Date/],
    [{ call() {} }, /call is a function/],
    [{ [Symbol('hidden')]: 1 }, /symbol key/],
    [((ring) => Object.assign(ring, { next: ring }))({}), /next.* is a cycle/],
  ])('refuses what is not plain data, and says where: %#', (data, message) => {
    expect(() => value(data)).toThrow(message);
  });
});

describe.each(Object.entries(COLLECTIONS))('a %s', (name, { make, add, list }) => {
  it('finds members by content, and gives them back as values', () => {
    const collection = make([{ a: 1, b: [2] }]);
    expect([collection.has({ b: [2], a: 1 }), collection.has({ a: 1 })]).toEqual([true, false]);
    expect(list(collection)[0]).toBe(value({ a: 1, b: [2] }));
    expect([collection.delete({ b: [2], a: 1 }), collection.delete({ b: [2], a: 1 })]).toEqual([true, false]);
    expect(add(collection, 1)).toBe(collection);
    collection.clear();
    expect(collection.size).toBe(0);
  });

  it('has one order, however it was filled', () => {
    const [first, ...others] = [0, 1, 2, 3].map((seed) => list(make(shuffled(different(), new Rng(seed)))));
    expect(first).toHaveLength(different().length);
    for (const other of others)
      expect(other.map((each) => first.indexOf(each))).toEqual(first.map((each) => first.indexOf(each)));
    expect(list(make([10, 9, -1]))).toEqual([-1, 9, 10]);
  });

  it('iterates over the members that it had at the start', () => {
    const collection = make([1, 2]);
    let turns = 0;
    for (const _ of collection) {
      collection.delete(2);
      add(collection, 10 + turns++);
    }
    expect([turns, list(collection)]).toEqual([2, [1, 10, 11]]);
  });

  it('is compared and printed by content', () => {
    expect([isDeepStrictEqual(make([1, 2]), make([2, 1])), isDeepStrictEqual(make([1]), make([2]))]).toEqual([
      true,
      false,
    ]);
    expect(inspect(make([{ a: 1 }]))).toMatch(new RegExp(`^${name}.*a: 1`));
  });

  onEveryPath('in a search', (search) => {
    it('has the order that it has outside one', async () => {
      const members = different().map(value);
      const numbersOf = (collection) => list(collection).map((each) => members.findIndex((it) => Object.is(it, each)));
      const outside = String(numbersOf(make(members)));
      const orders = [0, 1].map((seed) => shuffled(members, new Rng(seed)));
      const fill = (s, step) => {
        for (const member of orders[step.choose([0, 1])]) add(s.filled, member);
        s.order = String(numbersOf(s.filled));
      };
      const result = await search({
        state: { initial: make(orders[0]), filled: make([]), order: outside },
        actions: [{ name: 'fill', when: (s) => s.filled.size === 0, run: fill }],
        invariants: [
          always('at the start', (s) => String(numbersOf(s.initial)) === outside),
          always('within a step', (s) => s.order === outside),
          always('after a step', (s) => s.filled.size === 0 || String(numbersOf(s.filled)) === outside),
        ],
      });
      expect([traceLengths(result), result.states]).toEqual([{}, 2]);
    });

    it('adds no states for the order in which it is filled, though code iterates over it', async () => {
      const result = await search({
        state: { held: make([]) },
        actions: [0, 1, 2].map((n) => ({
          name: `add(${n})`,
          when: (s) => !s.held.has({ n }),
          run: (s) => void add(s.held, { n }),
        })),
        invariants: [always('ascends', (s) => list(s.held).every(({ n }, at, all) => at === 0 || all[at - 1].n < n))],
      });
      expect(result).toMatchObject({ verdict: 'pass', states: 8, transitions: 12 });
    });
  });
});

describe('the methods', () => {
  it('of a Bag count copies, and give each member once', () => {
    const bag = new Bag([{ n: 1 }, { n: 1 }, { n: 2 }]);
    expect([bag.size, bag.count({ n: 1 }), bag.count({ n: 3 }), new Bag(bag).size]).toEqual([3, 2, 0, 3]);
    expect([[...bag], bag.filter(({ n }) => n === 1)]).toEqual([[{ n: 1 }, { n: 2 }], [{ n: 1 }]]);
    bag.delete({ n: 1 });
    expect([bag.size, bag.has({ n: 1 })]).toEqual([2, true]);
  });

  it('of a ValueSet test its members', () => {
    const set = new ValueSet([[1], [1], [2]]);
    expect([set.size, set.some(([n]) => n > 1), set.every(([n]) => n > 1), set.filter(([n]) => n > 1)]).toEqual([
      2,
      true,
      false,
      [[2]],
    ]);
  });

  it('of a ValueMap leave what the keys map to as it is', () => {
    const item = { n: 0 };
    const map = new ValueMap([[[2], 'old']]).set([2], item).set([1], item);
    map.get([1]).n++;
    expect(map.get([2])).toBe(item);
    expect([...map.entries()]).toEqual([
      [[1], { n: 1 }],
      [[2], { n: 1 }],
    ]);
    const visits = [];
    map.forEach((each, key, self) => void visits.push([each === item, key, self === map]));
    expect(visits).toEqual([
      [true, [1], true],
      [true, [2], true],
    ]);
  });
});

onEveryPath('values in a search', (search) => {
  it('are one state however they were made, and are the values that code makes', async () => {
    const makers = [() => ({ a: 1, b: [2] }), () => ({ b: [2], a: 1 })];
    const result = await search({
      state: { one: null, other: null },
      actions: ['one', 'other'].map((field) => ({
        name: field,
        run: (s, step) => void Object.assign(s, { [field]: value(step.choose(makers)()) }),
      })),
      invariants: [
        always('is the value', (s) => !s.one || (s.one === value(makers[1]()) && Object.keys(s.one).join() === 'a,b')),
        always('differ', (s) => !s.one || s.one !== s.other),
      ],
    });
    expect([traceLengths(result), result.states]).toEqual([{ differ: 2 }, 4]);
  });

  it('are snapshots of the records that they are made from', async () => {
    const send = (s) => {
      s.sent.add(s.draft);
      s.draft.n++;
    };
    const result = await search({
      state: { draft: { n: 0 }, sent: new ValueSet() },
      actions: [{ name: 'send', when: (s) => s.draft.n < 3, run: send }],
      invariants: [always('not all', (s) => [...s.sent].map(({ n }) => n).join() !== '0,1,2')],
    });
    expect(traceLengths(result)).toEqual({ 'not all': 3 });
  });

  it('are chosen from a Bag once each, whatever their copies', async () => {
    const result = await search({
      state: { wire: new Bag([{ n: 1 }, { n: 1 }, { n: 2 }]) },
      actions: [{ name: 'deliver', run: (s, step) => void s.wire.delete(step.choose(s.wire)) }],
    });
    expect(result).toMatchObject({ verdict: 'pass', states: 6, transitions: 7, terminalStates: 1 });
  });

  it('map to objects that stay shared, in a model and in an invariant', async () => {
    const counted_cb = function (key) {
      if (this.state.add(key).count(key) === 2) this.fail();
    };
    const count = (s, step) => {
      s.byKey.get({ id: 1 }).n++;
      step.emit('counted', { id: 1 });
    };
    const state = { last: { n: 0 }, byKey: new ValueMap() };
    state.byKey.set({ id: 1 }, state.last);
    const result = await search({
      state,
      actions: [{ name: 'count', when: (s) => s.last.n < 3, run: count }],
      invariants: [always('small', (s) => s.last.n < 3), watcher({ state: new Bag(), counted_cb })],
    });
    expect(traceLengths(result)).toEqual({ small: 3, Watcher: 2 });
  });

  it('cannot be changed', async () => {
    const result = await search({
      state: { sent: new ValueSet([{ n: 0 }]) },
      actions: [{ name: 'tamper', run: (s, step) => void step.choose(s.sent).n++ }],
    });
    expect(result).toMatchObject({ verdict: 'error', error: { action: 'tamper' } });
  });
});
