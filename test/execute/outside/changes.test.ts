import { EventEmitter } from 'node:events';
import Denque from 'denque';
import { always, Bag, Invariant, memoize, ValueSet, value } from 'everypath';
import { produce } from 'immer';
import * as I from 'immutable';
import { LRUCache } from 'lru-cache';
import seedrandom from 'seedrandom';
import { describe, expect, it, vi } from 'vitest';
import { checkWith, outsideOf } from './support.js';

const messageOf = async (...args) => (await checkWith(...args)).error?.message;

describe('a change to data outside the state', () => {
  it.each([
    ['a field', () => ({ left: 9 }), (data) => data.left--, 'data.left'],
    ['a new field', () => ({}), (data) => (data.added = undefined), 'data.added'],
    ['a deleted field', () => ({ a: 1, b: 2 }), (data) => delete data.a, 'data.a'],
    ['a nested item', () => ({ rows: [[0]] }), (data) => data.rows[0][0]++, 'data.rows[0][0]'],
    ['a length', () => [1], (data) => data.push(2), 'data'],
    ['a Map', () => new Map([[1, 1]]), (data) => data.set(1, 2), 'data'],
    ['the order of a Set', () => new Set([1, 2]), (data) => data.delete(1) && data.add(1), 'data'],
    ['a Date', () => new Date(0), (data) => data.setTime(1), 'data'],
    ['a typed array', () => new Int32Array(2), (data) => data[1]++, 'data'],
    ['a Buffer', () => Buffer.from('a'), (data) => data[0]++, 'data'],
    ['a Map inside a frozen object', () => Object.freeze({ map: new Map() }), (data) => data.map.set(1, 1), 'data.map'],
    ['a RegExp that is left in mid-match', () => /a/g, (data) => data.test('a'), 'data.lastIndex'],
    ["a library's instance", () => new Denque(), (data) => data.push(1), 'data._tail'],
    ['an emitter', () => new EventEmitter(), (data) => data.on('a', Boolean), 'data._eventsCount'],
    ['a ValueSet', () => new ValueSet([1]), (data) => data.add(2), 'data'],
    ['a Bag', () => new Bag([1]), (data) => data.add(1), 'data'],
    ['the target of a Proxy', () => new Proxy({ n: 0 }, {}), (data) => data.n++, 'data.n'],
  ])('is an error, and is put back: %s', async (_, make, change, field) => {
    const data = make();
    const { error } = await checkWith((n) => n === 2 && change(data));
    expect(error.message).toContain(`action "act" changed ${field}, which is outside the state`);
    expect(data).toStrictEqual(make());
    expect(Object.keys(data)).toEqual(Object.keys(make()));
  });

  it.each([
    ['a WeakMap', () => new WeakMap(), (data) => data.set(data, 1)],
    ['a WeakSet', () => new WeakSet(), (data) => data.add(data)],
    ['an iterator', () => [1, 2, 3].values(), (data) => data.next()],
    ['a mutable immutable list', () => I.List().asMutable(), (data) => data.push(1)],
    ['URLSearchParams', () => new URLSearchParams(), (data) => data.append('a', 'b')],
    ["a library's private fields", () => new LRUCache({ max: 9 }), (data) => data.set(1, 1)],
    ["a library's closure", () => seedrandom('seed'), (data) => data()],
  ])('is an error: %s', async (_, make, change) => {
    const data = make();
    expect(await messageOf((n) => n === 2 && change(data))).toMatch(/action "act" changed .*outside the state/);
  });

  it('is found even if a later step undoes it', async () => {
    const lock = { held: false };
    let depth = 0;
    expect(await messageOf((n) => (lock.held = n === 1))).toContain('changed lock.held');
    expect(await messageOf((n) => (depth = n % 3))).toContain('changed depth');
  });

  it('is found in large data', async () => {
    const rows = Array.from({ length: 20_000 }, () => ({ hits: 0 }));
    const outside = outsideOf(() => rows);
    for (let run = 0; run < 200; run++) outside.check();
    rows[19_999].hits++;
    expect(() => outside.checkAll()).toThrow('a step changed rows[19999].hits');
    expect(rows[19_999].hits).toBe(0);
  });

  it('is found at once in small data beside large', () => {
    const [rows, quota] = [Array.from({ length: 20_000 }, () => ({ hits: 0 })), { left: 1 }];
    const outside = outsideOf(() => [rows, quota]);
    for (let run = 0; run < 200; run++) outside.check();
    quota.left--;
    expect(() => outside.check()).toThrow('changed quota.left');
  });

  it('fails the search even if the first error was caught', () => {
    let seen = false;
    const see = () => (seen = true);
    const outside = outsideOf(see);
    see();
    expect(() => outside.check()).toThrow('changed seen');
    expect(() => outside.checkAll()).toThrow('changed seen');
    expect(seen).toBe(true);
  });

  it('names static fields, private ones too, and the fields of functions', async () => {
    class Counter {
      static made = 0;
      static #serial = 0;
      static next() {
        return Counter.#serial++;
      }
      id = Counter.made++;
    }
    function tally() {
      tally.calls = 1;
    }
    const helper = () => {};
    expect(await messageOf(() => new Counter())).toContain('changed Counter.made');
    expect(await messageOf(() => Counter.next())).toContain('changed Counter.#serial');
    expect(await messageOf(() => tally())).toContain('.calls');
    expect(await messageOf(() => (helper.calls = 1))).toContain('changed helper.calls');
  });

  it('names globals and environment variables, and puts them back', async () => {
    const key = 'EVERYPATH_TEST_WRITTEN';
    expect(await messageOf(() => (globalThis.leaked = 1))).toContain('changed globalThis.leaked');
    expect(await messageOf(new Function('leaked = 1'))).toContain('changed leaked');
    expect(await messageOf(() => (globalThis[key] = 1))).toContain(`changed globalThis.${key}`);
    expect(await messageOf(() => (process.env.EVERYPATH_TEST_WRITTEN = '1'))).toContain(`changed process.env.${key}`);
    expect(await messageOf(() => (process.env[key] = '1'))).toContain(`changed process.env.${key}`);
    expect([globalThis.leaked, globalThis[key], process.env[key]]).toEqual([undefined, undefined, undefined]);
  });

  it('is found behind this, in an action that is a method or an arrow function', async () => {
    const action = {
      name: 'act',
      run() {
        this.calls = 1;
      },
    };
    class Builder {
      calls = 0;
      actions() {
        return [{ name: 'act', run: () => void this.calls++ }];
      }
    }
    for (const actions of [[action], new Builder().actions()]) {
      expect(await messageOf(Boolean, { actions })).toContain('changed act.run.this.calls');
    }
  });

  it('names the guard or the property, and its line', async () => {
    const asked = [];
    const [note, line] = [() => asked.push(1), new Error().stack.match(/changes\.test\.ts:\d+:/)[0]];
    const ofGuard = await messageOf(Boolean, { actions: [{ name: 'act', when: note, run() {} }] });
    expect(ofGuard).toMatch(/^(the guard of )?action "act" changed asked/);
    const ofProperty = await messageOf(Boolean, { invariants: [always('noted', note)] });
    expect(ofProperty).toContain('property "noted" changed asked');
    expect(ofProperty).toContain(line);
  });

  it('says so when it is of the initial state', async () => {
    const state = { n: 0, jobs: [] };
    expect(
      await messageOf(Boolean, { state, actions: [{ name: 'act', run: () => void state.jobs.push(1) }] }),
    ).toContain(
      "changed state.jobs, in an object of the initial state that the model's code also reaches by a variable",
    );
    expect(state.jobs).toEqual([]);
  });

  it('is found in an original of the initial state that nothing reaches', () => {
    const state = { jobs: [] };
    const outside = outsideOf(() => {}, state);
    state.jobs.push(1);
    expect(() => outside.checkAll()).toThrow('changed state.jobs, in an object of the initial state');
  });

  it('is found behind memoize', async () => {
    let calls = 0;
    const impure = memoize((n) => n + calls++);
    expect(await messageOf((n) => impure(n))).toContain('changed calls');
  });
});

