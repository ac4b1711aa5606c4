// Every feature of the breadth-first search, with threads, limits and checkpoints. EVERYPATH_SCALE multiplies the
// number of models, and EVERYPATH_SEED sets the first seed.
import { describe, expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { render } from '../differential/blueprint.js';
import { boundsOf, differences, differing, differingSets, unrealTraces, wrongCounts } from '../differential/compare.js';
import { liveness, symmetry } from '../differential/modes.js';
import { generateObjects } from '../differential/objects/generate.js';
import { Rng } from '../differential/rng.js';
import { type Exploration, summarise } from '../oracle/graph.js';
import { checkInTurns, EAGER, essenceOf, everypath, loaded } from './support.js';

const SCALE = Number(process.env.EVERYPATH_SCALE ?? 1);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);

/** What is reached if the second enabled action of each state is never taken. */
function withoutSecond(graph: Exploration): Exploration {
  const nodes = [];
  const places = new Map<number, number>();
  const reach = (depth) => (edge) => {
    if (!places.has(edge.to)) places.set(edge.to, nodes.push({ ...graph.nodes[edge.to], depth }) - 1);
    return { ...edge, to: places.get(edge.to) };
  };
  const starts = graph.starts.map(reach(0));
  for (const node of nodes) {
    const [, second] = new Set(node.edges.map(({ action }) => action));
    node.edges = node.edges.filter(({ action }) => action !== second).map(reach(node.depth + 1));
  }
  return { ...graph, nodes, starts };
}

const withPaths = ({ violations }) => violations.filter(({ pathless }) => !pathless);
const namesOf = (violations) => violations.map(({ invariant }) => invariant);

async function* strategy({ graph }, _, run) {
  const result = await run({ all: true, strategy: 'notSecond' });
  const kept = withoutSecond(graph);
  const isWhole = summarise(kept).transitions === summarise(graph).transitions;
  yield* differing('reason', result.error?.message ?? result.incomplete?.reason, isWhole ? undefined : 'strategy');
  yield* wrongCounts(boundsOf(kept), result);
  yield* differingSets('violated', namesOf(withPaths(result)), Object.keys(summarise(kept).shortest));
  yield* unrealTraces(graph, result);
}

async function* floors({ graph }, _, run) {
  const { violations, ...result } = await run({ all: true });
  const missed = violations.filter(({ invariant }) => invariant.includes('floor'));
  // The floor asks for two steps of the first action.
  const [steps] = Object.values(result.coverage.actions);
  yield* differing('missed floors', missed.length, steps < 2 ? 1 : 0);
  const rest = violations.filter((violation) => !missed.includes(violation));
  yield* differences(graph, { ...result, violations: rest, verdict: rest.length > 0 ? 'violation' : 'pass' }, true);
}

/** Which state stands for an orbit is open, so this strategy must treat all members alike: it keeps everything. */
const symmetryAndStrategy = (program, seed, run) =>
  symmetry(program, seed, (options) => run({ ...options, strategy: 'all' }));

const FEATURES = [
  { name: 'symmetry', mode: symmetry, design: { symmetric: true } },
  { name: 'liveness', mode: liveness, design: { liveness: true } },
  { name: 'a strategy', mode: strategy },
  { name: 'symmetry and a strategy', mode: symmetryAndStrategy, design: { symmetric: true } },
  { name: 'coverage floors', mode: floors, more: 'floors: [{ action: spec.actions.flat(9)[0].name, min: 2 }]' },
];

async function* programs(count: number, firstSeed: number, { design, more = '' }) {
  for (let seed = FIRST_SEED + firstSeed, left = count * SCALE; left > 0; seed++) {
    const program = generateObjects(seed, { maxStates: 60, ...design });
    if (boundsOf(program.graph).least.states < 12) continue;
    left--;
    const model = await loaded(`const spec = (() => {\n${render(program.blueprint)}\n})().build({});
      const strategies = { all: (_, names) => names, notSecond: (_, names) => names.toSpliced(1, 1) };
      return defineModel({ ...spec, strategies, ${more} });`);
    yield { seed, program, model, rng: new Rng(seed) };
  }
}

async function expectAgreement({ mode }, { seed, program }, run) {
  const found = (await mode(program, seed, run).next()).value;
  expect(found, `seed ${seed}\n${render(program.blueprint)}`).toBeUndefined();
}

describe.each(FEATURES)('$name gives the results of the plain search', { timeout: 300_000 * SCALE }, (feature) => {
  it('on one worker and on two, at once and after a stop at each limit', async () => {
    for await (const each of programs(3, 0, feature)) {
      const { model, rng } = each;
      const run = (options) => checkInTurns(model, { workers: 1 + rng.below(2), ...options }, rng);
      await expectAgreement(feature, each, (options) => run({ ...options, workers: 2, maxStates: 1000 }));
      for (const limit of [{ maxStates: 1 + rng.below(6) }, { maxDepth: rng.below(3) }, { maxTime: 0.004 }]) {
        await expectAgreement(feature, each, async (options) => {
          const { path } = folder();
          const stopped = await run({ ...options, ...limit, checkpoint: path });
          if (stopped.incomplete?.reason === 'max-states') expect(stopped.states).toBe(limit.maxStates);
          return run({ ...options, resume: path });
        });
      }
    }
  });

  it('on two threads, which save and resume', async () => {
    for await (const each of programs(1, 100_000, feature)) {
      await expectAgreement(feature, each, async (given) => {
        const [options, { path }] = [{ ...given, workers: 2, tuning: EAGER }, folder()];
        const stopped = await everypath.check(each.model, { ...options, maxDepth: 1, checkpoint: path });
        const result = await everypath.check(each.model, { ...options, resume: path });
        expect([stopped.threads, result.threads]).toEqual([2, 2]);
        return result;
      });
    }
  });
});

describe('a checkpoint', () => {
  const LAMPS = `return defineModel({
    state: { lamps: [0, 0, 0] },
    actions: [0, 1, 2].map((i) => ({ name: 'turn' + i, run: (s) => void (s.lamps[i] = (s.lamps[i] + 1) % 3) })),
    symmetry: [['lamps']],
    strategies: { first: (_, [name]) => [name] },
  });`;

  it.each([
    [{ symmetry: true }, {}, 'with --symmetry and without a strategy'],
    [{}, { symmetry: true }, 'without --symmetry and without a strategy'],
    [{ strategy: 'first' }, {}, 'without --symmetry and with the strategy "first"'],
  ])('of a search with %j is refused to one with %j', async (before, after, words) => {
    const [model, { path }] = [await loaded(LAMPS), folder()];
    await everypath.check(model, { ...before, checkpoint: path, maxDepth: 1 });
    expect((await everypath.check(model, { ...after, resume: path })).error.message).toContain(
      `is for a search ${words}`,
    );
    const resumed = await everypath.check(model, { ...before, resume: path });
    expect(essenceOf(resumed)).toEqual(essenceOf(await everypath.check(model, before)));
  });
});
