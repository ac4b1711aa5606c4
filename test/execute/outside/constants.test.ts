import crypto, { randomInt } from 'node:crypto';
import Denque from 'denque';
import { always, defineModel, Invariant, leadsTo, ValueMap, value } from 'everypath';
import { component, fromXState } from 'everypath/xstate';
import { enableMapSet, freeze, produce } from 'immer';
import * as I from 'immutable';
import { LRUCache } from 'lru-cache';
import { FibonacciHeap, Trie } from 'mnemonist';
import { describe, expect, it } from 'vitest';
import { assign, createMachine } from 'xstate';
import { hasNativePrivateFields, locationOf, Outside } from '../../../dist/src/execute/outside/outside.js';
import { compile } from '../../../dist/src/model/program.js';
import { outsideOf } from './support.js';

const namesOf = ({ constants }, ...things) => things.map((thing) => constants.nameOf(thing));

describe('the names of constants', () => {
  it('are access paths, and lead back to the thing', () => {
    const BUSY = {};
    const modes = { idle: [{}], byId: new Map([['a', {}]]), all: new Set([{}]), token: Symbol('token'), pick() {} };
    const outside = outsideOf(() => [BUSY, modes]);
    const things = [BUSY, modes.idle[0], modes.byId.get('a'), [...modes.all][0], modes.token, modes.pick];
    const names = namesOf(outside, ...things);
    expect(names).toEqual(['BUSY', 'modes.idle[0]', 'modes.byId.a', 'modes.all[0]', 'modes.token', 'modes.pick']);
    for (const [index, name] of names.entries()) expect(outside.constants.named(name)).toBe(things[index]);
  });

  it('differ for variables of the same name', () => {
    const procs = [{}, {}];
    const actions = procs.map((me, index) => ({ name: `p${index}`, run: () => me }));
    expect(
      namesOf(
        outsideOf(() => {}, {}, { actions }),
        ...procs,
      ),
    ).toEqual(['me', 'me~2']);
  });

  it('stay short in a long chain', () => {
    let last = {};
    const head = last;
    for (let count = 0; count < 5000; count++) last = last.next = {};
    expect(
      namesOf(
        outsideOf(() => head),
        last,
      )[0].length,
    ).toBeLessThan(120);
  });

  it('come from free variables alone', () => {
    const state = { n: 0 };
    const keep = () => state;
    const shadowing = [
      (state) => state.n++,
      (s) => s.state + { state: 1 }.state + 'state'.length,
      function* ({ inner: [state] }) {
        yield state;
      },
    ];
    for (const run of shadowing) expect(namesOf(outsideOf(run, state), state)).toEqual([undefined]);
    expect(namesOf(outsideOf(keep, state), state)).toEqual(['state']);
  });

  it('come from guards, properties, premises, strategies, invariants, bound functions, getters and proxies', () => {
    const [a, b, c, d, e, f, g, h, i, j] = Array.from({ length: 10 }, () => ({}));
    class Watcher extends Invariant {
      #hidden = e;
      field = f;
      path_start_cb() {
        return this.#hidden;
      }
    }
    const lazy = {
      get item() {
        return i;
      },
    };
    const proxy = new Proxy({ j }, {});
    const bound = (() => {}).bind(g, h);
    const outside = outsideOf(
      () => {},
      {},
      {
        actions: [{ name: 'act', when: () => a, run: () => [bound, lazy, proxy] }],
        invariants: [always('p', () => b), leadsTo('q', () => c, Boolean), new Watcher()],
        strategies: { first: () => d },
      },
    );
    expect(namesOf(outside, a, b, c, d, e, f, g, h, i, j)).not.toContain(undefined);
  });

  it('are not given to state, but to its functions, symbols and prototypes, and to what those reach', () => {
    const LIMITS = {};
    class Account {
      limits() {
        return LIMITS;
      }
    }
    const shared = { inner: [] };
    const state = { account: new Account(), shared, list: [{}], kind: Symbol('kind'), format: (n) => `${n}` };
    const outside = outsideOf(() => shared, state);
    expect(namesOf(outside, state, state.account, state.list[0])).toEqual([undefined, undefined, undefined]);
    expect(namesOf(outside, Account.prototype, LIMITS, shared.inner, state.kind, state.format)).toEqual([
      'Account.prototype',
      'LIMITS',
      'shared.inner',
      'state.kind',
      'state.format',
    ]);
  });

  it("are not given to an invariant's state, nor to values", () => {
    const watcher = Object.assign(new Invariant('Watcher'), { state: { seen: [] } });
    const fixed = value({ a: 1 });
    const outside = outsideOf(() => [watcher, fixed], {}, { invariants: [watcher] });
    expect(namesOf(outside, watcher, watcher.state, fixed)).toEqual(['Watcher', undefined, undefined]);
  });

  it('are given to what an arrow function has as this, without running it', () => {
    class Button {
      clicks = 0;
      click = () => this.clicks++;
    }
    class Builder {
      made = 0;
      action() {
        return () => this.made++;
      }
    }
    const [button, builder] = [new Button(), new Builder()];
    expect(namesOf(outsideOf(builder.action(), { button }), button, builder)).toEqual(['state.button', 'act.run.this']);
    expect([button.clicks, builder.made]).toEqual([0, 0]);
  });

  it('are given to the keys and values of a WeakMap', () => {
    const [key, other, item] = [{}, {}, {}];
    const secrets = new WeakMap([[key, item]]);
    const outside = outsideOf(() => secrets, { key, other });
    expect(namesOf(outside, key, other, item)).toEqual(['state.key', undefined, 'secrets.get(state.key)']);
  });

  it("are given to libraries' prototypes and stored functions", () => {
    enableMapSet();
    const frozen = freeze(new Map());
    const state = { queue: new Denque(), heap: new FibonacciHeap() };
    const outside = outsideOf(() => [produce, Trie], state);
    expect(namesOf(outside, Denque.prototype, FibonacciHeap.prototype, Trie.prototype, state.queue)).toEqual([
      'Denque.prototype',
      'FibonacciHeap.prototype',
      'Trie.prototype',
      undefined,
    ]);
    expect(namesOf(outside, frozen.set)).not.toContain(undefined);
  });

  it("do not change when a library's caches fill", () => {
    const BUSY = { tags: [] };
    const run = (s) => produce(s, (draft) => void draft.jobs.push(BUSY));
    const before = outsideOf(run);
    run({ jobs: [] });
    const after = outsideOf(run);
    expect(namesOf(after, BUSY, BUSY.tags, produce)).toEqual(namesOf(before, BUSY, BUSY.tags, produce));
    expect(after.digest()).toBe(before.digest());
  });

  it('are given to what collections hold, and to the prototypes and defaults of records', () => {
    const [item, mapped, tags] = [{}, {}, []];
    const Job = I.Record({ tags });
    class Urgent extends I.Record({ by: 0 }) {}
    const [list, table] = [I.List([item]), new ValueMap([['a', mapped]])];
    const outside = outsideOf(() => [Job, list, table], { job: new Urgent() });
    expect(namesOf(outside, item, mapped, tags, Job.prototype, Urgent.prototype, list._tail)).toEqual([
      'list[0]',
      'table.a',
      'Job.defaults.tags',
      'Job.prototype',
      'Urgent.prototype',
      undefined,
    ]);
  });

  it("are given to what a machine's code reaches, and not to its state", () => {
    const [LIMITS, payload] = [{ most: 2 }, {}];
    const machine = createMachine({
      context: { list: [] },
      on: { add: { actions: assign({ list: () => [LIMITS.most] }) } },
    });
    const events = [{ type: 'add', payload }];
    const program = compile(fromXState(machine, { events }));
    expect(namesOf(Outside.of(program), LIMITS, payload, program.states[0])).toEqual([
      'LIMITS',
      'events[0].payload',
      undefined,
    ]);
    const part = component('part', machine, { events });
    const outside = outsideOf((s, step) => part.send(s, 'add', step), { part: part.state });
    expect(namesOf(outside, LIMITS, part.state)).toEqual(['LIMITS', undefined]);
  });

  it('are found in evaluated text', () => {
    const [spec, BUSY] = new Function(
      'const BUSY = {}; return [{ state: {}, actions: [{ name: "a", run(s) { s.mode = BUSY; } }] }, BUSY];',
    )();
    expect(namesOf(Outside.of(compile(defineModel(spec))), BUSY)).toEqual(['BUSY']);
  });
});

