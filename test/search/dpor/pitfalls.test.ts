// The known ways for a reduction to lose a violation. Each model must fail under every search, and must pass once the
// safeguard that it is here for is taken out.
import { always } from 'everypath';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Path } from '../../../dist/src/search/depth-first/path.js';
import { Dependencies } from '../../../dist/src/search/reduce/dpor/cached/dependencies.js';
import { PossibleReads } from '../../../dist/src/search/reduce/dpor/cached/possible-reads.js';
import { CachedRound } from '../../../dist/src/search/reduce/dpor/cached/round.js';
import { FRONT } from '../../../dist/src/search/reduce/dpor/footprint.js';
import { Footprints } from '../../../dist/src/search/reduce/dpor/footprints.js';
import { RunIndex } from '../../../dist/src/search/reduce/dpor/run-index.js';
import { Snapshots } from '../../../dist/src/search/reduce/dpor/stateless/snapshots.js';
import { watcher } from '../../support/engine.js';
import { assert, assertion, assign, CACHED, MODES, STATELESS, search, thread } from './support.js';

/** Replaces a method by one that gets the original first. */
function alter(owner, method, replacement) {
  const original = owner.prototype[method];
  vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
    return replacement.call(this, original.bind(this), ...args);
  });
}

const noCycleRule = () => alter(CachedRound, 'leadsBack', () => false);
const noSecondRound = () => alter(CachedRound, 'isStale', () => false);
const noReadsOf = (routine) => () =>
  alter(Dependencies, 'add', (add, footprint) => {
    if (footprint.routine === routine) footprint.reads.length = 0;
    add(footprint);
  });
const noFalseGuards = () =>
  alter(RunIndex, 'collect', (collect, routine, states, base, out, count) => {
    const end = collect(routine, states, base, out, count);
    return out[count].effects < 0 ? count : end;
  });
const onlyWhatRan = () =>
  alter(Snapshots, 'forEach', function (forEach, routines, visit) {
    const ran = this.path.frames.slice(0, this.path.length - 1).map(({ run }) => run.routine);
    return forEach(
      [...routines].filter((routine) => ran.includes(routine)),
      visit,
    );
  });
const cutOnRevisit = () => {
  const seen = new Set();
  alter(Path, 'has', function (_, high, low) {
    for (const frame of this.frames.slice(0, this.length)) seen.add(`${frame.high} ${frame.low}`);
    return seen.has(`${high} ${low}`);
  });
};

const alwaysWaits = () =>
  alter(PossibleReads, 'ofLatestRun', (reads, ...args) => reads(...args).map((word, at) => (at % 2 ? FRONT : word)));
const alwaysFinds = () =>
  alter(Footprints, 'findsItem', function (_, test) {
    return this.indexOf(test) !== undefined;
  });
const noAwaited = () => alter(Dependencies, 'addAwaited', () => {});
const onlyFirstResult = () =>
  alter(Footprints, 'ofLatestRun', (footprintOf, routine, states, base) => footprintOf(routine, states, base, true));

const twoThreads = { x: 0, y: 0, pc: { P: 0, Q: 0, R: 0 } };
const flip = (field) => (s) => {
  s[field] = 1 - s[field];
};
const fail = assert(() => false);

