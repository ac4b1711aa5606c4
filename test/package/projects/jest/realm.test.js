// Jest runs this, and the engine, under globals of their own and a copy of `process`. Node's modules keep the real ones.
const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { performance: importedPerformance } = require('node:perf_hooks');
const v8 = require('node:v8');
const { always, check, defineModel, loadModel } = require('everypath');

const { random } = Math;
const { now } = Date;
const { hrtime, uptime } = process;
const { randomUUID } = crypto;
const OwnDate = Date;

/** Makes the call once, after the engine has come to trust the action. */
const checkLate = (call, state = {}, holds = () => true) =>
  check(
    defineModel({
      state: { n: 0, ...state },
      actions: [{ name: 'count', when: (s) => s.n < 40, run: (s) => void (++s.n === 40 && call(s)) }],
      invariants: [always('holds', (s) => s.n >= 0 && holds(s))],
    }),
  );

test.each([
  () => Math.random(),
  () => random(),
  () => Date.now(),
  () => now(),
  () => new Date(),
  () => new OwnDate(),
  () => performance.now(),
  () => importedPerformance.now(),
  () => process.hrtime(),
  () => process.hrtime.bigint(),
  () => hrtime(),
  () => uptime(),
  () => require('node:process').uptime(),
  () => crypto.randomInt(2),
  () => randomUUID(),
  () => globalThis.crypto.randomUUID(),
])('%s is an error', async (call) => {
  expect((await checkLate(call)).error?.message).toMatch(/not deterministic/);
});

function ticker() {
  return () => this.ticks++;
}

let calls = 0;
const quota = { left: 9, seen: new Set(), since: new Date(0) };

test.each([
  () => calls++,
  () => quota.left--,
  ticker.call({ ticks: 0 }),
  () => quota.seen.add(1),
  () => quota.since.setTime(1),
  () => (exports.leak = 1),
  () => (globalThis.leak = 1),
  () => (global.other = 1),
  () => (process.env.LEAK = '1'),
])('%s changes what is outside the state', async (call) => {
  expect((await checkLate(call)).error?.message).toMatch(/outside the state/);
});

test.each([
  [new Set(), (s) => s.v.add(1), (v) => v instanceof Set && v.has(1)],
  [new Map(), (s) => s.v.set(1, []), (v) => v instanceof Map && v.get(1) instanceof Object],
  [new Date(0), (s) => s.v.setTime(1), (v) => v instanceof Date && v.getTime() === 1],
  [Uint8Array.of(255), (s) => s.v[0]++, (v) => v instanceof Uint8Array && v[0] === 0],
  [Buffer.from('a'), (s) => s.v.write('b'), (v) => Buffer.isBuffer(v) && String(v) === 'b'],
  [null, (s) => (s.v = new RangeError('x')), (v) => v instanceof RangeError],
  [{ a: [new Set([1])] }, (s) => (s.v = structuredClone(s.v.a)), (v) => v[0]?.has(1)],
  [v8.deserialize(v8.serialize({ a: new Map() })), (s) => s.v.a.set(1, 1), (v) => v.a.size === 1],
])('%p is state', async (v, change, isChanged) => {
  const { violations, error } = await checkLate(change, { v }, (s) => !isChanged(s.v));
  expect(error ?? violations[0].trace.length).toBe(40);
});

test.each([
  [(s) => (s.v = Promise.resolve()), /Promise/],
  [(s) => (s.v = new WeakMap()), /WeakMap/],
  [(s) => (s.v = () => s), /function/],
])('%s cannot be saved', async (change, message) => {
  expect((await checkLate(change, { v: null })).error?.message).toMatch(message);
});

test.each([
  ['error', () => new Set()],
  ['error', async () => true],
  ['violation', (s) => assert.ok(s.n < 3) ?? true],
  ['violation', (s) => expect(s.n).toBeLessThan(3) ?? true],
])('the verdict is %s for the property %s', async (verdict, holds) => {
  expect((await checkLate(() => {}, {}, holds)).verdict).toBe(verdict);
});

test('a #private field is never lost', async () => {
  class Tickets {
    #left = 0;
    take() {
      return --this.#left;
    }
  }
  expect((await checkLate((s) => s.v.take(), { v: new Tickets() })).error.message).toContain('#private');
});

test('fake timers neither stop a search nor hide the clock', async () => {
  jest.useFakeTimers();
  try {
    expect((await checkLate(() => {})).verdict).toBe('pass');
    expect((await checkLate(() => Date.now())).error.message).toContain('Date.now');
  } finally {
    jest.useRealTimers();
  }
});

test('loadModel says what to do instead', () => expect(loadModel(__filename)).rejects.toThrow('import the model'));
