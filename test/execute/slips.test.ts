import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import {
  always,
  Bag,
  eventually,
  Invariant,
  leadsTo,
  noDeadlock,
  sometimes,
  ValueMap,
  ValueSet,
  Violation,
} from 'everypath';
import { List } from 'immutable';
import { expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { changeAt, countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

/** By this step, the engine has come to trust an action. */
const LATE = 300;
const counter = (...invariants) => ({ state: { n: 0, list: [] }, actions: [countTo(3)], invariants });
const dropping = (invariant) => ({
  state: { n: 0 },
  actions: [changeAt(LATE, (_, step) => step.emit('dropped'))],
  invariants: [invariant],
});
const choosing = (choose) => ({
  state: { n: 0, got: '' },
  actions: [
    changeAt(LATE, (s, step) => {
      s.got = String(choose(step));
    }),
  ],
});

/** The error must say `words`, and point at a line of this file that has `code`. */
function expectSlip({ verdict, error }, words, code) {
  expect([verdict, error?.message]).toEqual(['error', expect.stringMatching(words)]);
  const [, file, line] = /^(.*):(\d+):\d+$/.exec(error.location);
  expect(file).toBe(import.meta.filename);
  expect(readFileSync(file, 'utf8').split('\n')[line - 1]).toContain(code);
}

onEveryPath('a slip', (search) => {
  it.each([
    ['an array of the state', (s) => s.list],
    ['a new array', (s) => s.list.filter(Boolean)],
    ['a Set', () => new Set()],
    ['a Map', () => new Map()],
    ['a ValueSet', () => new ValueSet()],
    ['a Bag', () => new Bag()],
    ['a ValueMap', () => new ValueMap()],
    ['an immutable List', () => List()],
    ['an iterator', (s) => s.list.values()],
    ['bytes', () => new Uint8Array()],
  ])('is a property that returns %s', async (name, result) => {
    expectSlip(await search(counter(always('p', result))), /^property "p" returned a collection/, name);
  });

  it('is any kind of property that returns a collection, a function or a promise, in any state', async () => {
    const collection = (s) => s.n === 3 && s.list;
    const method = (s) => s.n === 3 && s.list.every;
    const promise = (s) => s.n === 3 && Promise.resolve(false);
    const kinds = [
      always,
      sometimes,
      eventually,
      (name, premise) => leadsTo(name, premise, () => true),
      (_, done) => noDeadlock(done),
    ];
    for (const kind of kinds) {
      expectSlip(await search(counter(kind('p', collection))), /returned a collection/, 'const collection');
      expectSlip(await search(counter(kind('p', method))), /returned a function/, 'const method');
      expectSlip(await search(counter(kind('p', promise))), /is async/, 'const promise');
    }
  });

  it('is a guard or property with no return', async () => {
    const forms = {
      arrow: (s) => {
        s.n < 2;
      },
      method(s) {
        s.list.every((item) => {
          return item;
        });
      },
      bare: function named(s) {
        if (s.n > 1) return;
        s.list.push('return true');
      },
    };
    for (const [form, when] of Object.entries(forms)) {
      const result = await search({ ...counter(), actions: [{ ...countTo(3), when }] });
      expectSlip(result, /^the guard of action "count" has no return/, form);
      expectSlip(await search(counter(sometimes('p', when))), /^property "p" has no return/, form);
    }
  });

  it('is not undefined from a return, a collection from a guard, or an object from a property', async () => {
    const guards = [
      (s) => s.current?.ok,
      (s) => {
        if (s.n < 0) return true;
      },
      ((s) => s.n < 0).bind(null),
    ];
    const actions = [
      { ...countTo(3), when: (s) => s.n < 3 && s.list },
      ...guards.map((when, index) => ({ name: `never ${index}`, when, run: (s) => s.n-- })),
    ];
    expect(await search({ ...counter(always('p', (s) => s)), actions })).toMatchObject({ verdict: 'pass', states: 4 });
  });

  it.each([
    ['a string', (step) => step.choose('ab')],
    ['two strings', (step) => step.choose('ok', 'error')],
    ['two lists', (step) => step.choose([1], [2])],
    ['nothing', (step) => step.choose()],
    ['a record', (step) => step.choose({ length: 2 })],
  ])('is a choice among %s', async (name, choose) => {
    expectSlip(await search(choosing(choose)), /^action "count" gave step.choose .*, not (a|one) list/, name);
  });

  it.each([
    ['a Set', () => new Set(['a', 'b']), ['a', 'b']],
    ['a Map', () => new Map([['a', 1]]), ['a,1']],
    ['a ValueSet', () => new ValueSet(['b', 'a']), ['a', 'b']],
    ['a Bag', () => new Bag(['a', 'b', 'a']), ['a', 'b']],
    ['a ValueMap', () => new ValueMap([['a', 1]]), ['a,1']],
    ['an iterator', () => ['a', 'b'].keys(), ['0', '1']],
    [
      'a generator',
      function* () {
        yield 'a';
      },
      ['a'],
    ],
  ])('is not a choice among %s', async (_name, values, members) => {
    const invariants = members.map((member) => sometimes(member, (s) => s.got === member));
    const result = await search({ ...choosing((step) => step.choose(values())), invariants });
    expect(result).toMatchObject({ verdict: 'pass', terminalStates: members.length });
  });

  it('is a hook that returns false or a Violation', async () => {
    const no = watcher({ dropped_cb: () => false });
    expectSlip(await search(dropping(no)), /^Watcher.dropped_cb, in action "count", returned false/, 'const no');
    const gives = watcher({ dropped_cb: () => new Violation(gives, 'lost') });
    expectSlip(await search(dropping(gives)), /returned a Violation/, 'const gives');
  });

  it('is a Violation that is never reported, wherever it was made', async () => {
    const forget = () => void new Violation(quiet, 'lost');
    const quiet = watcher({ dropped_cb: forget });
    const inAction = { state: { n: 0 }, actions: [changeAt(LATE, forget)] };
    for (const spec of [dropping(quiet), inAction, counter(always('p', () => !forget()))]) {
      expectSlip(await search(spec), /made a Violation of Watcher \("lost"\) and never passed it/, 'const forget');
    }
  });

  it('is a method that is named after a test point but for its suffix', async () => {
    const bare = watcher({ dropped() {} });
    expectSlip(await search(dropping(bare)), /Watcher.dropped does not hook .* dropped_cb/, 'const bare');
    const camel = watcher({ droppedCb() {} });
    expectSlip(await search(dropping(camel)), /Watcher.droppedCb does not hook/, 'const camel');
    const engine = watcher({ path_end() {} });
    expectSlip(await search(dropping(engine)), /Watcher.path_end does not hook/, 'const engine');
  });

  it('is not a helper beside its hook, a point that never fires, or a method that every invariant has', async () => {
    class Helped extends Invariant {
      dropped_cb() {
        this.dropped();
      }
      dropped() {
        this.reportViolation(new Violation(this, 'lost'));
      }
      unfired() {}
    }
    const spec = dropping(new Helped());
    spec.actions.push({
      name: 'other',
      run: (_, step) => void ['cover', 'toString', 'constructor'].map((point) => step.emit(point)),
    });
    expect(traceLengths(await search(spec))).toEqual({ Helped: LATE });
  });
});

onEveryPath('a failed assertion', (search) => {
  class JestAssertionError extends Error {}
  expect.extend({ toBeSmall: (n) => ({ pass: n < 3, message: () => 'too many' }) });
  const jest = (n) => {
    if (n >= 3) throw new JestAssertionError('\u001b[31mtoo many\u001b[39m');
  };

  it.each([
    ['Node', (n) => assert.ok(n < 3, 'too many'), 'too many'],
    ['Vitest', (n) => expect(n).toBeLessThan(3), 'expected 3 to be less than 3'],
    ['an added matcher', (n) => expect(n).toBeSmall(), 'too many'],
    ['Jest', jest, 'too many'],
  ])('of %s is a violation of a property or hook, with its message', async (_name, test, message) => {
    const holds = (s) => {
      test(s.n);
      return true;
    };
    const hook = watcher({ transition_end_cb: (s) => void test(s.n) });
    const result = await search(counter(always('p', holds), noDeadlock(holds), hook));
    expect(traceLengths(result)).toEqual({ p: 3, noDeadlock: 3, Watcher: 3 });
    expect(result.violations.map((each) => each.message)).toEqual([message, message, message]);
  });

  it('is never taken for a harmless false, in sometimes or a liveness property', async () => {
    const test = (s) => assert.notEqual(s.n, 1) ?? s.n === 3;
    for (const property of [sometimes('p', test), eventually('p', test), leadsTo('p', test, () => true)]) {
      expectSlip(await search(counter(property)), /^property "p" failed an assertion/, 'const test');
    }
  });
});

it('the command line gives the line of a slip in TypeScript, whose types take up lines', async () => {
  const model = `import { defineModel } from 'everypath';
    interface State {
      n: number;
    }
    export default defineModel({ state: { n: 0 }, actions: [{ name: 'add', run: (s: State) => { s.n++; },
      when: (s: State) => { s.n < 2; } }] });`;
  const result = await folder({ 'model.ts': model }).json('check', 'model.ts');
  expect(result).toMatchObject({
    exitCode: 2,
    error: { action: 'add', location: expect.stringMatching(/model.ts:6:/) },
  });
});