describe('what is no change', () => {
  const scratch = [];
  const pattern = /a/g;
  const base = { list: [1] };
  const keys = I.Set([I.List([1])]);
  const spy = vi.fn();
  const square = memoize((n) => n * n);
  let unused = 0;
  const setUp = (really) => really && unused++;
  it.each([
    ['data that is put back within the step', (n) => scratch.push(n) && scratch.pop()],
    ['a RegExp that is back at its start', () => 'aa'.replace(pattern, 'b')],
    ["Immer's scopes", (n) => produce(base, (draft) => void draft.list.push(n))],
    ["immutable's hashes", () => keys.hashCode()],
    ["a test runner's objects", (n) => spy(n) ?? expect(n).toBeGreaterThan(0)],
    ['output', () => process.stdout.write('') && console.assert(true)],
    ['a memoized function', (n) => square(n)],
    ['an assignment that is never run', () => setUp(false)],
    ['a local variable with the name of an outer one', (unused) => unused++],
    ['globals that the engine replaces', () => structuredClone(new Date(0)) && globalThis],
  ])('%s', async (_, also) => {
    expect(await checkWith(also)).toMatchObject({ verdict: 'pass', states: 4 });
  });

  it('the state of an invariant', async () => {
    class Counting extends Invariant {
      state = { seen: 0 };
      limits = { most: 9 };
      tick_cb() {
        this.state.seen = Math.min(this.state.seen + 1, this.limits.most);
      }
    }
    const result = await checkWith((_, step) => step.emit('tick'), { invariants: [new Counting()] });
    expect(result).toMatchObject({ verdict: 'pass', states: 4 });
  });
});

it('memoize caches a call only when its arguments and its result cannot change', () => {
  const calls = [];
  const first = memoize((...args) => calls.push(args) && args[0]);
  const [list, fixed] = [[1], value([1])];
  const given = [[1], [1], [1, 2], [0], [-0], [fixed], [fixed], [list], [list]];
  expect(given.map((args) => first(...args))).toEqual(given.map(([argument]) => argument));
  expect(calls).toEqual([[1], [1, 2], [0], [-0], [fixed], [list], [list]]);
  const fresh = memoize(() => []);
  expect(fresh()).not.toBe(fresh());
});
