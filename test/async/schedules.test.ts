import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import * as timers from 'node:timers';
import * as promises from 'node:timers/promises';
import { promisify } from 'node:util';
import { Invariant, Violation } from 'everypath';
import { assertAsync, checkAsync } from 'everypath/async';
import { describe, expect, test } from 'vitest';
import { errorOf, expectPass, lostUpdate, outcomesOf, sleep, violationOf } from './support.js';

const pings = (count) => (t) => Promise.all(Array.from({ length: count }, (_, index) => t.io(`ping ${index}`)));

describe('operations', () => {
  test('every schedule runs once, also past the breadth-first part', async () => {
    const orders = new Set();
    const { executions, bounds } = await expectPass(async (t) => {
      let order = '';
      await Promise.all([...'abcdefgh'].map((name) => t.io(name).then(() => (order += name))));
      if (order < 'c') t.choose('twice', [1, 2]);
      orders.add(order);
    });
    expect([executions, orders.size, bounds]).toEqual([50_400, 40_320, { faults: 1, lateTimers: 3 }]);
  });

  test('a failure comes before or after the effect, as often as faults allows', async () => {
    const body = async (t, log) => {
      const write = t.wrap('write', () => log('effect'), { fail: 'down' });
      for (const _ of [1, 2]) await write().catch(log);
    };
    expect(await outcomesOf(body, { faults: 0 })).toEqual(['effect effect']);
    expect(await outcomesOf(body)).toEqual([
      'down effect',
      'effect down',
      'effect down effect',
      'effect effect',
      'effect effect down',
    ]);
  });

  test('on a connection, a later call may take effect before an earlier failure arrives', async () => {
    const body = async (t, log) => {
      const send = t.wrap('send', log, { ordered: true, fail: 'lost' });
      await Promise.all([send('a').catch(log), send('b').catch(() => {})]);
    };
    expect(await outcomesOf(body)).toEqual(['a', 'a b', 'a b lost', 'a lost b', 'b lost', 'lost b']);
  });

  test('the body may have been called from a macrotask or from a microtask', async () => {
    const body = async (t, log) => {
      process.nextTick(log, 'tick');
      queueMicrotask(() => [log('microtask'), process.nextTick(log, 'last')]);
      await t.idle();
    };
    expect(await outcomesOf(body)).toEqual(['microtask tick last', 'tick microtask last']);
  });

  test('an effect may be async, and its rejection arrives like a throw', async () => {
    const body = async (t, log) => {
      const failing = t.io('slow', () => sleep(5).then(() => Promise.reject('no')));
      await Promise.all([failing.catch(log), t.io('other').then(() => log('other'))]);
    };
    expect(await outcomesOf(body)).toEqual(['no other', 'other no']);
  });

  test('operations that are pending when the body returns are completed', async () => {
    const { kind } = await violationOf((t) => void t.io('late', undefined, { fail: new Error('down') }));
    expect(kind).toBe('unhandled rejection');
  });

  test('wrapAll wraps the methods of an object, with its private fields, on one connection if ordered', async () => {
    class Store {
      #values = new Map();
      size = 7;
      set(key, value) {
        this.#values.set(key, value);
      }
      async get(key) {
        return this.#values.get(key);
      }
    }
    const body = (options) => async (t, log) => {
      const db = t.wrapAll('db', Object.freeze(new Store()), options);
      log(db instanceof Store && db.size + (await Promise.all([db.set('a', 1), db.get('a')]))[1]);
    };
    expect(await outcomesOf(body({ ordered: true }))).toEqual(['8']);
    expect(await outcomesOf(body())).toEqual(['8', 'NaN']);
  });

  test('t.fetch stands in for the global fetch, with failures and aborts', async () => {
    const body = async (t, log) => {
      t.fetch(async (request) => Response.json({ got: await request.text() }), { fail: new TypeError('fetch failed') });
      const init = { method: 'POST', body: 'hi', signal: AbortSignal.timeout(100) };
      await fetch('/echo', init).then(
        async (response) => log((await response.json()).got),
        (error) => log(error.name),
      );
    };
    expect(await outcomesOf(body)).toEqual(['TimeoutError', 'TypeError', 'hi']);
  });

  test('the body may send the process a signal', async () => {
    const body = async (t, log) => {
      process.once('SIGUSR2', () => t.io('close').then(() => log('closed')));
      process.emit('SIGUSR2');
      await t.idle();
    };
    expect(await outcomesOf(body)).toEqual(['closed']);
  });

  test('async context reaches timers, spawns and what follows an operation', async () => {
    const context = new AsyncLocalStorage();
    const body = (t, log) =>
      context.run('mine', async () => {
        await new Promise((resolve) => setTimeout(() => resolve(log(context.getStore())), 1));
        await t.spawn('child', () => log(context.getStore()));
        log(context.getStore());
      });
    expect(await outcomesOf(body)).toEqual(['mine mine mine']);
  });
});