it('tells whether code may call the methods of Map and Set other than through an instance', () => {
  const { get } = new Map();
  const has = new Set().has.bind(new Set());
  class Counts extends Map {}
  const direct = [() => get, () => has, (s) => Set.prototype.add.call(s, 1), () => new Counts()];
  const callsDirectly = (run) => outsideOf(run, { map: new Map() }).constants.callsBuiltInsDirectly;
  expect(direct.map(callsDirectly)).toEqual([true, true, true, true]);
  const table = new Map();
  expect([(s) => s.map.get(1), () => new Map(), () => table.get(1)].map(callsDirectly)).toEqual([false, false, false]);
});

it('tells which instances have private members that V8 keeps', () => {
  class Field {
    #n = 0;
    read = () => this.#n;
  }
  class Method {
    #run() {}
    run() {
      this.#run();
    }
  }
  class Colour {
    text = '#fff';
  }
  const instances = [new Field(), new (class extends Method {})(), new LRUCache({ max: 1 }), new Colour(), {}];
  expect(instances.map(hasNativePrivateFields)).toEqual([true, true, true, false, false]);
});

it('finds where a function was written, through its source map', () => {
  const [fn, line] = [(): number => 1, new Error().stack.match(/constants\.test\.ts:(\d+)/)[1]];
  expect(locationOf(fn)).toBe(`test/execute/outside/constants.test.ts:${line}:23`);
  expect(locationOf(fn.bind(null))).toBe(locationOf(fn));
  expect(locationOf(Math.max)).toBeUndefined();
});

