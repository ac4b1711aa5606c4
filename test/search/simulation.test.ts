import { always, defineModel, eventually, noDeadlock, replay, simulate, sometimes } from 'everypath';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { compile } from '../../dist/src/model/program.js';
import { Budget } from '../../dist/src/search/limits.js';
import { planFor } from '../../dist/src/search/plan.js';
import { DistinctCount } from '../../dist/src/search/random/distinct-count.js';
import { WalkTotals } from '../../dist/src/search/random/report.js';
import { Walker } from '../../dist/src/search/random/walks.js';
import mailbox from '../../models/classic/mailbox.js';
import twoPhase from '../../models/classic/two-phase.js';
import { COUNTER, folder, ROOT } from '../cli/support.js';
import { Rng } from '../differential/rng.js';
import { actionsOf, countTo, watcher } from '../support/engine.js';
import { logged } from '../support/logged.js';

const SLOW = { timeout: 120_000 };
const counting = (limit, fields = {}) => defineModel({ state: { n: 0 }, actions: [countTo(limit)], ...fields });

describe('simulate', SLOW, () => {
  const walk = async (seed) => ({ ...(await simulate(twoPhase, { seed, walks: 20, maxDepth: 12 })), seconds: 0 });

  it('gives the same walks for the same seed, and others for another', async () => {
    expect(await walk(7)).toEqual(await walk('7'));
    expect((await walk(8)).coverage).not.toEqual((await walk(7)).coverage);
    const drawn = await walk(undefined);
    expect(await walk(drawn.seed)).toEqual(drawn);
  });

  it('gives the same outcome however the walks are split into ranges, ordered or repeated', async () => {
    const merged = async (...ranges) => {
      const totals = new WalkTotals(100);
      for (const [from, to] of ranges) {
        const walker = new Walker(
          compile(twoPhase),
          new Budget({}),
          planFor(compile(twoPhase), { sample: { seed: 's', walks: 1 }, maxDepth: 12 }),
        );
        totals.add(from, JSON.parse(JSON.stringify(await walker.run(from, to))));
      }
      return totals.outcome();
    };
    const whole = await merged([0, 30]);
    expect(whole.walks).toBe(30);
    expect(await merged([11, 30], [11, 30], [0, 4], [4, 11], [0, 4])).toEqual(whole);
  });

  it('never passes, and counts steps and distinct states', async () => {
    expect(await simulate(counting(3), { seed: 1, walks: 5 })).toMatchObject({
      verdict: 'incomplete',
      incomplete: { reason: 'sampling' },
      ...{ walks: 5, states: 4, transitions: 15, depth: 3, terminalStates: 1 },
    });
  });

  it('judges the ends of paths, but takes no cut walk for one', async () => {
    const model = counting(3, { invariants: [noDeadlock()] });
    expect((await simulate(model, { seed: 1, maxDepth: 2 })).verdict).toBe('incomplete');
    expect((await simulate(model, { seed: 1, maxDepth: 3 })).verdict).toBe('violation');
    const { violations } = await simulate(mailbox, { seed: 1 });
    expect((await replay(mailbox, violations[0])).reproduced).toBe(true);
  });

  it('draws an action before its choices', async () => {
    const many = { name: 'many', run: (_, step) => step.choose(Array(50).keys()) };
    const { coverage } = await simulate(counting(0, { actions: [many, { name: 'one', run() {} }] }), {
      seed: 1,
      walks: 10,
    });
    expect(coverage.actions.one).toBeGreaterThan(900);
  });

  it('runs only the branch that it draws, and gives each a chance', async () => {
    const run = (s, step) => {
      console.debug('run');
      s.n = [100, 10, 1].reduce((sum, unit) => sum + unit * step.choose([0, 1, 2, 3, 4, 5, 6, 7]), 0);
    };
    const model = counting(0, { actions: [{ name: 'jump', run }] });
    const [runs] = await logged(() => simulate(model, { seed: 1, walks: 1, maxDepth: 10 }));
    expect([runs.length >= 10, runs.length < 512]).toEqual([true, true]);
    expect((await logged(() => simulate(model, { seed: 1, walks: 50 })))[1].states).toBe(512);
  });

  it('finds the one branch that completes before it calls a state terminal', async () => {
    const run = (s, step) => {
      const [row, column] = [step.choose([0, 1, 2]), step.choose([0, 1, 2])];
      s.n += step.choose(row * 3 + column === s.n ? [1] : []);
    };
    const result = await simulate(counting(0, { actions: [{ name: 'guess', run }] }), { seed: 1, walks: 20 });
    expect(result).toMatchObject({ states: 10, transitions: 180, terminalStates: 1 });
  });

  it('draws the same when plain objects would have offered other choices', async () => {
    const run = (s, step) => {
      s.box[0] = s.n === 7 ? new Set([[1], [1], [2]]) : 0;
      const size = s.box[0].size ?? 2;
      s.n = (s.n + step.choose([1, 2, 3].slice(0, size)) + (size === 3 ? step.choose([0, 1]) : 0)) % 9;
      step.emit(`at${s.n}`);
    };
    const model = defineModel({ state: { n: 0, box: [0] }, actions: [{ name: 'hop', run }] });
    for (const seed of [1, 2, 3, 4]) {
      const walk = async (fallback) => {
        const result = await simulate(model, { seed, walks: 1, maxDepth: 30, tuning: { fallback, audit: false } });
        return { ...result, seconds: 0 };
      };
      expect(await walk('always')).toEqual(await walk('never'));
    }
  });

  it('reports a broken branch that stands in the way of a trace', async () => {
    const broken = { name: 'broken', when: (s) => s.n === 1, run: (s) => s.no.such };
    const model = counting(3, { actions: [broken, countTo(3)], invariants: [always('small', (s) => s.n < 2)] });
    for (const seed of [1, 2, 3, 4, 5, 6]) {
      const { error } = await simulate(model, { seed, walks: 1 });
      expect([error.action, actionsOf(error)]).toEqual(['broken', ['count']]);
    }
  });

  it.each([
    ['a counter', (outside) => outside.calls++ % 5, 'changed outside.calls'],
    ['Math.random', () => Math.floor(Math.random() * 5), 'not deterministic'],
  ])('refuses an action that depends on %s', async (_, next, message) => {
    const outside = { calls: 0 };
    const model = counting(0, { actions: [{ name: 'drift', run: (s) => Object.assign(s, { n: next(outside) }) }] });
    expect((await simulate(model, { seed: 1, walks: 2 })).error.message).toContain(message);
  });

  it('applies floors', async () => {
    const verdict = async (floor) => (await simulate(counting(3, { floors: [floor] }), { seed: 1, walks: 5 })).verdict;
    expect(await verdict({ action: 'count', min: 15 })).toBe('incomplete');
    expect(await verdict({ action: 'count', min: 16 })).toBe('violation');
    expect(await verdict({ action: 'count', ratio: 0.8, per: 'states' })).toBe('violation');
  });

  it('only warns of what a sample cannot refute', async () => {
    const invariants = [sometimes('far', (s) => s.n > 9), eventually('ends', (s) => s.n > 2)];
    expect(await simulate(counting(3, { invariants }), { seed: 1, walks: 1 })).toMatchObject({
      verdict: 'incomplete',
      warnings: [expect.stringContaining('"far"'), expect.stringContaining('"ends" was judged only')],
    });
  });

  it('judges liveness where a walk ends, and not where it is cut', async () => {
    const model = counting(3, { invariants: [eventually('far', (s) => s.n > 9)] });
    expect((await simulate(model, { seed: 1 })).violations).toMatchObject([{ invariant: 'far', loop: 3 }]);
    expect((await simulate(model, { seed: 1, maxDepth: 2 })).verdict).toBe('incomplete');
  });

  it('stops within a walk, at a limit or a signal', async () => {
    const options = { seed: 1, maxDepth: 1e9 };
    expect((await simulate(counting(Infinity), { ...options, maxTime: 0.05 })).incomplete.reason).toBe('max-time');
    const controller = new AbortController();
    const stopping = { signal: controller.signal, onProgress: () => controller.abort() };
    expect((await simulate(counting(Infinity), { ...options, ...stopping })).incomplete.reason).toBe('interrupted');
  });

  it('keeps going in a small heap while every step makes new values', async () => {
    const script = `import { defineModel, Invariant, simulate } from 'everypath';
      class Labeller extends Invariant { state = {}; transition_end_cb() { this.cover('seen'); } }
      const run = (s, step) => { s.log = s.log.slice(-40) + step.choose(['a', 'b']); };
      const model = defineModel({ state: { log: '' }, actions: [{ name: 'write', run }], invariants: [Labeller] });
      const { incomplete, coverage } = await simulate(model, { seed: 1, walks: 1500 });
      console.log(incomplete.reason, coverage.actions.write, coverage.labels.seen);`;
    const flags = ['--max-old-space-size=100', '--input-type=module', '--eval', script];
    expect((await execa(process.execPath, flags, { cwd: ROOT, env: { FORCE_COLOR: '0' } })).stdout).toBe(
      'sampling 300000 300000',
    );
  });

  it.each([{ walks: 0 }, { seed: '' }, { symmetry: true }, { maxStates: 5 }])('refuses %j', async (options) => {
    expect((await simulate(counting(1), options)).error.message).toContain(`"${Object.keys(options)[0]}"`);
  });

  it('is a command whose traces replay', async () => {
    const { json } = folder({ 'counter.ts': COUNTER });
    expect(await json('simulate', 'counter.ts', '--seed', '1', '--walks', '3')).toMatchObject({
      exitCode: 3,
      walks: 3,
    });
    const found = await json('simulate', 'counter.ts', '--seed', 'a b', '--param', 'limit=4');
    expect(found).toMatchObject({ exitCode: 1, seed: 'a b' });
    expect((await json('replay', found.violations[0].traceFile)).exitCode).toBe(1);
  });
});