describe('time', () => {
  test('every timer and clock is virtual', async () => {
    const body = async (_, log) => {
      const read = () => [
        Date.now(),
        Date.parse(new Date().toJSON()),
        performance.now(),
        Number(process.hrtime.bigint()) / 1e6,
        process.hrtime()[0] * 1000,
      ];
      const before = read();
      await promises.setTimeout(1000);
      await promisify(setTimeout)(2000);
      await promises.scheduler.wait(3000);
      await new Promise((resolve) => timers.setTimeout(resolve, 4000));
      await once(AbortSignal.timeout(5000), 'abort');
      for await (const _ of promises.setInterval(6000)) break;
      log([...new Set(read().map((time, index) => time - before[index]))]);
      log(before[0]);
    };
    expect(await outcomesOf(body, { now: 5 })).toEqual(['21000 5']);
  });

  test('handles can be refreshed, unreferenced, and cleared by number or by a signal', async () => {
    const body = async (_, log) => {
      const refreshed = setTimeout(log, 10, 'refreshed');
      clearTimeout(+setTimeout(log, 1, 'cleared'));
      log(setTimeout(log, 12, 'unreferenced').unref().hasRef());
      await promises.setTimeout(100, 0, { signal: AbortSignal.timeout(5) }).catch(({ name }) => log(name));
      refreshed.refresh();
      await sleep(20);
    };
    expect(await outcomesOf(body)).toEqual(['false AbortError unreferenced refreshed']);
  });

  test.each([
    [{}, ['0', '1', '2', '3']],
    [{ lateTimers: 1 }, ['0', '1']],
    [{ maxLatency: 20 }, ['0', '1', '2']],
  ])('%o bounds the timers that overtake an operation or a spawn', async (options, expected) => {
    for (const start of [(t) => t.io('slow', () => {}), (t) => t.spawn('late', () => {})]) {
      const body = async (t, log) => {
        let ticks = 0;
        const interval = setInterval(() => ticks++, 10);
        await start(t);
        clearInterval(interval);
        log(ticks);
      };
      expect(await outcomesOf(body, options)).toEqual(expected);
    }
  });

  test('idle waits for operations and one-shot timers, and not for intervals', async () => {
    const body = async (t, log) => {
      setInterval(() => {}, 7);
      setTimeout(() => t.io('last').then(() => log('last')), 20).unref();
      await t.idle();
      log('idle');
    };
    expect(await outcomesOf(body)).toEqual(['last idle']);
  });

  test("ticks, microtasks, immediates and timers come in Node's orders", async () => {
    const race = async (log) => {
      setTimeout(log, 0, 'timer');
      setImmediate(log, 'immediate');
      await sleep(50);
    };
    expect(await outcomesOf((_, log) => race(log))).toEqual(['immediate timer', 'timer immediate']);
    expect(await outcomesOf((t, log) => t.io('read').then(() => race(log)))).toEqual(['immediate timer']);
    expect(await outcomesOf((t, log) => t.spawn('child', () => race(log)))).toEqual([
      'immediate timer',
      'timer immediate',
    ]);
    const turn = async (t, log) => {
      setImmediate(() => [queueMicrotask(() => log('microtask')), process.nextTick(log, 'tick')]);
      setImmediate(log, 'second');
      await t.io('read').then(() => log('read'));
      await t.idle();
    };
    expect(await outcomesOf(turn)).toEqual(['read tick microtask second', 'tick microtask second read']);
  });

  test('a loop of immediates lets a timer or an operation in, and the pass names that bound', async () => {
    const { bounds } = await expectPass(async (t) => {
      let left = 2;
      setTimeout(() => left--, 20);
      t.io('read').then(() => left--);
      while (left > 0) await promises.setImmediate();
    });
    expect(bounds.lateImmediates).toBe(10);
  });

  test('timers that the body leaves behind fire if Node would wait for them, for a few turns', async () => {
    const fail = () => assert.fail('too late');
    expect((await violationOf(() => void setTimeout(fail, 1000))).kind).toBe('uncaught exception');
    await expectPass(() => void setTimeout(fail, 1000).unref());
    await expectPass((t) => void setInterval(() => t.io('poll'), 10));
    const { warnings } = await expectPass((t) => {
      const poll = () => t.io('poll').then(() => setTimeout(poll, 10));
      poll();
    });
    expect(warnings).toEqual([expect.stringContaining('timers went on')]);
  });
});

