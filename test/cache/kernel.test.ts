// The generated models are too small to fill the kernel's arrays, so each model here is large in one way.
import { createRequire } from 'node:module';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { disagreement } from '../differential/compare.js';
import { explore } from '../oracle/search.js';
import { essenceOf, everypath, loaded } from '../scale/support.js';

const { always, check, defineModel, sometimes } = everypath;
const { Arena } = createRequire(import.meta.url)('../../dist/src/execute/slots/arena.js');
const range = (length) => Array.from({ length }, (_, index) => index);
// The engine's own re-runs are off, so that a wrong result is not mended before it is seen.
const TREES = { fallback: 'never', audit: false };

const MANY_ACTIONS = {
  state: { pc: 0, x: 0 },
  actions: range(200).map((n) => ({
    name: `step(${n})`,
    when: (s) => s.pc === n % 37,
    run: (s) => {
      s.pc = (n * 7 + s.x) % 37;
      s.x = (s.x + n) % 11;
    },
  })),
  invariants: [always('short of the corner', (s) => s.pc + s.x < 46)],
};

const OPTIONS = range(550);
/** The first pick leads to a second choice, while all the others still wait. */
const MANY_CHOICES = {
  state: { round: 0, picked: -1 },
  actions: [
    { name: 'wait', when: (s) => s.picked < 0 && s.round < 2, run: (s) => void s.round++ },
    {
      name: 'pick',
      when: (s) => s.picked < 0,
      run: (s, step) => {
        s.picked = step.choose(OPTIONS) || OPTIONS.length + step.choose(OPTIONS);
      },
    },
  ],
  invariants: [always('not the last', (s) => s.round < 2 || s.picked !== OPTIONS.at(-1))],
};

const RAISES = range(7).map((n) => ({ name: `raise(${n})`, run: (s) => void s.flags.fill(1, n, n + 1) }));

/** The writes of `fill` depend on no slot, so its first run serves ever larger levels, and the kernel fills the lists. */
const MANY_WRITES = {
  state: { flags: range(7).fill(0), cells: range(30).fill(0) },
  actions: [...RAISES, { name: 'fill', run: (s, step) => void s.cells.fill(step.choose(range(4))) }],
  invariants: [always('even', (s) => s.cells.every((cell) => cell === s.cells[0]))],
};

/** As above, but the branches write nothing, so the list of transitions is the first to fill. */
const MANY_LOOPS = {
  state: { flags: range(7).fill(0) },
  actions: [...RAISES, { name: 'stay', run: (_, step) => void step.choose(range(29)) }],
};

/** Few of the queue's values are probed, so the cache of probes stays small, and ids far apart share its entries. */
const RARE_PROBES = {
  state: { queue: [], isOpen: false, taken: -1 },
  actions: [
    {
      name: 'put',
      when: (s) => s.taken < 0,
      run: (s, step) => {
        const n = step.choose(OPTIONS);
        Object.assign(s, { queue: [n], isOpen: n % 8 === 0, taken: 0 });
      },
    },
    { name: 'take', when: (s) => s.isOpen, run: (s) => void Object.assign(s, { isOpen: false, taken: s.queue[0] }) },
    // Trees that answer nothing would be left to rest.
    { name: 'stay', run: () => {} },
  ],
  invariants: [always('takes the head', (s) => s.taken <= 0 || [...s.queue].includes(s.taken))],
};

/** An overrun mostly lands where it does no harm, so each array is followed by one that must stay blank. */
function guardArrays() {
  const { words } = Arena.prototype;
  const guards = [];
  const spy = vi.spyOn(Arena.prototype, 'words').mockImplementation(function (length) {
    const array = words.call(this, length);
    guards.push(words.call(this, 64));
    return array;
  });
  onTestFinished(() => spy.mockRestore());
  return guards;
}

describe('the kernel', () => {
  it.each([
    ['more actions than one gate takes', MANY_ACTIONS],
    ['more branches than can wait at once', MANY_CHOICES],
    ['more writes than its list holds', MANY_WRITES],
    ['more transitions than its list holds', MANY_LOOPS],
    ['more values than the cache of probes holds', RARE_PROBES],
  ])('agrees with the plain search, and overruns no array, on %s', async (_, spec) => {
    const [model, guards] = [defineModel(spec), guardArrays()];
    const graph = explore(defineModel({}, () => ({ ...spec, state: structuredClone(spec.state) })));
    for (const more of [{ denseWords: 0 }, { assist: 'eager' }, { assist: 'eager', blockWords: 64 }]) {
      const result = await check(model, { all: true, workers: 1, tuning: { ...TREES, ...more } });
      expect(disagreement(graph, result, true)).toBeUndefined();
    }
    expect(new Set(guards.flatMap((guard) => [...guard]))).toEqual(new Set([0]));
  });

  it('queues states whose ids take from one bit to seventeen', async () => {
    const model = defineModel({
      state: { n: 1 },
      actions: [0, 1].map((bit) => ({
        name: `append(${bit})`,
        when: (s) => s.n < 2 ** 16,
        run: (s) => {
          s.n = s.n * 2 + bit;
        },
      })),
      invariants: [200, 50_000, 100_000].map((n) => sometimes(`reaches ${n}`, (s) => s.n === n)),
    });
    const result = await check(model, { tuning: { audit: false, blockWords: 21 } });
    expect(result).toMatchObject({ verdict: 'pass', states: 2 ** 17 - 1, depth: 16, terminalStates: 2 ** 16 });
  });
});

describe('a check whose table has several segments', () => {
  const BITS = 17;
  // Each flip back leads to an earlier level, and so often into a segment that is closed.
  const CUBE = `const bits = Array.from({ length: ${BITS} }, () => 0);
    return defineModel({
      state: { bits },
      actions: bits.map((_, n) => ({ name: 'flip' + n, run: (s) => { s.bits[n] ^= 1; } })),
      invariants: [always('some bit is clear', (s) => s.bits.includes(0))],
    });`;

  it.each([1, 2])('counts each state once, on %i workers', async (workers) => {
    // Threads keep room for many times their batch, so the batches must be small beside a segment.
    const tuning = { segmentBits: 15, blockWords: 8 * BITS, smallestShare: 64 };
    const result = await check(await loaded(CUBE), { workers, all: true, tuning });
    expect(result.threads ?? 1).toBe(workers);
    expect(essenceOf(result)).toMatchObject({
      states: 2 ** BITS,
      transitions: BITS * 2 ** BITS,
      depth: BITS,
      violations: [['some bit is clear', BITS]],
    });
    expect(Object.values(result.coverage.actions)).toEqual(Array(BITS).fill(2 ** BITS));
  });
});
