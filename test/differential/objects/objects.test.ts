// EVERYPATH_MODELS sets how many programs are generated, and EVERYPATH_SEED the first seed. Each program is searched in
// EVERYPATH_MODES of the modes, which take turns.
import { check } from 'everypath';
import { describe, expect, it } from 'vitest';
import { summarise } from '../../oracle/graph.js';
import { key } from '../../oracle/key.js';
import { violatedLiveness } from '../../oracle/liveness.js';
import { ChangedConstant } from '../../oracle/search.js';
import { type Blueprint, build, graphOf, type Program, render } from '../blueprint.js';
import { boundsOf } from '../compare.js';
import { BREADTH_FIRST, failureOf, firstDisagreement, liveness, MODES, orbitsOf, symmetry } from '../modes.js';
import { designObjects, generateObjects } from './generate.js';
import { HOLDERS } from './grammar.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 300);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const MODES_EACH = Number(process.env.EVERYPATH_MODES ?? 2);
const PATIENCE = { timeout: 300_000 + MODELS * 500 };
/** How many programs of a population are looked at to see that it is not trivial. */
const SAMPLE = 1000;

const seedsFor = (share: number) => Array.from({ length: Math.ceil(MODELS * share) }, (_, index) => FIRST_SEED + index);

/** Compares each program in its modes, and gives the share of programs for which each of the `facts` is so. */
async function compare(seeds: number[], options, modesFor, facts: (program: Program) => Record<string, unknown>) {
  const shares: Record<string, number> = {};
  for (const [index, seed] of seeds.entries()) {
    const program = generateObjects(seed, options);
    for (const [name, mode] of modesFor(seed)) {
      const failure = await failureOf(mode, program, seed);
      if (failure) expect.fail(`seed ${seed}, ${name}\n${failure}`);
    }
    for (const [fact, isSo] of Object.entries(index < SAMPLE ? facts(program) : {})) {
      shares[fact] = (shares[fact] ?? 0) + (isSo ? 1 / Math.min(seeds.length, SAMPLE) : 0);
    }
  }
  return shares;
}

const rarerThan = (least: number, shares) => Object.entries(shares).filter(([, share]) => share < least);

/** In a key, `@` and a number is an object that was met before, and `@` and a name is a constant. */
const someState = ({ graph }: Program, pattern: RegExp, part = (world) => world.state) =>
  graph.nodes.some(({ world, constants }) => pattern.test(key(part(world), constants)));

/** Whether two states that differ only in order go on to different things, so that merging them would be wrong. */
function dependsOnOrder({ graph }: Program): boolean {
  const { least, most } = boundsOf(graph);
  const seen = ({ coverage, shortest }) => JSON.stringify([Object.keys(coverage.labels).sort(), shortest]);
  return seen(least) !== seen(most);
}