describe('violations', () => {
  const boom = () => {
    throw new Error('boom');
  };

  test.each([
    ['throw', boom],
    ['throw', (t) => t.spawn('child', boom)],
    ['unhandled rejection', (t) => void t.io('read').then(boom)],
    ['uncaught exception', () => void setImmediate(boom)],
    ['uncaught exception', () => process.nextTick(boom)],
    ['uncaught exception', () => queueMicrotask(boom)],
    ['uncaught exception', (t) => AbortSignal.timeout(1).addEventListener('abort', boom) ?? t.idle()],
    ['always', (t) => t.always('holds', boom)],
  ])('%s: %s', async (kind, body) => {
    expect(await violationOf(body)).toMatchObject({
      kind,
      message: 'boom',
      stack: expect.stringContaining('schedules.test.ts'),
    });
  });

  test('a rejection is unhandled if its handler comes a step later, as in Node', async () => {
    const body = (pause) => async (t) => {
      const rejected = Promise.reject(new Error('early'));
      await pause(t);
      await rejected.catch(() => {});
    };
    await expectPass(body(() => null));
    expect((await violationOf(body((t) => t.io('pause')))).kind).toBe('unhandled rejection');
  });

  test('always is tested between an effect and its arrival, and not within a step', async () => {
    const body = (raise) => async (t) => {
      const flag = { isUp: false };
      t.always('down', () => !flag.isUp);
      await raise(t, () => Object.assign(flag, { isUp: true }));
      flag.isUp = false;
    };
    await expectPass(body((_, raise) => raise()));
    expect((await violationOf(body((t, raise) => t.io('raise', raise)))).trace.at(-1).action).toBe(
      'raise takes effect',
    );
  });

  test('a hang says where the code waits, also behind an interval', async () => {
    const never = async () => await new Promise(() => {});
    expect(await violationOf(never)).toMatchObject({
      kind: 'hang',
      stack: expect.stringContaining('schedules.test.ts'),
    });
    const behind = await violationOf(() => setInterval(() => {}, 10) && never());
    expect(behind.message).toMatch(/100,000 ticks of interval\(10\), set at .*schedules.test.ts/);
    expect(behind.trace.length).toBeLessThan(10);
  });

  test('an interval that wakes the body late is no hang', async () => {
    await expectPass(() => {
      let ticks = 0;
      return new Promise((resolve) => setInterval(() => ++ticks === 30_000 && resolve(), 1));
    });
  });

  test('invariant classes hear test points, with fresh state in each execution', async () => {
    class OneAtATime extends Invariant {
      state = { inside: new Set() };
      enter_cb(name) {
        if (this.state.inside.add(name).size > 1) this.reportViolation(new Violation(this, `${name} is not alone`));
        this.cover('entered');
      }
      leave_cb(name) {
        this.state.inside.delete(name);
      }
    }
    const visit = async (t, name) => {
      t.emit('enter', name);
      await t.io(name);
      t.emit('leave', name);
    };
    const options = { invariants: [new OneAtATime()] };
    const { coverage } = await expectPass((t) => t.emit('enter', t.choose('who', ['a', 'b'])), options);
    expect(coverage.labels.entered).toBeGreaterThan(1);
    const both = (t) => Promise.all([visit(t, 'a'), t.spawn('b', () => visit(t, 'b'))]);
    expect(await violationOf(both, { invariants: [OneAtATime] })).toMatchObject({
      invariant: 'OneAtATime',
      message: 'b is not alone',
    });
    expect((await expectPass(() => {}, options)).warnings[0]).toContain('enter, which never fired');
  });
});

