// EVERYPATH_MODELS sets how many models are generated, and EVERYPATH_SEED the first seed.
import { always, check, defineModel, noDeadlock, sometimes } from 'everypath';
import { List } from 'immutable';
import { expect, it } from 'vitest';
import { replay, summarise } from '../oracle/graph.js';
import { key } from '../oracle/key.js';
import { explore } from '../oracle/search.js';
import { watcher } from '../support/engine.js';
import { ordersOf } from './modes.js';
import { Rng } from './rng.js';

const MODELS = Number(process.env.EVERYPATH_MODELS ?? 60);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const MOST_STATES = 60;

const range = (size) => Array.from({ length: size }, (_, index) => index);

/** Ways to keep a member's small number. Some change shape, and for one member before the others. */
const ENCODINGS = [
  { write: (value) => value, read: (item) => item },
  { write: (value) => ({ odd: value % 2, half: [value >> 1] }), read: (item) => item.odd + item.half[0] * 2 },
  { write: (value) => Array(value).fill('x'), read: (item) => item.length },
  { write: (value) => (value === 0 ? { idle: true } : value), read: (item) => (typeof item === 'number' ? item : 0) },
  { write: (value) => new Set(range(value)), read: (item) => item.size },
];

/** Members with a phase and a mark, a shared field, and at times servers of their own and an invariant's memory. */
function generate(seed, fuel) {
  const rng = new Rng(seed);
  const members = range(rng.pick([2, 2, 3, 3, 3, 4]));
  const servers = range(rng.percent(25) ? 2 : 1);
  const { write, read } = rng.pick(ENCODINGS);
  const phases = 2 + rng.below(2);
  const table = (rows, make) => range(rows).map(make);
  const [isList, isWatched, growsLate] = [rng.percent(20), rng.percent(25), rng.percent(20)];
  const markOf = (s, i) => (isList ? s.net.marks.get(i) : s.net.marks[i]);
  const actions = rng.several(1, 3, (number) => {
    const next = table(phases * 2, () => (rng.percent(70) ? rng.below(phases) : undefined));
    const effect = rng.pick(['none', 'shared', 'mark', 'other', 'server']);
    const nextOf = (s, i) => next[read(s.phases[i]) * 2 + (effect === 'mark' ? markOf(s, i) : s.shared)];
    return members.map((i) => ({
      name: `a${number}(${i})`,
      when: (s) => s.fuel !== 0 && nextOf(s, i) !== undefined,
      run: (s, step) => {
        if (s.fuel > 0) s.fuel--;
        s.phases[i] = write(nextOf(s, i));
        const marked = effect === 'other' ? step.choose(members.filter((j) => j !== i)) : i;
        if (effect === 'shared') s.shared ^= 1;
        if (effect === 'server') s.servers[step.choose(servers)] ^= 1;
        if (effect === 'mark' || effect === 'other') {
          if (isList) s.net.marks = s.net.marks.set(marked, markOf(s, marked) ^ 1);
          else s.net.marks[marked] ^= 1;
          if (growsLate) s.net.used = true;
          step.emit('marked', marked);
        }
      },
    }));
  });
  const count = (s, phase) => s.phases.filter((item) => read(item) === phase).length;
  const [crowd, rare] = [1 + rng.below(members.length), rng.below(phases)];
  const marked_cb = function (i) {
    if (this.state.seen[i] && this.model.shared === 0) this.fail();
    this.state.seen[i] = true;
  };
  const zeros = () => members.map(() => 0);
  return {
    states: rng.several(1, 2, () => ({
      phases: members.map(() => write(rng.percent(85) ? 0 : 1)),
      net: { marks: isList ? List(zeros()) : zeros() },
      servers: servers.map(() => 0),
      shared: 0,
      fuel,
    })),
    symmetry: [['phases', 'net.marks', ...(isWatched ? ['Watcher.state.seen'] : [])], ['servers']],
    actions,
    invariants: [
      always('few', (s) => count(s, 1) < crowd),
      always('apart', (s) => !members.some((i) => read(s.phases[i]) === rare && markOf(s, i) === 1)),
      sometimes('all', (s) => count(s, phases - 1) === members.length),
      noDeadlock((s) => s.shared === 0),
      isWatched ? watcher({ state: { seen: members.map(() => false) }, marked_cb }) : [],
    ],
  };
}

/** The least key among all the permuted copies of a world. */
function orbitOf({ state, memory }) {
  const rows = state.phases.map((phase, i) => key([phase, [...state.net.marks][i], memory[0]?.seen[i]]));
  const copies = ordersOf(range(rows.length)).flatMap((order) =>
    ordersOf(range(state.servers.length)).map(
      (other) => `${order.map((i) => rows[i])} ${other.map((i) => state.servers[i])}`,
    ),
  );
  return key([copies.sort()[0], state.shared, state.fuel, state.net.used]);
}

function smallModel(seed) {
  for (let fuel = -1; ; ) {
    const model = defineModel({ fuel }, (params) => generate(seed, params.fuel));
    const graph = explore(model, { maxStates: MOST_STATES });
    if (graph.complete) return { model, graph };
    fuel = graph.nodes.at(-1).depth - 1;
  }
}

const TUNINGS = [undefined, { fallback: 'always' }, { fallback: 'never', treeWords: 256 }];

it(`symmetry agrees with brute-force orbits on ${MODELS} models`, { timeout: 300_000 + MODELS * 400 }, async () => {
  let reduced = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + MODELS; seed++) {
    const { model, graph } = smallModel(seed);
    const orbits = new Map(graph.nodes.toReversed().map((node) => [orbitOf(node.world), node]));
    const firsts = [...orbits.values()];
    const { verdict, shortest, unmet } = summarise(graph);
    const result = await check(model, { all: true, symmetry: true, tuning: TUNINGS[seed % TUNINGS.length] });
    expect(result.error?.message, `seed ${seed}`).toBeUndefined();
    expect(result, `seed ${seed}`).toMatchObject({
      verdict,
      states: orbits.size,
      transitions: firsts.reduce((sum, { edges }) => sum + edges.length, 0),
      depth: Math.max(...firsts.map(({ depth }) => depth)),
      terminalStates: firsts.filter(({ edges }) => edges.length === 0).length,
    });
    const lengths = Object.fromEntries(result.violations.map(({ invariant, trace }) => [invariant, trace.length]));
    expect(lengths, `seed ${seed}`).toEqual({ ...shortest, ...Object.fromEntries(unmet.map((name) => [name, 0])) });
    for (const violation of result.violations.filter(({ pathless }) => !pathless)) {
      expect(
        replay(graph, violation)?.map(({ invariant }) => invariant),
        `seed ${seed}`,
      ).toContain(violation.invariant);
    }
    if (orbits.size < graph.nodes.length) reduced++;
  }
  expect(reduced).toBeGreaterThan(MODELS / 2);
});