describe('generated programs about objects do what JavaScript does', PATIENCE, () => {
  it('in every mode', async () => {
    const modes = Object.entries(MODES);
    const modesFor = (seed) => modes.filter((_, at) => (at + seed * MODES_EACH) % modes.length < MODES_EACH);
    const shares = await compare(seedsFor(0.75), {}, modesFor, (program) => {
      const { least, most } = boundsOf(program.graph);
      const size = program.graph.nodes.length;
      return {
        passes: most.verdict === 'pass',
        fails: most.verdict === 'violation',
        isLarge: size >= 20,
        shares: someState(program, /@\d/),
        holdsConstants: someState(program, /@[A-Za-z]/),
        holdsInstances: someState(program, /\.prototype/),
        invariantHoldsItems: someState(program, /1"n,/, (world) => world.memory),
        mustMerge: most.states < size,
        mayMerge: least.states < most.states,
        mustNotMerge: dependsOnOrder(program),
      };
    });
    const { mustNotMerge, mustMerge, invariantHoldsItems, ...usual } = shares;
    expect(rarerThan(0.1, usual)).toEqual([]);
    expect(rarerThan(0.02, { mustNotMerge, mustMerge, invariantHoldsItems })).toEqual([]);
  });

  it('with symmetry', async () => {
    const modesFor = () => [['symmetry', symmetry]];
    const shares = await compare(seedsFor(0.12), { symmetric: true }, modesFor, (program) => ({
      isReduced: orbitsOf(program.graph, key).nodes.length < program.graph.nodes.length,
      membersShare: someState(program, /@\d/, (world) => world.state.own),
      fails: summarise(program.graph).verdict === 'violation',
    }));
    expect(rarerThan(0.1, shares)).toEqual([]);
  });

  it('with liveness', async () => {
    const modesFor = () => [['liveness', liveness]];
    const shares = await compare(seedsFor(0.13), { liveness: true }, modesFor, (program) => {
      const violated = violatedLiveness(build(program.blueprint).build({}), program.graph);
      const loops = program.graph.nodes.some(({ edges }, at) => edges.some(({ to }) => to < at));
      return { holds: violated.length < 3, fails: violated.length > 0, loops, shares: someState(program, /@\d/) };
    });
    expect(rarerThan(0.1, shares)).toEqual([]);
  });

  it('or give an error, exactly when they change a constant', async () => {
    let cheats = 0;
    for (const seed of seedsFor(0.1).slice(0, SAMPLE)) {
      const blueprint = designObjects(seed, { cheat: true });
      let isLegal = true;
      try {
        if (!graphOf(blueprint, 60).complete) continue;
      } catch (error) {
        if (!(error instanceof ChangedConstant)) throw error;
        isLegal = false;
        cheats++;
      }
      const { error } = await check(build(blueprint), { all: true, workers: 1 });
      expect(error === undefined, `seed ${seed}: ${error?.message}\n${render(blueprint)}`).toBe(isLegal);
    }
    expect(cheats).toBeGreaterThan(0);
  });
});

describe('the generator of programs about objects', () => {
  it('gives the same program for the same seed', () => {
    expect(designObjects(7)).toEqual(designObjects(7));
    expect(designObjects(7)).not.toEqual(designObjects(8));
  });

  it('uses every kind of holder, and every ordinary thing that is done with an object', () => {
    const text = Array.from({ length: 600 }, (_, seed) => render(designObjects(seed))).join();
    const holders = Object.values(HOLDERS).map(({ MAKE }) => MAKE[0].replace(/NEW.*/, ''));
    const ways = `.includes(x) .indexOf(x) .has(x) .sort( .splice( .fill( [, ... delete Object.freeze( structuredClone(
      .bump .twice .rotate .touch .root Idle handler Red -0 Fault value( step.choose([s 'met' this.state states: start(`;
    expect([...holders, ...ways.split(/\s+/)].filter((way) => !text.includes(way))).toEqual([]);
  });
});

describe('the comparison', () => {
  /** Gives the engine a program in which `wrong` stands for `right`, as if it ran that part in the wrong way. */
  const mistaking = (blueprint: Blueprint, right: string, wrong: string): Program => ({
    blueprint: JSON.parse(JSON.stringify(blueprint).replaceAll(right, wrong)),
    graph: graphOf(blueprint),
  });
  const once = (name: string, statement: string) => ({
    name,
    process: name,
    when: [`!s.done.${name}`],
    run: [`s.done.${name} = true;`, statement],
  });
  const blueprint: Blueprint = {
    declarations: ['const Idle = { n: 0 };'],
    states: [['done: { put: false, add: false, look: false }', 'item: { n: 0 }', "map: new Map([['c', 0]])"]],
    actions: [
      once('put', "s.map.set('a', s.item);"),
      once('add', "s.map.set('b', Idle);"),
      once('look', "step.emit('saw', [...s.map].map(([k, e]) => k + (e === s.item) + (e === Idle)).join());"),
    ],
    properties: ["always('some work is left', (s) => s.map.size < 3)"],
    classes: [{ name: 'Witness', state: '0', callbacks: [{ header: 'saw_cb(label)', body: ['this.cover(label);'] }] }],
  };
  const exhaustive = {
    ...BREADTH_FIRST,
    defaults: undefined,
    cached: MODES['cached DPOR'],
    other: MODES['stateless DPOR'],
  };

  it.each([
    ['a store that copies', "'a', s.item", "'a', { ...s.item }"],
    ['a constant that is copied', "'b', Idle", "'b', { ...Idle }"],
    ['an order that is lost', "s.map.set('a', s.item);", "s.map = new Map([...s.map.set('a', s.item)].sort());"],
  ])('notices %s', async (_, right, wrong) => {
    for (const mode of Object.values(exhaustive).filter(Boolean)) {
      expect(await firstDisagreement(mode, mistaking(blueprint, right, right), 0)).toBeUndefined();
      expect(await firstDisagreement(mode, mistaking(blueprint, right, wrong), 0)).toMatch(/^coverage of labels/);
    }
  });

  it.each(['conform', 'replay', 'simulation'])('notices a store that copies in %s', async (name) => {
    const program = mistaking(blueprint, "'a', s.item", "'a', { ...s.item }");
    expect(await firstDisagreement(MODES[name], program, 0)).toMatch(/^(divergence|departure|invented labels)/);
  });

  it('notices states that are kept apart by an order that no code sees', async () => {
    const blind = { ...blueprint, actions: blueprint.actions.slice(0, 2) };
    const program = mistaking(blind, 's.map.size < 3', "[...s.map.keys()].join('').length < 3");
    expect(await firstDisagreement(MODES.trees, program, 0)).toBe('states: 5, not 4');
  });

  it('shrinks a failing program, and prints it', async () => {
    async function* failsOnConstants({ graph }: Program) {
      if (graph.nodes.some(({ world, constants }) => world.state.map.get('b') === constants.Idle)) yield 'wrong: so';
    }
    const failure = await failureOf(failsOnConstants, { blueprint, graph: graphOf(blueprint) }, 0);
    expect(failure).toMatch(/^wrong: so\n.*return defineModel/s);
    expect(failure).not.toMatch(/put|look|Witness|always/);
  });
});
