import assert from 'node:assert/strict';
import { AsyncResource } from 'node:async_hooks';
import { execFile } from 'node:child_process';
import crypto, { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs, { readFileSync } from 'node:fs';
import net from 'node:net';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import zlib from 'node:zlib';
import { always, check, defineModel } from 'everypath';
import { checkAsync } from 'everypath/async';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { errorOf, expectPass, lostUpdate, outcomesOf, sleep, violationOf } from './support.js';

const HERE = /uncontrolled\.test\.ts:\d+:\d+$/;
const { filename } = import.meta;

describe('real work is an error that names the line', () => {
  test.each([
    ['a file', () => fs.promises.readFile(filename)],
    ['a file', () => fs.stat(filename, () => {})],
    ['a file', () => readFileSync(filename)],
    ['a file', (t) => t.io('read', () => fs.promises.readFile(filename))],
    ['a socket', () => void net.createServer().listen(0, '127.0.0.1').unref()],
    ['t.fetch', () => fetch('data:,')],
    ['a process', () => void execFile(process.execPath, ['-v'])],
    ['a worker', () => void new Worker('', { eval: true })],
    ['MessageChannel', () => new MessageChannel().port1.close()],
    ['thread pool', () => promisify(crypto.pbkdf2)('a', 'b', 1, 8, 'sha256')],
    ['thread pool', () => promisify(zlib.gzip)('a')],
    ['thread pool', () => crypto.subtle.digest('SHA-256', Buffer.from('a'))],
    ['another thread', () => WebAssembly.compile(new Uint8Array())],
    ['the end of the process', () => process.exit()],
    ['Math.random', () => Math.random()],
    ['randomUUID', () => randomUUID()],
    ['getRandomValues', () => globalThis.crypto.getRandomValues(new Uint8Array(1))],
  ])('%s: %s', async (what, work) => {
    // Only in a later schedule, and with the throw caught.
    const { message, location } = await errorOf(async (t) => {
      if (t.choose('real', [false, true])) (async () => work(t))().catch(() => {});
    });
    expect(message).toContain(what);
    expect(location).toMatch(HERE);
  });

  test('a socket or a port that was open before', async () => {
    const server = net.createServer((peer) => peer.pipe(peer)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const socket = net.connect(server.address().port, '127.0.0.1');
    const { port1 } = new MessageChannel();
    await once(socket, 'connect');
    onTestFinished(() => void [socket.end(), server.close(), port1.close()]);
    const listen = () => Promise.race([once(socket, 'data'), sleep(5)]);
    for (const body of [
      () => socket.write('a'),
      listen,
      () => port1.postMessage(1),
      () => port1.on('message', () => {}),
    ])
      expect(await errorOf(body)).toMatchObject({
        message: expect.stringContaining('socket'),
        location: expect.stringMatching(HERE),
      });
  });

  test('a promise that was made before, in any schedule', async () => {
    const ready = new Promise(() => {});
    const race = async (t) => t.choose('waits', [false, true]) && Promise.race([ready, sleep(5)]);
    for (const body of [async () => await ready, race]) expect((await errorOf(body)).message).toContain('made before');
    const settled = Promise.resolve();
    await expectPass(async (t) => t.choose('waits', [false, true]) && (await settled));
  });

  test('a body that something real wakes has not hung', async () => {
    const waiters = [];
    const interval = setInterval(() => waiters.splice(0).map((wake) => wake()), 1);
    onTestFinished(() => clearInterval(interval));
    expect((await errorOf(() => new Promise((wake) => waiters.push(wake)))).message).toContain('waits for real work');
  });

  test('computing, printing, carrying context, and a synchronous effect are not', async () => {
    await expectPass(async (t) => {
      zlib.gzipSync(crypto.pbkdf2Sync('a', 'b', 1, 8, 'sha256'));
      crypto.createHash('sha256').update('a').digest();
      structuredClone({ at: new Date() });
      AsyncResource.bind(() => {})();
      process.stdout.write('');
      console.log();
      await t.io('read', () => readFileSync(filename));
    });
  });
});

test('randomness is seeded, or a choice, on request', async () => {
  const draw = (_, log) =>
    log([Math.random(), randomUUID(), crypto.randomInt(1e9), crypto.randomBytes(4).toString('hex')]);
  const [one, again, other] = await Promise.all([1, 1, 2].map((random) => outcomesOf(draw, { random })));
  expect([one.length, one]).toEqual([1, again]);
  expect(one).not.toEqual(other);
  expect(await outcomesOf((_, log) => log(Math.random() + Math.random()), { random: [0, 0.5] })).toEqual([
    '0',
    '0.5',
    '1',
  ]);
});

describe('state left from an earlier execution', () => {
  const two = (t) => Promise.all([t.io('a'), t.io('b')]);

  test('that changes the calls is an error', async () => {
    const cache = new Map();
    const error = await errorOf(async (t) => cache.get('key') ?? cache.set('key', await t.io('load', () => 1)));
    expect(error.message).toMatch(/did "calls load at .*" at first, and "nothing" later.*cache/);
    expect(error.location).toMatch(HERE);
  });

  test('that makes a later execution fail is an error, and no violation', async () => {
    const account = { balance: 0 };
    const error = await errorOf(async (t) => {
      await two(t);
      assert.equal(++account.balance, 1);
    });
    expect(error.message).toContain('state left from an earlier execution');
  });

  test('that only hides a failure is an error too', async () => {
    let isFirst = true;
    let isUnused = true;
    let total = 0;
    const seen = new Set();
    let calls = 0;
    const gate = { isArmed: true };
    const known = new Set();
    class Ledger {
      static entries = [];
      add() {
        Ledger.entries.push(1);
        return Ledger.entries.length > 0;
      }
    }
    const bodies = {
      calls: (t) => (calls++ === 0 ? two(t) : two(t)),
      gate: (t) => {
        const checks = gate.isArmed;
        gate.isArmed = false;
        return checks ? two(t) : two(t);
      },
      known: (t) => {
        const checks = !known.has('key') && known.add('key');
        return checks ? two(t) : two(t);
      },
      Ledger: (t) => two(t).then(() => assert.ok(new Ledger().add())),
      isFirst: async (t) => {
        assert.ok((await Promise.race([t.io('a', () => 1), t.io('b')])) || !isFirst);
        isFirst = false;
      },
      isUnused: (t) => {
        const checks = isUnused;
        isUnused = false;
        return checks ? two(t) : two(t);
      },
      total: async (t) => {
        await two(t);
        total += 3;
        assert.ok(total >= 3);
      },
      seen: async (t) => {
        seen.add(t.choose('key', ['a', 'b']));
        assert.ok(seen.has('a'));
      },
    };
    for (const [name, body] of Object.entries(bodies)) {
      expect((await errorOf(body)).message).toMatch(
        new RegExp(`^${name} \\(read in the function at .*uncontrolled.test.ts`),
      );
      await expectPass(body, { shared: [name] });
    }
  });

  test('a wrapped function of an earlier execution is an error', async () => {
    let read = null;
    const error = await errorOf((t) => {
      read ??= t.wrap('read', () => {});
      return read();
    });
    expect(error.message).toContain('of an earlier execution');
  });

  test('a count of executions that paces a measurement earns only a warning', async () => {
    let runs = 0;
    const heaps = [];
    const { warnings } = await expectPass((t) => (++runs % 1000 === 0 ? heaps.push(0) : two(t)));
    expect(warnings).toEqual([expect.stringMatching(/^runs .* changes between executions/)]);
  });

  test("what the body resets, and the test's own records, are not", async () => {
    let [stored, store, mode, runs, ids, longest] = [undefined, undefined, undefined, 0, 0, 0];
    const records = { counts: new Map(), orders: [], byName: {}, limit: 2 };
    const cache = new Map();
    const settings = new Map();
    const { warnings } = await expectPass(async (t) => {
      mode = 'test';
      stored = 0;
      store = { id: ++ids };
      cache.clear();
      settings.set('limit', 2);
      assert.ok(settings.has('limit'));
      runs++;
      const first = await Promise.race(['a', 'b'].map((name) => t.io(name, () => ++stored && name)));
      assert.ok(mode && store && stored <= records.limit && !cache.has(first));
      cache.set(first, 1);
      records.counts.set(first, (records.counts.get(first) ?? 0) + 1);
      records.byName[first] ??= 0;
      records.byName[first] += 1;
      if (!records.orders.includes(first)) records.orders.push(first);
      longest = Math.max(longest, stored);
    });
    expect([warnings, runs > 1, longest]).toEqual([[], true, 2]);
  });
});

describe('runaway code ends with a clear result', () => {
  const spin = () => {
    for (;;);
  };
  const tick = () => process.nextTick(tick);
  const awaitForever = async () => {
    for (;;) await null;
  };

  test.each([spin, awaitForever, tick])('%s', async (runAway) => {
    const { log } = console;
    const { verdict, incomplete } = await checkAsync((t) => t.io('first').then(runAway), { maxStepTime: 0.05 });
    expect([verdict, console.log]).toEqual(['incomplete', log]);
    expect(incomplete.message).toContain('endless');
    if (runAway === spin) expect(incomplete.running.location).toMatch(HERE);
    await violationOf(lostUpdate);
  });
});

describe('the rest of the process', () => {
  afterEach(() => void vi.useRealTimers());

  test('has real timers and clocks during a check, and two checks at once do not meet', async () => {
    const listeners = process.listeners('unhandledRejection');
    const times = [];
    const interval = setInterval(() => times.push(Date.now()), 1);
    const orders = (t) => Promise.all([...'abcdefg'].map((name) => t.io(name).then(() => sleep(1e9))));
    const limits = { lateTimers: 0 };
    const [one, failing, other] = await Promise.all([
      checkAsync(orders, limits),
      checkAsync(lostUpdate),
      checkAsync(orders, limits),
    ]);
    clearInterval(interval);
    expect([one.executions, other.executions, one.verdict, failing.verdict]).toEqual([5040, 5040, 'pass', 'violation']);
    expect(times.length).toBeGreaterThan(0);
    expect(Math.max(...times)).toBeLessThanOrEqual(Date.now());
    expect(process.listeners('unhandledRejection')).toEqual(listeners);
    expect([new Date().constructor === Date, setTimeout.name, Date.name, typeof Math.random()]).toEqual([
      true,
      'setTimeout',
      'Date',
      'number',
    ]);
  });

  test('keeps its fake timers, and a check does not see them', async () => {
    vi.useFakeTimers({ now: 1000, toFake: ['setTimeout', 'setImmediate', 'Date', 'performance', 'queueMicrotask'] });
    const fired = vi.fn();
    setTimeout(fired, 10);
    const body = async (_, log) => {
      const started = Date.now();
      await sleep(500);
      await new Promise(queueMicrotask);
      log(Date.now() - started);
    };
    expect(await outcomesOf(body)).toEqual(['500']);
    expect([Date.now(), fired.mock.calls.length, vi.advanceTimersByTime(10) && fired.mock.calls.length]).toEqual([
      1000, 0, 1,
    ]);
  });

  test('still has its models refused for reading a clock, by any route', async () => {
    const { now } = Date;
    const verdictOf = async (run) => {
      const spec = { name: 'clock', state: { at: new Date(0), isLate: false }, actions: [{ name: 'look', run }] };
      const result = await check(defineModel({ ...spec, invariants: [always('dated', (s) => s.at instanceof Date)] }));
      return result.error?.message.match(/not deterministic/)?.[0] ?? result.verdict;
    };
    const runs = [() => Date.now(), () => now(), () => Math.random(), () => new Date(5)];
    const verdicts = [];
    for (const read of runs) verdicts.push(await verdictOf((s) => void Object.assign(s, { isLate: read() < 0 })));
    expect(verdicts).toEqual(['not deterministic', 'not deterministic', 'not deterministic', 'pass']);
  });
});