it('estimates distinct states past its capacity, whatever their order', () => {
  const rng = new Rng(1);
  const prints = Array.from({ length: 20_000 }, () => [rng.below(2 ** 32) | 0, rng.below(2 ** 32) | 0]);
  const [once, twice] = [prints, [...prints, ...prints].reverse()].map((list) => {
    const count = new DistinctCount(2000);
    for (const [high, low] of list) count.add(high, low);
    return count;
  });
  expect([once.isExact, twice.estimate]).toEqual([false, once.estimate]);
  expect(Math.abs(once.estimate / prints.length - 1)).toBeLessThan(0.1);
});

describe('shrinking, in a space too wide to search', SLOW, () => {
  const noise = Array.from({ length: 8 }, (_, i) => ({ name: `noise(${i})`, run: (s) => s.noise[i]++ }));
  const noisy = (actions, invariants) =>
    defineModel({ state: { n: 0, noise: Array(8).fill(0) }, actions: [noise, actions], invariants });
  const options = { seed: 1, maxDepth: 400 };

  it('keeps only the steps that a property needs, and says so', async () => {
    const { violations } = await simulate(noisy(countTo(99), [always('small', (s) => s.n < 15)]), options);
    expect(actionsOf(violations[0])).toEqual(Array(15).fill('count'));
    expect(violations[0].shortest).toBe(false);
    expect(violations[0].shrunkFrom).toBeGreaterThan(60);
  });

  it('keeps the step in which an invariant class reports, and its choices', async () => {
    const add = {
      name: 'add',
      run: (s, step) => {
        s.n += step.choose([1, 3]);
        step.emit('added', s.n);
      },
    };
    const model = () =>
      noisy(add, [
        watcher({
          added_cb(n) {
            if (n >= 45) this.fail(`reached ${n}`);
          },
        }),
      ]);
    const [violation] = (await simulate(model(), options)).violations;
    expect(new Set(actionsOf(violation))).toEqual(new Set(['add']));
    expect((await replay(model(), violation)).violations).toMatchObject([{ message: violation.message }]);
  });

  it('replaces several steps by one', async () => {
    const leap = { name: 'leap', when: (s) => s.n === 20, run: (s) => Object.assign(s, { n: 30 }) };
    const spec = noisy([countTo(99), leap], [always('small', (s) => s.n < 32)]).build({});
    const strategies = { slow: (_, enabled) => enabled.filter((name) => name !== 'leap') };
    const { violations } = await simulate(defineModel({ ...spec, strategies }), { ...options, strategy: 'slow' });
    expect(violations[0].trace.length).toBe(23);
  });

  it('shrinks the path to a broken state too', async () => {
    const { error } = await simulate(noisy(countTo(99, (s) => s.n === 15 && s.no.such)), options);
    expect([error.action, actionsOf(error)]).toEqual(['count', Array(14).fill('count')]);
  });
});