const PITFALLS = [
  {
    title: 'a cycle ignores another thread',
    spec: () => ({
      state: twoThreads,
      actions: [{ name: 'flip', run: flip('x') }, thread('Q', fail)],
      invariants: [assertion()],
    }),
    removals: [['the rule that every state leads to one expanded in full', CACHED, noCycleRule]],
  },
  {
    title: 'a property sees the order of steps that commute',
    spec: () => ({
      state: twoThreads,
      actions: [thread('P', assign('x', 1)), thread('Q', assign('y', 1))],
      invariants: [always('x before y', (s) => !(s.x === 0 && s.y === 1))],
    }),
    removals: [
      ["the property's reads", CACHED, noReadsOf(2)],
      ['properties in the other orders of a path', STATELESS, onlyWhatRan],
    ],
  },
  {
    title: 'a callback sees the order of steps that commute',
    spec: () => ({
      state: twoThreads,
      actions: [
        thread('P', assign('x', 1)),
        thread('Q', (s, { emit }) => {
          s.y = 1;
          emit('set');
        }),
      ],
      invariants: [
        watcher({
          set_cb() {
            if (this.model.x === 0) this.fail();
          },
        }),
      ],
    }),
    removals: [["the callback's reads", CACHED, noReadsOf(1)]],
  },
  {
    title: 'a race lies beyond a cached state',
    spec: () => ({
      state: twoThreads,
      actions: [
        thread(
          'P',
          assert((s) => s.y === 0),
        ),
        thread('Q', assign('x', 0), assign('x', 0), assign('y', 1)),
      ],
      invariants: [assertion()],
    }),
    removals: [['the repeat after a late conflict', CACHED, noSecondRound]],
  },
  {
    title: 'a handler comes back to its state before the other has run',
    spec: () => ({
      state: { x: 0, y: 0 },
      actions: [
        { name: 'set', run: assign('x', 1) },
        { name: 'assert', run: assert((s) => s.y !== 0) },
      ],
      invariants: [assertion()],
    }),
    removals: [['the rule that every state leads to one expanded in full', CACHED, noCycleRule]],
  },
  {
    title: 'a guard holds only for a while',
    spec: () => ({
      state: twoThreads,
      actions: [
        thread('R', assign('y', 1)),
        thread('Q', assign('x', 1), assign('x', 0)),
        { name: 'P', when: (s) => s.x === 1 && s.y === 0, run: fail },
      ],
      invariants: [assertion()],
    }),
    removals: [['what a false guard read', CACHED, noFalseGuards]],
  },
  {
    title: 'a guard holds only for a while, and is false at the end',
    spec: () => ({
      state: twoThreads,
      actions: [
        thread('Q', assign('x', 1), assign('x', 0)),
        thread('P', fail).map((action) => ({ ...action, when: (s) => s.x === 1 && action.when(s) })),
      ],
      invariants: [assertion()],
    }),
    removals: [['actions that were disabled when the path ended', STATELESS, onlyWhatRan]],
  },
  {
    title: 'a queue is empty only if its consumer goes first',
    spec: () => ({
      state: { ...twoThreads, queue: [1] },
      actions: [
        thread('P', (s) => s.queue.push(2)),
        thread(
          'Q',
          (s) => s.queue.shift(),
          assert((s) => s.queue.length > 0),
        ),
      ],
      invariants: [assertion()],
    }),
    removals: [['the back of a queue among the reads of an action that does not wait', CACHED, alwaysWaits]],
  },
  {
    title: 'a guard waits for a queue in one state, and not in another',
    spec: () => ({
      state: { ...twoThreads, queue: [] },
      actions: [
        thread('P', (s) => s.queue.push(1)),
        thread('Q', assign('x', 1)),
        { name: 'R', when: (s) => (s.x === 1 ? s.queue.length === 0 : s.queue.length > 1), run: fail },
      ],
      invariants: [assertion()],
    }),
    removals: [['the back of a queue among the reads of an action that does not wait', CACHED, alwaysWaits]],
  },
  {
    title: 'a guard finds a queue empty, and reads on',
    spec: () => ({
      state: { ...twoThreads, queue: [] },
      actions: [
        thread('P', (s) => s.queue.push(1)),
        thread('Q', assign('x', 1)),
        { name: 'R', when: (s) => s.queue.length === 0 && s.x === 1, run: fail },
      ],
      invariants: [assertion()],
    }),
    removals: [['the back of a queue among the reads of an action that does not wait', CACHED, alwaysWaits]],
  },
  {
    title: 'a push comes just in time',
    spec: () => ({
      state: { ...twoThreads, queue: [] },
      actions: [
        thread(
          'Q',
          assert((s) => s.queue.length === 0),
        ),
        thread('P', (s) => s.queue.push(1)),
      ],
      invariants: [assertion()],
    }),
    removals: [
      ['the difference between an item and none', CACHED, alwaysFinds],
      ['the same', STATELESS, alwaysFinds],
    ],
  },
  {
    title: 'the first push comes after the guard that waits for it is shut off',
    spec: () => ({
      state: { x: 0, y: 0, queue: [] },
      actions: [
        { name: 'close', when: (s) => s.x === 0, run: assign('x', 1) },
        { name: 'tick', when: (s) => s.y < 2, run: (s) => ++s.y === 2 && s.queue.push(1) },
        { name: 'take', when: (s) => s.x === 0 && s.queue.length > 0, run: fail },
      ],
      invariants: [assertion()],
    }),
    removals: [['the repeat after a late push', CACHED, noAwaited]],
  },
  {
    title: 'a guard is false for the wrong item, and later for none',
    spec: () => ({
      state: { x: 0, y: 0, z: 0, queue: [2] },
      actions: [
        { name: 'drop', when: (s) => s.z === 0, run: (s) => void Object.assign(s, { z: s.queue.shift() }) },
        { name: 'close', when: (s) => s.z > 0 && s.x === 0, run: assign('x', 1) },
        { name: 'put', when: (s) => s.z > 0 && s.y === 0, run: (s) => s.queue.push(++s.y) },
        { name: 'take', when: (s) => s.x === 0 && s.queue[0] === 1, run: fail },
      ],
      invariants: [assertion()],
    }),
    removals: [["the back of a queue among the reads of a false guard's last look", CACHED, onlyFirstResult]],
  },
  {
    title: 'a state is met again with fewer transitions asleep',
    spec: () => ({
      state: { x: 0, y: 0, z: 0 },
      actions: [
        { name: 'advance', when: (s) => s.x === 1, run: assign('x', 2) },
        { name: 'close', when: (s) => s.y === 0, run: assign('y', 1) },
        { name: 'flip', run: flip('z') },
        { name: 'undo', when: (s) => s.x > 0 && s.z === 1, run: (s) => void Object.assign(s, { x: 1, z: s.x - 1 }) },
        { name: 'start', when: (s) => s.x === 0 && s.y === 0, run: assign('x', 1) },
      ],
      invariants: [always('not there', (s) => !(s.x === 2 && s.y === 1 && s.z === 0))],
    }),
    // A limit on depth leads straight to sleep sets, which a cycle would anyway.
    removals: [['expanding it afresh', { ...STATELESS, maxDepth: 100 }, cutOnRevisit]],
  },
];

afterEach(() => vi.restoreAllMocks());

describe.each(PITFALLS)('when $title', ({ spec, removals }) => {
  it.each([['plain', {}], ...MODES])('the %s search finds the violation', async (_, options) => {
    expect((await search(spec(), options)).verdict).toBe('violation');
  });

  it.each(removals)('it is lost without %s', async (_, options, remove) => {
    expect((await search(spec(), options)).verdict).toBe('violation');
    remove();
    const { verdict, error } = await search(spec(), options);
    expect(error?.message ?? verdict).toBe('pass');
  });
});
