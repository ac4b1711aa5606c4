// The oracle is itself held to published figures, so that it and the engine cannot agree by sharing a mistake.
import { readFileSync } from 'node:fs';
import { Bag, defineModel, ValueMap, ValueSet, value } from 'everypath';
import * as I from 'immutable';
import { describe, expect, it } from 'vitest';
import ewd840 from '../../models/classic/ewd840.js';
import filterLock from '../../models/classic/filter-lock.js';
import mailbox from '../../models/classic/mailbox.js';
import peterson from '../../models/classic/peterson.js';
import racyIncrement from '../../models/classic/racy-increment.js';
import transactionCommit from '../../models/classic/transaction-commit.js';
import twoPhase from '../../models/classic/two-phase.js';
import { replay, summarise } from './graph.js';
import { key, keysWithoutOrder } from './key.js';
import { explore } from './search.js';

describe('the plain search', () => {
  it.each([
    ['two-phase', twoPhase, { verdict: 'pass', states: 288, transitions: 1145, depth: 10 }],
    ['filter-lock', filterLock, { verdict: 'pass', states: 1806, transitions: 4532, depth: 30 }],
    ['transaction-commit', transactionCommit, { verdict: 'pass', states: 34, transitions: 93, depth: 6 }],
    ['peterson', peterson, { verdict: 'pass', states: 42, transitions: 76, depth: 10 }],
    ['ewd840', ewd840, { verdict: 'pass', states: 302, depth: 8 }],
    ['racy-increment', racyIncrement, { states: 13, shortest: { 'no update is lost': 4 } }],
    ['mailbox', mailbox, { states: 28, transitions: 48, depth: 6, terminalStates: 4 }],
  ])('reproduces %s', { timeout: 60_000 }, (_name, model, figures) => {
    expect(summarise(explore(model))).toMatchObject(figures);
  });

  it('replays only real paths', () => {
    const graph = explore(racyIncrement);
    const run = (...actions) =>
      replay(graph, { initial: 0, trace: actions.map((action) => ({ action, choices: [] })) });
    expect(run('read(0)', 'read(1)', 'write(0)', 'write(1)')).toEqual([{ invariant: 'no update is lost' }]);
    expect(run('read(0)', 'write(0)', 'read(1)', 'write(1)')).toEqual([]);
    expect(run('write(0)')).toBeUndefined();
    expect(replay(explore(mailbox), { initial: 0, trace: [{ action: 'post', choices: ['parcel'] }] })).toBeUndefined();
  });

  it('runs each path on objects of its own, and refuses a model that has only one set', () => {
    const spec = () => ({
      state: { items: [{ n: 0 }], held: null },
      actions: [
        { name: 'hold', run: (s) => void Object.assign(s, { held: s.items[0] }) },
        { name: 'mark', when: (s) => s.held, run: (s) => void Object.assign(s.held, { n: 1 }) },
      ],
    });
    expect(explore(defineModel({}, spec)).nodes.map(({ world }) => world.state.items[0].n)).toEqual([0, 0, 1]);
    expect(() => explore(defineModel(spec()))).toThrow('two builds share their state');
  });

  it('takes nothing from the engine but the values that programs use', () => {
    const source = (file) => readFileSync(new URL(file, import.meta.url), 'utf8');
    const imports = ['search.ts', 'key.ts', 'graph.ts']
      .map(source)
      .join()
      .match(/.*from '(everypath|\.\.).*/g);
    expect(imports).toEqual(["import { Bag, ValueMap, ValueSet, value } from 'everypath';"]);
  });
});

describe('its keys', () => {
  class Cell {}
  const [Idle, Twin, Red, Blue] = [{}, {}, Symbol('colour'), Symbol('colour')];
  const constants = { Idle, Twin, Red, Blue };
  const twice = (item) => [item, item];
  const ring = () => {
    const item = {};
    return Object.assign(item, { next: item });
  };
  const views = (bytes) => [bytes, bytes.subarray()];
  const distinct = () =>
    [
      [0, -0, '0', 0n, false, null, undefined, 'undefined', Red, Blue, Idle, Twin, {}, Object.create(null), new Cell()],
      [[], [undefined], Array(1), [[]], { a: undefined }, ['a,b'], ['a', 'b'], [{}, {}], twice({})],
      [ring(), { next: ring() }, Object.freeze({}), Object.freeze({ a: 1 }), Object.seal({ a: 1 }), value({ a: 1 })],
      [new Date(0), new Date(1), new Error('a'), new Error('b'), new TypeError('a'), Uint8Array.of(1), Int8Array.of(1)],
      [
        Uint8Array.of(2),
        views(Uint8Array.of(1)),
        [Uint8Array.of(1), Uint8Array.of(1)],
        new Set([{}]),
        new Set([{}, {}]),
      ],
      [
        new Set(),
        new Map(),
        I.List(),
        I.Stack(),
        I.Set(),
        I.Map(),
        I.OrderedSet(),
        I.OrderedMap(),
        I.Record({ a: 1 })(),
      ],
      [I.OrderedSet([1, 2]), I.OrderedSet([2, 1]), new ValueSet([1]), new Bag([1]), new Bag([1, 1]), new ValueMap()],
    ].flat();

  it.each([
    ['with order', (data) => key(data, constants)],
    ['without order', (data) => keysWithoutOrder(data, constants)[0]],
  ])('tell apart what code can, and nothing else, %s', (_, keyOf) => {
    expect(new Set(distinct().map(keyOf)).size).toBe(distinct().length);
    expect(distinct().map(keyOf)).toEqual(distinct().map(keyOf));
  });

  it('keep the order of insertion, or forget it', () => {
    const [one, other] = [{ n: 0 }, { n: 0 }];
    for (const [left, right] of [
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
      [new Set([1, 2]), new Set([2, 1])],
      [new Map().set('a', 1).set('b', 2), new Map().set('b', 2).set('a', 1)],
      [
        [new Set([one, other]), one],
        [new Set([other, one]), one],
      ],
    ]) {
      expect(key(left)).not.toBe(key(right));
      expect(keysWithoutOrder(left)).toEqual(keysWithoutOrder(right));
    }
  });
});
