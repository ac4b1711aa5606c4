import { check, defineModel, value } from 'everypath';
import {
  completed,
  invoked,
  linearizable,
  linearization,
  register,
  sequentiallyConsistent,
  sequentialOrder,
} from 'everypath/actors';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { abandoned } from '../../dist/src/actors/history.js';

const HISTORIES = 250 * Number(process.env.EVERYPATH_SCALE ?? 1);

const queue = {
  initial: [],
  apply: (items, { type, value: item }) =>
    type === 'write' ? { state: [...items, item] } : { state: items.slice(1), result: items[0] ?? 0 },
};

/** The history, and the same calls with the times at which they began and ended. */
function generate(random) {
  const below = (count) => Math.floor(random() * count);
  const [calls, open] = [[], new Map()];
  let history = value({});
  for (let time = 0; time < 14; time++) {
    const client = ['a', 'b', 'constructor'][below(3)];
    const call = open.get(client);
    open.delete(client);
    if (call && below(6) === 0) history = abandoned(history, client);
    else if (call) {
      Object.assign(call, { end: time, result: call.operation.type === 'read' ? below(3) : undefined });
      history = completed(history, client, call.result);
    } else if (calls.length < 6) {
      const operation = below(2) ? { type: 'read' } : { type: 'write', value: 1 + below(2) };
      open.set(client, calls[calls.push({ client, operation, start: time, end: Infinity }) - 1]);
      history = invoked(history, client, operation);
    }
  }
  return { history, calls };
}

/** Every order of every subset. */
const arrangements = (items) => [
  [],
  ...items.flatMap((item) => arrangements(items.filter((other) => other !== item)).map((rest) => [item, ...rest])),
];

function isLegal(order, calls, object, inRealTime) {
  if (calls.some((call) => call.end < Infinity && !order.includes(call))) return false;
  const mustPrecede = (left, right) => left.end < right.start && (inRealTime || left.client === right.client);
  if (order.some((call, at) => order.slice(at).some((later) => mustPrecede(later, call)))) return false;
  let state = object.initial;
  return order.every(({ operation, end, result }) => {
    const outcome = object.apply(state, operation);
    state = outcome.state;
    return end === Infinity || outcome.result === result;
  });
}

test('both checks agree with trying every order, on generated histories', () => {
  const seen = { 'true,true': 0, 'false,true': 0, 'false,false': 0 };
  const ORDERS = Array.from({ length: 7 }, (_, length) => arrangements([...Array(length).keys()]));
  for (let seed = 0; seed < HISTORIES; seed++) {
    const { history, calls } = generate(seedrandom(`${seed}`));
    const object = seed % 2 ? queue : register(0);
    const orders = ORDERS[calls.length].map((order) => order.map((at) => calls[at]));
    const expected = [true, false].map((timed) => orders.some((order) => isLegal(order, calls, object, timed)));
    const found = [linearization, sequentialOrder].map((orderOf) => orderOf(history, object) !== undefined);
    expect(found, `seed ${seed}`).toEqual(expected);
    seen[`${expected}`]++;
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(HISTORIES / 30);
});

test('an order gives a pending call its result', () => {
  let history = invoked(invoked(value({}), 'a', { type: 'write', value: 1 }), 'b', { type: 'read' });
  history = completed(history, 'b', 1);
  expect(linearization(history, register(0))).toEqual([
    { client: 'a', operation: { type: 'write', value: 1 }, result: undefined },
    { client: 'b', operation: { type: 'read' }, result: 1 },
  ]);
  expect(() => invoked(history, 'a', 'again')).toThrow('a invoked an operation before its last one completed');
  expect(() => completed(history, 'b')).toThrow('b completed an operation, but has none pending');
  expect(() => linearization(history, { initial: 0, apply: () => 1 })).toThrow('must return { state, result }');
});

test('the properties work in any spec, and fail where nothing is recorded', async () => {
  const firedBy = async (run) => {
    const actions = [{ name: 'go', when: (s) => !s.history.a, run }];
    const invariants = [linearizable(register(0)), sequentiallyConsistent(register(0))];
    const { violations } = await check(defineModel({ state: { history: value({}) }, actions, invariants }), {
      all: true,
    });
    return violations.map(({ invariant, message }) =>
      invariant.includes(':') ? invariant : `${invariant}: ${message}`,
    );
  };
  const readsStale = (s) => {
    s.history = completed(invoked(s.history, 'a', { type: 'write', value: 1 }), 'a');
    s.history = completed(invoked(s.history, 'b', { type: 'read' }), 'b', 0);
  };
  expect(await firedBy(readsStale)).toEqual([
    "linearizable: no order explains a: { type: 'write', value: 1 }; b: { type: 'read' } → 0",
  ]);
  expect(await firedBy(() => {})).toEqual([
    'linearizable: an operation completes',
    'sequentially consistent: an operation completes',
  ]);
});