describe('limits and replay', () => {
  test.each([
    ['max-executions', pings(4), { maxExecutions: 23 }],
    ['max-steps', pings(4), { maxSteps: 4 }],
    ['max-time', pings(12), { maxTime: 0.05 }],
    ['interrupted', pings(2), { signal: AbortSignal.abort() }],
    ['sampling', pings(2), { seed: 1, maxExecutions: 50 }],
    ['replay', pings(2), { replay: 'v1:0=1' }],
  ])('%s is incomplete', async (reason, body, options) => {
    expect(await checkAsync(body, options)).toMatchObject({ verdict: 'incomplete', incomplete: { reason } });
    await expect(assertAsync(body, options)).rejects.toThrow('? incomplete');
  });

  test('a limit that is just enough is no limit', () => expectPass(pings(4), { maxExecutions: 24, maxSteps: 5 }));

  test('an endless loop of operations is cut', async () => {
    const { incomplete } = await checkAsync(async (t) => {
      for (;;) await t.io('poll');
    });
    expect(incomplete.message).toMatch(/10,000 steps, with the body still waiting at .*schedules.test.ts/);
  });

  test('sampling finds a failure that lies too deep for the first deviations, shrinks it, and repeats by its seed', async () => {
    const body = async (t) => {
      const done = [];
      const work = async (name) => {
        for (let step = 0; step < 6; step++) await t.io(name);
        done.push(name);
      };
      await Promise.all([...'abcde'].map(work));
      assert.notEqual(done.join(''), 'edcba');
    };
    const [one, other] = [await checkAsync(body, { seed: 7 }), await checkAsync(body, { seed: 7 })];
    expect([one.verdict, one.executions]).toEqual(['violation', other.executions]);
    expect(one.violations[0].schedule.split('=').length).toBeLessThan(15);
  });

  test('a violation replays alone, once, from itself, its schedule or its trace', async () => {
    const body = async (t) => t.choose('race', [false, true]) && lostUpdate(t);
    const found = await violationOf(body);
    for (const replay of [JSON.parse(JSON.stringify(found)), found.schedule, found.trace]) {
      let runs = 0;
      const again = await violationOf((t) => ++runs && body(t), { replay });
      expect([runs, again.trace, again.message]).toEqual([1, found.trace, found.message]);
    }
    expect((await errorOf(pings(2), { replay: found })).message).toContain('does not fit the code');
  });

  test.each([
    [pings(1), { lateTimer: 1 }, 'did you mean "lateTimers"'],
    [pings(1), { faults: -1 }, '"faults" must be a whole number'],
    [pings(1), { replay: 'v2:' }, 'version 2'],
    [pings(1), { replay: 'missing.json' }, 'missing.json'],
    [undefined, {}, 'must be a function'],
    [(t) => t.io(() => {}), {}, 'a name and a function'],
    [(t) => t.wrap('read', () => {}, { fails: 1 }), {}, 'did you mean "fail"'],
    [(t) => t.choose('none', []), {}, 'at least one value'],
    [(t) => t.always('async', async () => false), {}, 'returns a promise'],
    [(t) => t.always('silent', () => {}), {}, 'returns nothing'],
  ])('a slip is an error: %s %o', async (body, options, message) => {
    expect((await errorOf(body, options)).message).toContain(message);
  });
});
