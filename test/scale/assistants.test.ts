// Threads that read the first one's trees.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { folder, ROOT } from '../cli/support.js';
import { disagreement } from '../differential/compare.js';
import { explore } from '../oracle/search.js';
import { essenceOf, everypath, loaded, TWO_PHASE } from './support.js';

const { check, loadModel, replay } = everypath;
const { WorkQueue } = createRequire(import.meta.url)('../../dist/src/search/breadth-first/work-queue.js');
const ASSISTED = { assist: 'eager', blockWords: 256 };

/** Queues and counters, whose few distinct reads let the trees answer for most states. The seed picks the rest. */
function relay(seed: number, rest = '') {
  const pick = (place: number, ...options: string[]) => options[Math.floor(seed / place) % options.length];
  const late = pick(1, '', 'if (s.n[0] + s.n[1] === 4 && s.b.length === 2) s.box = { deep: [s.n[2]] };');
  const property = pick(
    2,
    "always('short', (s) => s.a.length + s.b.length + s.n[2] < 6)",
    'noDeadlock((s) => s.n[0] < 2 || s.b[0] !== 1)',
    "sometimes('far', (s) => s.n[1] === 2 && s.b[1] === 1), sometimes('never', (s) => s.n[1] > 5)",
  );
  return `return defineModel({}, () => ({
    state: { a: [], b: [], n: [0, 0, 0], box: { tag: 0 } },
    actions: [
      { name: 'put', when: (s) => s.a.length < 2 && s.n[0] < 2, run: (s, step) => { s.a.push(step.choose([0, 1])); } },
      { name: 'move', when: (s) => s.a.length > 0 && s.b.length < 2, run: (s, step) => {
        s.b.push(s.a.shift()); if (s.n[2] === 1) step.emit('odd'); ${late} } },
      { name: 'take', when: (s) => s.b.length > 0 && s.n[1] < 2, run: (s) => { s.n[2] = (s.n[2] + s.b.shift()) % 3; } },
      [0, 1].map((i) => ({ name: 'tick' + i, when: (s) => s.n[i] < 2, run: (s) => { s.n[i]++; } })),
    ],
    invariants: [${property}],
    ${rest}
  }));`;
}

function lentStates() {
  const counts = { lent: 0, deferred: 0 };
  const { lend, defer } = WorkQueue.prototype;
  vi.spyOn(WorkQueue.prototype, 'lend').mockImplementation(function (...args) {
    const before = this.remaining;
    const words = lend.apply(this, args);
    counts.lent += before - this.remaining;
    return words;
  });
  vi.spyOn(WorkQueue.prototype, 'defer').mockImplementation(function (...args) {
    counts.deferred += args[1].length;
    defer.apply(this, args);
  });
  onTestFinished(() => vi.restoreAllMocks());
  return counts;
}

describe('a search with assistants', () => {
  it('gives the results of the plain search, whether the trees answer or not', async () => {
    const counts = lentStates();
    for (let seed = 0; seed < 6; seed++) {
      const model = await loaded(relay(seed));
      const workers = seed % 3 === 0 ? 3 : 1;
      const result = await check(model, { workers, all: true, tuning: { ...ASSISTED, audit: false } });
      expect(disagreement(explore(model), result, true), `seed ${seed}`).toBeUndefined();
      expect(result.threads ?? 1).toBe(workers);
    }
    expect(counts.deferred).toBeGreaterThan(100);
    expect(counts.lent - counts.deferred).toBeGreaterThan(1000);
  });

  it('cuts the same states at a constraint', async () => {
    const model = await loaded(relay(4, 'constraint: (s) => s.n[0] + s.n[2] < 3,'));
    const [alone, shared] = [await check(model, { all: true }), await check(model, { all: true, tuning: ASSISTED })];
    expect(alone.cutStates).toBeGreaterThan(50);
    expect([essenceOf(shared), shared.cutStates]).toEqual([essenceOf(alone), alone.cutStates]);
  });

  it('counts a search that outgrows the table, and traces a real path to its violation', async () => {
    const model = await loadModel(TWO_PHASE);
    const options = { params: { managers: 7, waitForAll: false }, all: true };
    const shared = await check(model, { ...options, workers: 3, tuning: { assist: 'eager', spillBytes: 0 } });
    expect(shared).toMatchObject({ threads: 3, verdict: 'violation' });
    expect(essenceOf(shared)).toEqual(essenceOf(await check(model, { ...options, workers: 1 })));
    expect((await replay(model, shared.violations[0], { params: options.params })).verdict).toBe('violation');
  });

  it('hands over to workers in the middle of a level', async () => {
    const model = await loadModel(join(ROOT, 'models', 'classic', 'chain.ts'));
    const tuning = { assist: 'eager', smallestShare: 64 };
    const result = await check(model, { params: { capacity: 3 }, workers: 2, tuning });
    expect(result).toMatchObject({ verdict: 'pass', threads: 2, states: 101_250 });
  });

  it.each([{ maxStates: 70_000 }, { maxDepth: 9 }])('stops exactly at %j, and resumes', async (limit) => {
    const [model, { path }] = [await loadModel(TWO_PHASE), folder()];
    const options = { params: { managers: 7 }, workers: 1 };
    const cut = await check(model, { ...options, ...limit, checkpoint: path, tuning: ASSISTED });
    expect(cut).toMatchObject({ verdict: 'incomplete', states: (await check(model, { ...options, ...limit })).states });
    const resumed = await check(model, { ...options, resume: path, tuning: ASSISTED });
    expect(resumed).toMatchObject({ verdict: 'pass', states: 296_448 });
  });

  it('audits the states that only the trees saw', async () => {
    const model = await loaded(`return defineModel({ state: { n: [0, 0, 0, 0, 0] }, actions: [0, 1, 2, 3, 4].map((i) =>
        ({ name: 'turn' + i, run: (s) => { s.n[i] = (s.n[i] + 1) % 8; } })) });`);
    const { TransitionCache } = createRequire(import.meta.url)('../../dist/src/cache/transition-cache.js');
    const audit = vi.spyOn(TransitionCache.prototype, 'audit');
    onTestFinished(() => audit.mockRestore());
    await check(model, { workers: 1 });
    const alone = audit.mock.calls.length;
    await check(model, { workers: 1, tuning: { assist: 'eager' } });
    expect(audit.mock.calls.length - alone).toBeGreaterThan(alone * 0.95);
  });
});
