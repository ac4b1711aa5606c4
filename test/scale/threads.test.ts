import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { Coordinator } from '../../dist/src/search/breadth-first/coordinator.js';
import { COUNTER, folder, NEVER_TWO } from '../cli/support.js';
import { EAGER, essenceOf, everypath, loaded, TWO_PHASE } from './support.js';

const { check, defineModel, loadModel, loadPlugins, mutate, simulate } = everypath;
const ON_THREAD = `const onThread = () => !process.getBuiltinModule('node:worker_threads').isMainThread;`;

/** A grid of `side` by `side` states, with more in `step` as it moves right. */
const grid = (side: number, step = '', rest = '') => `${ON_THREAD}
return defineModel({ broken: 0 }, ({ broken }) => ({
  state: { x: 0, y: 0, box: { tag: 0 } },
  actions: [
    { name: 'right', when: (s) => s.x < ${side - 1}, run: (s) => { s.x++; ${step} } },
    { name: 'up', when: (s) => s.y < ${side - 1}, run: (s) => { s.y++; } },
  ],
  ${rest}
}));`;

const withoutTimes = (result) =>
  JSON.parse(JSON.stringify(result, (key, value) => (key === 'seconds' || key === 'threads' ? undefined : value)));

describe('check on threads', () => {
  it('counts a search that outgrows the shared table, and traces a violation across threads', async () => {
    const model = await loadModel(TWO_PHASE);
    const options = { params: { managers: 7, waitForAll: false }, all: true };
    const shared = await check(model, { ...options, workers: 3, tuning: { smallestShare: 64 } });
    expect(shared).toMatchObject({ threads: 3, verdict: 'violation' });
    expect(shared.states).toBeGreaterThan(2 ** 18);
    expect(essenceOf(shared)).toEqual(essenceOf(await check(model, { ...options, workers: 1 })));
  });

  it('carries shapes that change late, and immutable values', async () => {
    const step = `if (s.x === 6) s.box = s.y % 2 ? I.Map({ at: I.List([s.y]) }) : [Point({ y: s.y }), 1n, new Set([NaN])];`;
    const model = await loaded(`const Point = I.Record({ y: 0 }, 'Point');\n${grid(12, step)}`);
    const shared = await check(model, { workers: 3, tuning: EAGER });
    expect(essenceOf(shared)).toEqual(essenceOf(await check(model, { workers: 1 })));
    expect(shared).toMatchObject({ verdict: 'pass', threads: 3 });
  });

  it("reports a model's error on a thread, with its place and its path", async () => {
    const model = await loaded(grid(40, `if (onThread() && s.x + s.y > 9) throw new Error('late');`));
    const { verdict, error } = await check(model, { workers: 2, tuning: EAGER });
    expect(verdict).toBe('error');
    expect(error).toMatchObject({ action: 'right', message: expect.stringContaining('late') });
    expect(error.location).toMatch(/model\.mjs:8:/);
    expect(error.trace.length).toBeGreaterThanOrEqual(9);
  });

  it('gives an error, and no pass, when a thread ends', async () => {
    const model = await loaded(grid(40, 'if (onThread()) process.exit(0);'));
    const { error } = await check(model, { workers: 2, tuning: EAGER });
    expect(error.message).toContain('a worker thread ended');
  });

  it("starts no more work once a thread has failed, as the others may end inside the table's lock", async () => {
    const status = { level: 0, remaining: 9, queued: 9 };
    const worker = {
      links: { finder: 0 },
      totals: { level: 0 },
      plan: { tuning: EAGER },
      attention: Int32Array.of(0),
    };
    const work = vi.fn(() => status);
    const coordinator = new Coordinator({ ...worker, status: () => status, work });
    coordinator.members.push({ finder: 1, status, call: () => Promise.reject(new Error('it ended')) });
    await expect(coordinator.work(false, () => false)).rejects.toThrow('it ended');
    await setImmediate();
    expect(work).not.toHaveBeenCalled();
  });

  it('goes on alone if an imported file was edited since it was loaded', async () => {
    const place = folder({
      'side.mjs': 'export const side = 5;',
      'model.ts': COUNTER.replace('\n', "\nimport { side } from './side.mjs';\n").replace('s.n < 4', 's.n < side'),
    });
    const model = await loadModel(join(place.path, 'model.ts'));
    place.write('side.mjs', 'export const side = 1;');
    const result = await check(model, { workers: 2, tuning: EAGER });
    expect(result.verdict).toBe('pass');
    expect(result.threads).toBeUndefined();
    expect(result.warnings).toEqual([expect.stringMatching(/did not start.*another version of the model's code/)]);
  });

  it('gives threads the plugins too', async () => {
    const { path } = folder({ 'model.ts': COUNTER, 'two.ts': NEVER_TWO });
    const [model, invariants] = [await loadModel(join(path, 'model.ts')), await loadPlugins([join(path, 'two.ts')])];
    const result = await check(model, { invariants, workers: 2, all: true, tuning: EAGER });
    expect(result).toMatchObject({ threads: 2, violations: [{ invariant: 'NeverTwo' }] });
  });

  it('says why it stayed on one thread', async () => {
    const inline = defineModel({ state: { n: 0 }, actions: [{ name: 'stay', run: () => {} }] });
    expect((await check(inline, { workers: 2 })).warnings).toEqual([expect.stringContaining('loadModel')]);
    expect((await simulate(inline, { workers: 2, walks: 2 })).warnings).toEqual([expect.stringContaining('loadModel')]);
    const model = await loadModel(TWO_PHASE);
    expect((await check(model, { workers: 2, reduction: 'dpor' })).warnings).toEqual([
      expect.stringContaining('a reduced or stateless search'),
    ]);
  });
});

describe('simulate on threads', () => {
  const rare = "invariants: [always('not far', (s) => s.x - s.y < 15), always('not high', (s) => s.y - s.x < 14)]";

  it.each([
    ['nothing', grid(20), {}, 'incomplete'],
    ['the first violation', grid(20, '', rare), {}, 'violation'],
    ['every violation', grid(20, '', rare), { all: true }, 'violation'],
    ['an error', grid(20, "if (s.x - s.y === 15) throw new Error('far');"), {}, 'error'],
  ])('finds %s just as one thread does', async (_, body, more, verdict) => {
    const model = await loaded(body);
    const run = (workers) => simulate(model, { seed: 3, walks: 3000, workers, tuning: EAGER, ...more });
    const [alone, shared] = [await run(1), await run(3)];
    expect(shared).toMatchObject({ verdict, threads: 3 });
    expect(alone.walks).toBeGreaterThan(20);
    expect(withoutTimes(shared)).toEqual(withoutTimes(alone));
  });

  it('stops walks that would never end, at an abort', async () => {
    const controller = new AbortController();
    const onProgress = ({ transitions }) => transitions > 0 && controller.abort();
    const options = { maxDepth: 2 ** 40, workers: 2, tuning: EAGER, signal: controller.signal, onProgress };
    const result = await simulate(await loadModel(TWO_PHASE), options);
    expect(result).toMatchObject({ incomplete: { reason: 'interrupted' }, threads: 2 });
  });
});

describe('mutate on threads', () => {
  const mutants = `invariants: [always('whole', (s) => s.x !== broken || s.y !== 1 || !broken)],
    mutants: Object.fromEntries([1, 2, 3, 50].map((at) => ['at ' + at, { params: { broken: at }, fires: ['whole'] }]))`;

  it('gives the results of one thread, in order', async () => {
    const place = folder();
    const note = `if (onThread() && broken) process.getBuiltinModule('node:fs').writeFileSync(${JSON.stringify(join(place.path, 'ran'))}, 'yes');`;
    const model = await loaded(grid(6, note, mutants), place);
    const shared = await mutate(model, { workers: 2, tuning: EAGER });
    expect(shared.mutants.map(({ ok }) => ok)).toEqual([true, true, true, false]);
    expect(withoutTimes(shared)).toEqual(withoutTimes(await mutate(model, { workers: 1 })));
    expect(place.read('ran')).toBe('yes');
  });

  it('shows progress, and stops every search at an abort', async () => {
    const model = await loaded(grid(6, 'if (broken) s.x = -Math.abs(s.x - 1) - 1;', mutants));
    const controller = new AbortController();
    const onProgress = ({ states }) => states > 100 && controller.abort();
    const result = await mutate(model, { workers: 2, tuning: EAGER, signal: controller.signal, onProgress });
    expect(result.mutants.map(({ result }) => result.incomplete.reason)).toEqual(Array(4).fill('interrupted'));
  });
});
