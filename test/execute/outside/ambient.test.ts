import crypto, { getRandomValues, randomBytes, randomUUID } from 'node:crypto';
import { hrtime } from 'node:process';
import { setImmediate } from 'node:timers/promises';
import { always, check, defineModel } from 'everypath';
import { expect, it, onTestFinished, vi } from 'vitest';
import { folder, modelThat } from '../../cli/support.js';
import { changeAt, countTo, onEveryPath, watcher } from '../../support/engine.js';

const { random } = Math;
const { randomInt } = crypto;
const clock = { now: performance.now.bind(performance), Date };
class Stamp extends Date {}

const CALLS = [
  ['Math.random', () => random() < 1e-6],
  ['crypto.randomInt', () => randomInt(2)],
  ['performance.now', () => clock.now()],
  ['new Date()', () => new clock.Date()],
  ['new Date()', () => new Stamp()],
  ['Math.random', () => Math.random() < 0.3 && Math.random() > 0.9],
  ['Math.random', () => Array.from([1], Math.random)],
  ['Date.now', () => Date.now()],
  ['new Date()', () => new Date()],
  ['new Date()', () => new new Date(0).constructor()],
  ['Date()', () => Date()],
  ['Intl.DateTimeFormat', () => new Intl.DateTimeFormat().format()],
  ['performance.now', () => performance.now()],
  ['process.hrtime', () => hrtime()],
  ['process.hrtime.bigint', () => process.hrtime.bigint()],
  ['process.uptime', () => process.uptime()],
  ['crypto.randomBytes', () => randomBytes(1)],
  ['crypto.randomInt', () => crypto.randomInt(2)],
  ['crypto.randomUUID', () => randomUUID()],
  ['crypto.randomUUID', () => globalThis.crypto.randomUUID()],
  ['crypto.getRandomValues', () => getRandomValues(new Uint8Array(1))],
];

onEveryPath('randomness and the clock', (search) => {
  const lateIn = (call, ...invariants) => search({ state: { n: 0 }, actions: [changeAt(300, call)], invariants });

  it.each(CALLS)('%s is an error, though it is called once, late, unused and caught', async (name, call) => {
    const { error } = await lateIn(() => {
      try {
        call();
      } catch {}
    });
    expect(error.message).toContain(`action "count" is not deterministic: it called ${name}`);
    expect(error.location).toContain('ambient.test.ts:');
  });

  it('is an error in a guard, a property and a hook', async () => {
    const late = (s) => s.n < 300 || Date.now() > 0;
    const results = [
      await search({ state: { n: 0 }, actions: [{ ...countTo(0), when: (s) => late(s) && s.n < 300 }] }),
      await lateIn(() => {}, always('fresh', late)),
      await lateIn((_, step) => step.emit('poke'), watcher({ poke_cb: () => void Date.now() })),
    ];
    expect(results.map(({ error }) => error.message.split(/,| is not deterministic/)[0])).toEqual([
      'the guard of action "count"',
      'property "fresh"',
      'Watcher.poke_cb',
    ]);
  });

  it('allows given dates, and logging', async () => {
    const { verdict } = await lateIn(() => {
      const date = new clock.Date(0);
      if (date.getTime() > 0) random();
      if (date.constructor !== Date || !(date instanceof Date)) throw new Error('not a date');
      console.debug(new Intl.DateTimeFormat('en', { timeZone: 'UTC' }).format(Date.UTC(2000, 0)));
    });
    expect(verdict).toBe('pass');
  });
});

const checkOf = (call) => check(defineModel({ state: { n: 0 }, actions: [changeAt(1, call)] }));

it('leaves every built-in as it was', async () => {
  const holders = [globalThis, Math, Date, Date.prototype, Intl.DateTimeFormat.prototype, performance, process, crypto];
  const look = () => [
    randomUUID,
    ...holders.flatMap((holder) => Object.values(Object.getOwnPropertyDescriptors(holder)).flatMap(Object.values)),
  ];
  await setImmediate();
  const before = look();
  await checkOf(() => Math.random());
  await setImmediate();
  expect(look().filter((value, index) => !Object.is(value, before[index]))).toEqual([]);
});

it("sees through a test's fake clock", async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const fake = Date;
  expect((await checkOf(() => Date.now())).error.message).toContain('called Date.now');
  expect(Date).toBe(fake);
});

it.each([
  ['captures Math.random', 'const { random } = Math; export const id = () => random();', 'called Math.random'],
  ['binds the clock', 'export const id = performance.now.bind(performance);', 'called performance.now'],
  [
    'has filled a pool',
    `import { randomFillSync } from 'node:crypto'; const pool = randomFillSync(Buffer.alloc(256)); let used = 0;
     export const id = () => pool[used++ % pool.length];`,
    'used bytes from crypto.randomFillSync',
  ],
])('a package that %s as it loads is found out', async (_, source, message) => {
  const { error } = await folder({
    'm.ts': modelThat('id();', `import { id } from 'ids/index.mjs';`),
    'node_modules/ids/index.mjs': source,
  }).json('check', 'm.ts');
  expect(error).toMatchObject({
    message: expect.stringContaining(message),
    location: expect.stringContaining('m.ts:4:'),
  });
});