it('tells which sources of randomness and time the code has captured', () => {
  const { random } = Math;
  const clock = { now: Date.now };
  const { randomBytes } = crypto;
  const outside = outsideOf(() => [random(), clock.now(), randomBytes(1), randomInt(2), crypto.randomUUID()]);
  expect(outside.reaches(Math.random)).toEqual({ name: 'random', location: expect.stringContaining('test.ts:') });
  expect(outside.captured).toEqual([random, randomBytes, clock.now]);
  expect(outsideOf(() => [Math.random(), new Date(0), performance.now()]).captured).toEqual([]);
});

describe('the digest', () => {
  const digestWith = (data) => outsideOf(() => data).digest();

  it('follows the content of all that is reached', () => {
    const variants = () => [
      ...[0, -0, '0', 0n, null, undefined, [], {}, [0], { a: 0 }, { b: 0 }, { a: [1] }, { a: [2] }],
      ...[new Set([1]), new Set([2]), new Map([[1, 1]]), new Map([[1, 2]]), new Date(1), new Date(2), /a/, /b/],
      ...[Uint8Array.of(1), Uint8Array.of(2), value([1]), value([2]), I.List([1]), I.List([2]), () => 1, () => 2],
      ...[new Denque([1]), new Denque([2]), Math.min, Math.max, new Map(), new Set()],
    ];
    const digests = variants().map(digestWith);
    expect(new Set(digests).size).toBe(digests.length);
    expect(variants().map(digestWith)).toEqual(digests);
  });

  it('follows the environment variables that are read, and no others', () => {
    const digest = () => outsideOf(() => process.env.EVERYPATH_TEST_READ).digest();
    const before = digest();
    process.env.EVERYPATH_TEST_OTHER = '1';
    expect(digest()).toBe(before);
    process.env.EVERYPATH_TEST_READ = '1';
    expect(digest()).not.toBe(before);
  });
});
