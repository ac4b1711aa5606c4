// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { check } from 'everypath';
import { describe, expect, it } from 'vitest';
import { summarise } from '../oracle/graph.js';
import { build, graphOf, render } from './blueprint.js';
import { disagreement } from './compare.js';
import { design, generate } from './generate.js';
import { BREADTH_FIRST, failureOf } from './modes.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 200);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const PATIENCE = { timeout: 300_000 + MODELS * 200 };

const POPULATIONS = [
  { name: 'nested state', share: 0.88, options: { maxStates: 60 }, large: 20 },
  { name: 'scalar state', share: 0.1, options: { flat: true, fields: 5, maxStates: 60 }, large: 20 },
  { name: 'a field of hundreds of values', share: 0.02, options: { wide: true, maxStates: 600 }, large: 200 },
];

const { trees, defaults, ...others } = BREADTH_FIRST;
const OTHERS = Object.entries(others);

/** Every model meets the trees alone and the defaults; the other tunings take turns. */
const modesFor = (seed) => [['trees', trees], OTHERS[seed % OTHERS.length], ['defaults', defaults]];

describe.each(POPULATIONS)('generated models with $name', ({ share, options, large }) => {
  const count = Math.ceil(MODELS * share);

  it(`agree with the plain search, ${count} times`, PATIENCE, async () => {
    const population = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + count; seed++) {
      const program = generate(seed, options);
      population.push(summarise(program.graph));
      for (const [name, mode] of modesFor(seed)) {
        const failure = await failureOf(mode, program, seed);
        if (failure) expect.fail(`seed ${seed}, ${name}\n${failure}`);
      }
    }

    // Agreement on trivial models would prove nothing.
    const shareOf = (test) => population.filter(test).length / count;
    expect(shareOf(({ verdict }) => verdict === 'pass')).toBeGreaterThan(0.2);
    expect(shareOf(({ verdict }) => verdict === 'violation')).toBeGreaterThan(0.2);
    expect(shareOf(({ states }) => states >= large)).toBeGreaterThan(0.2);
    if (count < 150) return;
    expect(shareOf(({ shortest }) => Object.values(shortest).some((length) => length >= 2))).toBeGreaterThan(0.05);
    expect(shareOf(({ terminalStates }) => terminalStates > 0)).toBeGreaterThan(0.1);
    expect(shareOf(({ coverage }) => Object.keys(coverage.labels).length > 0)).toBeGreaterThan(0.1);
    expect(shareOf(({ coverage }) => Object.keys(coverage.testPoints).length > 0)).toBeGreaterThan(0.2);
  });
});

describe('the generator', () => {
  it('gives the same model for the same seed', () => {
    expect(design(7)).toEqual(design(7));
    expect(design(7)).not.toEqual(design(8));
  });

  it('uses every ordinary way to change a value', () => {
    const text = Array.from({ length: 1500 }, (_, seed) => render(design(seed))).join();
    const ways = `.push( .pop( .shift( .unshift( .splice( .sort( .reverse( .fill( .copyWithin( .with( .map( .filter( ...
      .add( .delete( .clear( .set( .forEach( .withMutations( delete ??= Object.assign( Object.keys( Object.entries(
      I.List( I.Stack( I.Map( I.Set( I.OrderedMap( I.OrderedSet( I.Record( BigInt( step.choose([]) states:`;
    expect(ways.split(/\s+/).filter((way) => !text.includes(way))).toEqual([]);
  });
});

describe('the comparison', () => {
  const tamperings = {
    verdict: (result) => Object.assign(result, { verdict: 'pass' }),
    states: (result) => result.states++,
    transitions: (result) => result.transitions--,
    'coverage of actions': (result) => result.coverage.actions.add++,
    violated: (result) => result.violations.pop(),
    'trace length of small': (result) => result.violations[0].trace.push({ action: 'add', choices: [1] }),
    'replay of small': (result) => result.violations[0].trace[0].choices.fill(1),
  };
  const run = ['s.n = Math.min(4, s.n + step.choose([1, 2]));'];
  const blueprint = {
    declarations: [],
    states: [['n: 0']],
    actions: [{ name: 'add', process: 'adder', when: [], run }],
    properties: ["always('small', (s) => s.n < 4)"],
    classes: [],
  };

  it.each(Object.entries(tamperings))('notices a wrong %s', async (what, tamper) => {
    const graph = graphOf(blueprint);
    const result = await check(build(blueprint), { all: true });
    expect(disagreement(graph, result, true)).toBeUndefined();
    tamper(result);
    expect(disagreement(graph, result, true)).toContain(`${what}:`);
  });
});
