// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { alwaysEventually, check, defineModel, eventually, leadsTo, replay, simulate } from 'everypath';
import { expect, it } from 'vitest';
import { isCounterexample, violatedLiveness } from '../oracle/liveness.js';
import { explore } from '../oracle/search.js';
import { Rng } from './rng.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 200);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);

/** Ways to keep a node of a graph in the state. The later ones change shape during the search. */
const ENCODINGS = [
  { write: (at) => at, read: (value) => value },
  { write: (at) => [at % 3, { third: Math.floor(at / 3) }], read: (value) => value[0] + value[1].third * 3 },
  { write: (at) => Array(at + 1).fill(0), read: (value) => value.length - 1 },
];
const TUNINGS = [undefined, { fallback: 'always' }, { fallback: 'never', treeWords: 64 }];

/** A random graph with labelled edges, which has every tangle of loops that a program could. */
function generate(seed) {
  const rng = new Rng(seed);
  const size = 1 + rng.below(12);
  const { write, read } = rng.pick(ENCODINGS);
  const where = (chance) => {
    const truths = Array.from({ length: size }, () => rng.percent(chance));
    return (s) => truths[read(s.at)];
  };
  const kind = () => rng.pick(['weak', 'strong', 'strong']);
  const actions = rng.several(1, 5, (index) => {
    const targets = Array.from({ length: size }, () => rng.several(rng.percent(90) ? 1 : 0, 2, () => rng.below(size)));
    const branches = rng.percent(30) ? 2 : 1;
    return {
      name: `a${index}`,
      process: rng.percent(40) ? `p${rng.below(2)}` : undefined,
      fair: rng.percent(60) ? kind() : undefined,
      when: where(rng.pick([25, 60, 100])),
      run: (s, step) => {
        s.at = write(step.choose(targets[read(s.at)].slice(0, branches)));
      },
    };
  });
  const goal = () => where(rng.pick([15, 30, 50]));
  return {
    states: rng.several(1, 2, () => ({ at: write(rng.below(size)) })),
    actions,
    stutter: rng.percent(30),
    fairness: rng.several(0, 1, () => ({ actions: rng.several(1, 3, () => rng.pick(actions).name), kind: kind() })),
    invariants: [eventually('once', goal()), alwaysEventually('often', goal()), leadsTo('answer', where(30), goal())],
  };
}

const namesOf = (result) => result.error?.message ?? result.violations.map(({ invariant }) => invariant);

it(`liveness agrees with its definition on ${MODELS} models`, { timeout: 300_000 + MODELS * 200 }, async () => {
  const seen = { held: 0, failed: 0, neededFairness: 0, neededStrong: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + MODELS; seed++) {
    const spec = generate(seed);
    const model = defineModel(spec);
    const graph = explore(defineModel({}, () => ({ ...spec, states: structuredClone(spec.states) })));
    const expected = violatedLiveness(spec, graph);
    const result = await check(model, { all: true, tuning: TUNINGS[seed % TUNINGS.length] });
    expect(namesOf(result), `seed ${seed}`).toEqual(expected);
    expect([result.verdict, result.states], `seed ${seed}`).toEqual([
      expected.length > 0 ? 'violation' : 'pass',
      graph.nodes.length,
    ]);
    for (const violation of result.violations)
      expect(isCounterexample(spec, graph, violation), `seed ${seed}`).toBe(true);
    if (expected.length > 0)
      expect((await replay(model, result.violations.at(-1))).reproduced, `seed ${seed}`).toBe(true);

    // A cut search or a walk may miss a loop, but may not invent one, nor pass.
    const cut = await check(model, { all: true, ...(seed % 2 ? { maxStates: 4 } : { maxDepth: 1 }) });
    const walked = await simulate(model, { seed, walks: 3, maxDepth: 10, all: true });
    expect(walked.error, `seed ${seed}`).toBeUndefined();
    for (const violation of [...cut.violations, ...walked.violations])
      expect(isCounterexample(spec, graph, violation), `seed ${seed}`).toBe(true);
    if (cut.verdict !== 'incomplete') expect(cut.verdict, `seed ${seed}`).toBe(result.verdict);

    const failsWith = (fair) =>
      violatedLiveness(
        {
          ...spec,
          actions: spec.actions.map((action) => ({ ...action, fair: action.fair && fair })),
          fairness: fair ? spec.fairness.map((group) => ({ ...group, kind: fair })) : [],
        },
        graph,
      ).length;
    seen.held += 3 - expected.length;
    seen.failed += expected.length;
    seen.neededFairness += failsWith(undefined) - expected.length;
    seen.neededStrong += failsWith('weak') - expected.length;
  }
  for (const [what, count] of Object.entries(seen)) expect(count, what).toBeGreaterThan(MODELS / 50);
});
