const { now: realNow } = Date;
const { assertAsync, checkAsync } = require('everypath/async');
const { setTimeout: sleep } = require('node:timers/promises');

async function sleepsAnHour() {
  const before = [Date.now(), performance.now()];
  await new Promise((resolve) => setTimeout(resolve, 1_800_000));
  await sleep(1_800_000);
  await new Promise((resolve) => process.nextTick(resolve));
  await new Promise((resolve) => queueMicrotask(resolve));
  expect([Date.now() - before[0], performance.now() - before[1]]).toEqual([3_600_000, 3_600_000]);
}

afterEach(() => jest.useRealTimers());

test('time is virtual', () => assertAsync(sleepsAnHour));

test.each([{}, { legacyFakeTimers: true }])('fake timers may be on: %o', async (config) => {
  jest.useFakeTimers(config);
  const fired = jest.fn();
  setTimeout(fired, 10);
  await assertAsync(sleepsAnHour);
  expect(fired).not.toHaveBeenCalled();
  jest.runAllTimers();
  expect(fired).toHaveBeenCalled();
});

test("Jest's copy of process hides no unhandled rejection", async () => {
  const rejects = (t) => void t.io('send', undefined, { fail: new Error('down') });
  await expect(assertAsync(rejects)).rejects.toThrow(/unhandled rejection: down.*calls send at .*async.test.js/s);
});

test('real work, randomness, real clocks and leftovers are errors', async () => {
  let total = 0;
  const bodies = [
    () => require('node:fs/promises').stat('.'),
    () => Math.random(),
    () => realNow(),
    async (t) => {
      total += await t.io('read', () => 2);
      expect(total).toBeGreaterThan(1);
    },
  ];
  for (const body of bodies) {
    const { error } = await checkAsync(body);
    expect(`${error.message} ${error.location}`).toMatch(/async\.test\.js:\d+/);
  }
});

test('mocks and printing are no real work', () =>
  assertAsync(async (t) => {
    const done = jest.fn();
    console.log(await t.io('read', () => 'printed').finally(done));
    expect(done).toHaveBeenCalledTimes(1);
  }));
