import { always, check } from 'everypath';
import { fromXState } from 'everypath/xstate';
import seedrandom from 'seedrandom';
import { expect, test, vi } from 'vitest';
import { createActor } from 'xstate';
import { EVENTS, generateMachine, OUTCOMES } from './generate.js';
import { describeSnapshot, RealSystem } from './real.js';
import { unwatched } from './support.js';

const SEEDS = Number(process.env.EVERYPATH_MACHINES ?? 14);
const MAX_STATES = 250;

async function walkAtRandom(real, machine, random, visit) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  real.start(machine, false);
  for (let step = 0; step < 25; step++) {
    visit(describeSnapshot(real.actor.getSnapshot()));
    real.now += pick([0, 5, 45]);
    await pick([
      ...EVENTS.map((event) => () => real.actor.send(event)),
      ...real.due.map((timer) => () => real.fire(timer)),
      ...[...real.promises].map((promise) => () => real.settle(promise, pick(OUTCOMES.work))),
    ])();
  }
}

test('generated machines agree with real actors', { timeout: 600_000 }, async () => {
  // XState warns of each event that reaches a stopped actor.
  vi.spyOn(console, 'warn').mockImplementation(() => {});
  const replayed = { deliver: 0, timer: 0, settle: 0 };
  let searched = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const real = new RealSystem();
    const machine = generateMachine(seed, real.work);
    const search = (invariants, flags = {}) =>
      check(fromXState(machine, { events: EVENTS, outcomes: OUTCOMES, invariants }), {
        maxStates: MAX_STATES,
        all: true,
        ...flags,
      });
    const found = new Set();
    const result = await search([
      always(
        'seen',
        unwatched((s) => found.add(describeSnapshot(s)).size > 0),
      ),
    ]);
    if (result.error?.message.startsWith('building')) {
      expect(createActor(machine).getSnapshot().status, result.error.message).toBe('error');
      continue;
    }
    expect(result.error, `seed ${seed}`).toBeUndefined();
    if (result.verdict !== 'pass') continue;
    searched++;

    const random = seedrandom(`walks ${seed}`);
    for (let walk = 0; walk < 15; walk++) {
      await walkAtRandom(real, machine, random, (state) =>
        expect(found.has(state), `seed ${seed}: ${state}`).toBe(true),
      );
    }

    // The deepest states, sought without the cache.
    const goals = [...found].slice(-6).map((goal) => always(goal, (s) => describeSnapshot(s) !== goal));
    const uncached = await search(goals, { tuning: { fallback: 'always' } });
    expect([uncached.states, uncached.transitions], `seed ${seed}`).toEqual([result.states, result.transitions]);
    expect(uncached.violations).toHaveLength(goals.length);
    for (const { invariant, trace } of uncached.violations) {
      real.start(machine, true);
      const perform = async () => {
        for (const step of trace) await real.perform(step);
      };
      expect(await perform().catch(String), `seed ${seed}: ${JSON.stringify(trace)}`).toBeUndefined();
      expect(describeSnapshot(real.actor.getSnapshot()), `seed ${seed}`).toBe(invariant);
      for (const word of Object.keys(replayed)) if (JSON.stringify(trace).includes(`"${word}`)) replayed[word]++;
    }
  }
  expect(searched).toBeGreaterThan(SEEDS * 0.7);
  for (const [word, count] of Object.entries(replayed)) expect(count, word).toBeGreaterThan(2);
});
