const assert = require('node:assert/strict');
const { test } = require('node:test');
const early = require('./early.js');
const { assertAsync, checkAsync } = require('everypath/async');

// As a library does while it loads.
const { setTimeout: later, Date: Clock } = globalThis;
const { now } = Date;

async function sleepsAnHour() {
  const before = [now(), new Clock().getTime()];
  await new Promise((resolve) => later(resolve, 3_600_000));
  await new Promise((resolve) => setImmediate(resolve));
  assert.deepEqual([Date.now() - before[0], Date.now() - before[1]], [3_600_000, 3_600_000]);
}

test('what is captured after the import is virtual', () => assertAsync(sleepsAnHour));

test('what was captured before it is an error', async () => {
  for (const name of ['sleep', 'now', 'random']) {
    const { error } = await checkAsync(async (t) => t.choose('calls', [false, true]) && early[name](1));
    assert.match(error.message, /Import 'everypath\/async' before/);
    assert.match(error.location, /early\.js:\d+/);
  }
});

test('mock timers may be on', async ({ mock }) => {
  // Node 20 warns that they are experimental.
  process.removeAllListeners('warning');
  mock.timers.enable();
  await assertAsync(sleepsAnHour);
  mock.timers.reset();
});

test('a failure is the result, and no failure of the runner', async () => {
  const rejects = (t) => void t.io('send', undefined, { fail: new Error('down') });
  await assert.rejects(assertAsync(rejects), /unhandled rejection: down.*calls send at .*async.test.js/s);
  await assert.rejects(
    assertAsync(() => process.nextTick(assert.fail)),
    /uncaught exception/,
  );
  await assert.rejects(
    assertAsync(() => require('node:fs/promises').stat('.')),
    /real work on a file/,
  );
});

test('an endless chain of microtasks is stopped', async () => {
  const { incomplete } = await checkAsync(
    async () => {
      for (;;) await null;
    },
    { maxStepTime: 0.05 },
  );
  assert.match(incomplete.message, /endless/);
});
