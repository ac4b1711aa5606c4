// EVERYPATH_CLUSTER_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.

import { always, alwaysStep, check, defineModel, ValueSet } from 'everypath';
import seedrandom from 'seedrandom';
import { expect, it } from 'vitest';
import twoPhase from '../../../dist/models/classic/two-phase.js';
import { Levels } from '../../../dist/src/scale/cluster/checker/levels.js';
import { digestOf } from '../../../dist/src/scale/identity.js';
import { build } from '../../differential/blueprint.js';
import { disagreement } from '../../differential/compare.js';
import { generate } from '../../differential/generate.js';
import { generateObjects } from '../../differential/objects/generate.js';
import { checkInProcess } from './in-process.js';

const MODELS = Number(process.env.EVERYPATH_CLUSTER_MODELS ?? 8);
const POPULATIONS = [generate, generateObjects, (seed) => generate(seed, { wide: true, maxStates: 400 })];
const PARTITIONS = [1, 2, 3, 7];
const FEWEST_STATES = 15;

function drawFrom(seed) {
  const random = seedrandom(String(seed));
  return (below) => Math.floor(random() * below);
}

const countsOf = ({ verdict, states, transitions, depth, terminalStates, cutStates, coverage }) => ({
  ...{ verdict, states, transitions, depth, terminalStates, cutStates, coverage },
});

it(`gives the plain search's results on ${MODELS} generated models, though attempts are lost`, {
  timeout: 60_000 + MODELS * 2000,
}, async () => {
  for (let seed = Number(process.env.EVERYPATH_SEED ?? 0), done = 0; done < MODELS; seed++) {
    const { blueprint, graph } = POPULATIONS[done % POPULATIONS.length](seed);
    if (graph.nodes.length < FEWEST_STATES) continue;
    const options = { partitions: PARTITIONS[done % PARTITIONS.length], all: ++done % 5 > 0 };
    const result = await checkInProcess(() => build(blueprint), options, drawFrom(seed));
    expect(disagreement(graph, result, options.all), `seed ${seed}`).toBeUndefined();
  }
});

/** Its set gets stripes on each thread at another time, and its list soon outgrows its first shape. */
const shifting = () =>
  defineModel({
    state: { seen: new ValueSet(), list: [0], flags: [false, false] },
    actions: [
      { name: 'see', run: (s, step) => void s.seen.add(step.choose([...Array(10).keys()])) },
      { name: 'grow', when: (s) => s.seen.size > 4 && s.list.length < 2, run: (s) => void s.list.push(1) },
      [0, 1].map((at) => ({ name: `flip ${at}`, run: (s) => void s.flags.fill(!s.flags[at], at, at + 1) })),
    ],
    invariants: [always('not all', (s) => s.seen.size < 10 || s.list.length < 2 || !s.flags[1])],
  });

it.each([
  ['slots that share columns', () => twoPhase, { params: { managers: 6 } }],
  ['a symmetry', () => twoPhase, { params: { managers: 5 }, symmetry: true }],
  ['splits that differ between threads', shifting, { all: true }],
])('counts as one machine does, with %s', async (name, model, options) => {
  const alone = await check(model(), options);
  const result = await checkInProcess(model, { ...options, partitions: 2 }, drawFrom(name));
  const { coverage, ...counts } = countsOf(alone);
  expect(countsOf(result)).toMatchObject(options.symmetry ? counts : { ...counts, coverage });
  expect(result.violations.map(({ trace }) => trace.length)).toEqual(alone.violations.map(({ trace }) => trace.length));
});

/** Its 16 states lie at depths 0 to 6, and each can go back to the first. */
const grid = (extras) => () =>
  defineModel({
    state: { x: 0, y: 0 },
    actions: [
      ['x', 'y'].map((axis) => ({ name: axis, when: (s) => s[axis] < 3, run: (s) => void s[axis]++ })),
      { name: 'reset', run: (s) => void Object.assign(s, { x: 0, y: 0 }) },
    ],
    ...extras,
  });

it.each([
  ['a clean model', {}],
  ['a constraint', { constraint: (s) => s.x < 3 }],
  ['a bad state', { invariants: [always('near', (s) => s.x + s.y < 4)] }],
  ['a bad step', { invariants: [alwaysStep('no long way back', (before, after) => before.x - after.x < 3)] }],
])('stops at each depth as one machine does, with %s', async (name, extras) => {
  for (const maxDepth of [0, 3, 4, 5, 6]) {
    const results = [
      await checkInProcess(grid(extras), { maxDepth, partitions: 2 }, drawFrom(name)),
      await check(grid(extras)(), { maxDepth }),
    ];
    const [ours, theirs] = results.map(({ verdict, states, depth, incomplete, violations }) =>
      verdict === 'violation' ? violations[0].trace.length : { verdict, states, depth, reason: incomplete?.reason },
    );
    expect(ours, `depth ${maxDepth}`).toEqual(theirs);
  }
});

it('counts exactly as many states as the limit allows, and judges them', async () => {
  const run = (maxStates, extras = {}) =>
    checkInProcess(grid(extras), { maxStates, partitions: 3 }, drawFrom(maxStates));
  for (const states of [1, 5, 6, 15])
    expect(await run(states)).toMatchObject({ verdict: 'incomplete', states, incomplete: { reason: 'max-states' } });
  expect(countsOf(await run(16))).toEqual(countsOf(await check(grid({})())));
  const invariants = [always('near', (s) => s.x + s.y < 3)];
  expect(await run(6, { invariants })).toMatchObject({ verdict: 'incomplete' });
  expect(await run(7, { invariants })).toMatchObject({ states: 7, violations: [{ trace: [{}, {}, {}] }] });
});

it('refuses a report that rests on an attempt which does not count', () => {
  const advance = (change) => {
    const levels = new Levels(2);
    levels.noteSent('seed', [1, 1]);
    const done = levels.tasksOf(0).map((task) => {
      const findings = { counts: { states: 1 } };
      return [task, { attempt: `of ${task.partition}`, task: digestOf(task), sent: [0, 1], findings }];
    });
    Object.assign(done[0][1], change);
    levels.advance(done);
    return levels.tasksOf(1);
  };
  expect(advance({ reliesOn: 'of 1' })).toMatchObject([
    { partition: 1, senders: ['of 0', 'of 1'], incoming: 2, earlier: 1 },
  ]);
  expect(() => advance({ reliesOn: 'one that a replica missed' })).toThrow('Redis lost part of the search');
  expect(() => advance({ task: 'with other senders' })).toThrow('Redis lost part of the search');
});
