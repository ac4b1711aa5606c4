import { check, defineModel, value } from 'everypath';
import { expect, it } from 'vitest';

const SLOW = { timeout: 120_000 };
const range = (size) => Array.from({ length: size }, (_, index) => index);
const ordersOf = (items) =>
  items.length <= 1
    ? [items]
    : items.flatMap((first) => ordersOf(items.filter((item) => item !== first)).map((rest) => [first, ...rest]));

class Proc {
  link = null;
  n = 0;
}
class Backup extends Proc {}
class World {
  procs = [new Proc(), new Backup(), new Proc()];
}
const [IDLE, BUSY] = [{ mode: 'same' }, { mode: 'same' }];
const plain = (size, more = () => ({})) => ({ procs: range(size).map(() => ({ link: null, n: 0 })), ...more() });

/**
 * `step(s, me, other)` changes the state unless it gives false. `describe(s, at)` tells all about the state but the
 * members' own fields, given the position of each member.
 */
const CASES = {
  'a field that refers to a member': {
    make: () => plain(4, () => ({ owner: null })),
    step: (s, me) =>
      s.owner === me
        ? Object.assign(s, { owner: null })
        : !s.owner && me.n < 2 && ++me.n && Object.assign(s, { owner: me }),
    describe: (s, at) => at(s.owner),
  },
  'members that refer to each other in every way': {
    make: () => plain(4),
    step: (_, me, other) => !me.link && Object.assign(me, { link: other }),
  },
  'pairs of members': {
    make: () => plain(6),
    step: (_, me, other) =>
      me !== other && !me.link && !other.link && Object.assign(me, { link: Object.assign(other, { link: me }) }),
  },
  'a Set of members': {
    make: () => plain(4, () => ({ waiting: new Set() })),
    step: (s, me) => (s.waiting.has(me) ? s.waiting.delete(me) : me.n < 2 && ++me.n && s.waiting.add(me)),
    describe: (s, at) => [...s.waiting].map(at).sort(),
  },
  'a Set of members whose order is observed': {
    make: () => plain(3, () => ({ waiting: new Set() })),
    step: (s, me) =>
      s.waiting.has(me) ? [...s.waiting][0] === me && s.waiting.delete(me) : me.n < 2 && ++me.n && s.waiting.add(me),
    describe: (s, at) => [...s.waiting].map(at),
  },
  'a Map from member to member': {
    make: () => plain(3, () => ({ votes: new Map() })),
    step: (s, me, other) => !s.votes.has(me) && s.votes.set(me, other),
    describe: (s, at) => [...s.votes].map((pair) => pair.map(at)).sort(),
  },
  'a root on a cycle, and a second way to the array': {
    make: () => {
      const s = plain(3);
      for (const proc of s.procs) proc.world = s;
      return Object.assign(s, { peers: s.procs });
    },
    step: (s, me, other) => me.world.peers === s.procs && !me.link && Object.assign(me, { link: other }),
  },
  'instances of two classes': {
    make: () => new World(),
    step: (_, me, other) => !me.link && Object.assign(me, { link: other }),
    own: (me) => me instanceof Backup,
  },
  'keys whose order is observed': {
    make: () => ({ procs: range(3).map(() => ({ link: null, n: 0, seen: {} })) }),
    step: (_, me, other) => {
      const key = me === other ? 'self' : 'other';
      return !Object.keys(me.seen).includes(key) && Object.assign(me.seen, { [key]: 1 });
    },
    own: (me) => Object.keys(me.seen),
  },
  'constants, values and frozen arrays that look alike': {
    make: () => ({ procs: Object.freeze(range(3).map(() => ({ link: null, n: 0, mode: { mode: 'same' } }))) }),
    step: (_, me, other) => {
      if (me.mode === IDLE) return Object.assign(me, { mode: me === other ? BUSY : value({ mode: 'same' }) });
      return !Object.isFrozen(me.mode) && me.mode !== BUSY && Object.assign(me, { mode: IDLE });
    },
    own: (me) => [IDLE, BUSY, value({ mode: 'same' })].indexOf(me.mode),
  },
};

/** Runs each path on fresh objects, and names a state by the least description among all orders of its members. */
function countOrbits({ make, step, describe = () => 0, own = () => 0 }) {
  const size = make().procs.length;
  const orders = ordersOf(range(size));
  const seen = new Set();
  const paths = [[]];
  for (const path of paths) {
    const s = make();
    if (!path.every(([i, j]) => step(s, s.procs[i], s.procs[j]))) continue;
    const names = orders.map((order) => {
      const procs = order.map((index) => s.procs[index]);
      const at = (proc) => procs.indexOf(proc);
      return JSON.stringify([procs.map((proc) => [proc.n, at(proc.link), own(proc)]), describe(s, at)]);
    });
    if (seen.has(names.sort()[0])) continue;
    seen.add(names[0]);
    for (const i of range(size)) for (const j of range(size)) paths.push([...path, [i, j]]);
  }
  return seen.size;
}

const modelOf = ({ make, step }) => {
  const members = range(make().procs.length);
  const actions = members.map((i) => ({
    name: `step(${i})`,
    run: (s, { choose }) => {
      if (!step(s, s.procs[i], s.procs[choose(members)])) choose([]);
    },
  }));
  return defineModel({ state: make(), symmetry: [['procs']], actions });
};

it.each(Object.entries(CASES))('counts orbits exactly with %s', SLOW, async (_, each) => {
  const result = await check(modelOf(each), { symmetry: true });
  expect(result.error?.message).toBeUndefined();
  expect(result).toMatchObject({ states: countOrbits(each), symmetry: { promise: 'checked' } });
});

it('finds code that singles out a member by identity', SLOW, async () => {
  const step = (s, me) => (s.owner ? s.owner === s.procs[2] && me.n < 1 && ++me.n : Object.assign(s, { owner: me }));
  const { error } = await check(modelOf({ make: () => plain(3, () => ({ owner: null })), step }), { symmetry: true });
  expect(error.message).toContain('does not have the symmetry');
});

it('refuses one array in two lists', async () => {
  const procs = [0, 0];
  const model = defineModel({ state: { a: procs, b: procs }, symmetry: [['a'], ['b']], actions: [] });
  expect((await check(model, { symmetry: true })).error.message).toContain('lists b twice');
});

it('warns when there are too many ways to order members that look alike', SLOW, async () => {
  const state = plain(14);
  for (const [index, proc] of state.procs.entries()) proc.link = state.procs[index ^ 1];
  const model = defineModel({ state, symmetry: [['procs']], actions: [] });
  const result = await check(model, { symmetry: true, tuning: { symmetryWalks: 0 } });
  expect(result).toMatchObject({ states: 1, symmetry: { promise: 'sampled' } });
  expect(result.warnings).toContainEqual(expect.stringContaining('an orbit may count as several states'));
});
