// Everyday JavaScript, whose verdict must be the one that it has on ordinary objects.
import { join } from 'node:path';
import { always, Invariant, Violation } from 'everypath';
import { describe, expect, it } from 'vitest';
import { folder } from '../cli/support.js';
import { everypath } from '../scale/support.js';
import { onEveryPath, traceLengths } from '../support/engine.js';

/** A model in which each of `steps` runs once, in any order. A step is a function, or `[guard, function]`. */
const eachOnce = (state, steps, ...invariants) => ({
  state: Object.assign(state, { ran: steps.map(() => false) }),
  actions: steps.map((step, index) => {
    const [when, run] = Array.isArray(step) ? step : [() => true, step];
    return {
      name: `step${index}`,
      when: (s) => !s.ran[index] && when(s),
      run: (s, tools) => {
        s.ran[index] = true;
        run(s, tools);
      },
    };
  }),
  invariants: invariants.map((each) => (typeof each === 'function' ? always('holds', each) : each)),
});

const put = (field, pick) => (s) => Object.assign(s, { [field]: pick(s) });

/** Each with the length of its shortest violation. */
const VIOLATIONS = {
  'an array that is made on first use keeps what is pushed': [
    2,
    () => {
      const subscribe = (name) => (s) => {
        s.topics.news ??= [];
        s.topics.news.push(name);
      };
      // biome-ignore lint/suspicious/noAssignInExpressions: the idiom under test
      const inOneGo = (name) => (s) => (s.topics.news ??= []).push(name);
      return eachOnce({ topics: {} }, [inOneGo('ann'), subscribe('bo')], (s) => s.topics.news?.join() !== 'ann,bo');
    },
  ],
  'an object that was moved is changed where it now is': [
    1,
    () => {
      const ship = (s) => {
        const parcel = s.depot.pop();
        s.van.unshift(parcel);
        parcel.scanned = true;
      };
      return eachOnce({ depot: [{ scanned: false }], van: [] }, [ship], (s) => !s.van[0]?.scanned);
    },
  ],
  'a reference from an earlier step still leads to its object': [
    2,
    () =>
      eachOnce(
        { doors: { front: { open: false } }, nearest: undefined },
        [
          put('nearest', (s) => s.doors.front),
          [(s) => Boolean(s.nearest), (s) => Object.assign(s.nearest, { open: true })],
        ],
        (s) => !s.doors.front.open,
      ),
  ],
  'the rows of a filled array are one row': [
    1,
    () => eachOnce({ grid: new Array(3).fill([0, 0]) }, [(s) => s.grid[0].fill(1)], (s) => s.grid[2][0] === 0),
  ],
  'an object is itself and not its twin': [
    2,
    () =>
      eachOnce(
        { nodes: [{}, {}], leader: null, led: false },
        [
          put('leader', (s) => s.nodes[1]),
          [(s) => s.leader === s.nodes[1] && s.leader !== s.nodes[0], put('led', () => true)],
        ],
        (s) => !s.led,
      ),
  ],
  'a stored constant is that constant': [
    2,
    () => {
      const [RED, GREEN] = [{}, {}];
      const steps = [
        [(s) => s.light === RED, put('light', () => GREEN)],
        [(s) => s.light === GREEN, put('crossed', () => true)],
      ];
      return eachOnce({ light: RED, crossed: false }, steps, (s) => !s.crossed);
    },
  ],
  'a Set holds objects that look alike apart': [
    3,
    () =>
      eachOnce(
        { timers: new Set() },
        Array(3).fill((s) => s.timers.add({ delay: 5 })),
        (s) => s.timers.size < 3,
      ),
  ],
  'the first key of a Map is its oldest': [
    3,
    () => {
      const visit = (page) => (s) => {
        s.recent.set(page, true);
        const [oldest] = s.recent.keys();
        if (s.recent.size > 2) s.recent.delete(oldest);
      };
      return eachOnce({ recent: new Map() }, [1, 2, 3].map(visit), (s) => !s.ran[2] || s.recent.has(3));
    },
  ],
  'a Date moves and a byte wraps': [
    2,
    () => {
      const wait = (s) => {
        s.due.setUTCDate(s.due.getUTCDate() + 1);
        s.level[0] -= 1;
      };
      const state = { due: new Date('2020-02-28'), level: Uint8Array.of(1) };
      return eachOnce(state, [wait, wait], (s) => s.due.getUTCMonth() === 1 || s.level[0] !== 255);
    },
  ],
};

class Alarm extends Invariant {
  ring() {
    this.reportViolation(new Violation(this, 'rang'));
  }
}

const ringing = (invariant) => eachOnce({}, [(_, step) => step.emit('ring')], invariant);

/** Each with what its error must name. */
const SLIPS = {
  'a step that uses up something outside the state': [
    /pool/,
    () => {
      const pool = { free: 5000 };
      const borrow = put('isDry', () => pool.free-- <= 0);
      return {
        state: { isDry: false },
        actions: [{ name: 'borrow', run: borrow }],
        invariants: [always('holds', (s) => !s.isDry)],
      };
    },
  ],
  'a random function that was put aside beforehand': [
    /random/i,
    () => {
      const roll = Math.random;
      return eachOnce({ won: false }, [put('won', () => roll() > 0.999_999)], (s) => !s.won);
    },
  ],
  'a property that gives the offenders and not a verdict': [
    /holds.*collection/s,
    () => eachOnce({ debts: [] }, [(s) => s.debts.push(-1)], (s) => s.debts.filter((debt) => debt < 0)),
  ],
  'choices that are not in a list': [
    /choose/,
    () =>
      eachOnce(
        { side: '' },
        [(s, step) => Object.assign(s, { side: step.choose('heads', 'tails') })],
        (s) => s.side !== 'tails',
      ),
  ],
  'a guard that forgets to return': [
    /open.*return/s,
    () => ({
      state: { isOpen: false },
      actions: [
        {
          name: 'open',
          when: (s) => {
            !s.isOpen;
          },
          run: put('isOpen', () => true),
        },
      ],
      invariants: [always('holds', (s) => !s.isOpen)],
    }),
  ],
  'a Violation that goes nowhere': [
    /reportViolation/,
    () =>
      ringing(
        new (class Mute extends Invariant {
          ring_cb() {
            new Violation(this, 'rang');
          }
        })(),
      ),
  ],
  'a hook that lacks its _cb': [/ring_cb/, () => ringing(new Alarm())],
};

onEveryPath('everyday JavaScript', (search) => {
  it.each(Object.entries(VIOLATIONS))('%s', async (_, [length, spec]) => {
    expect(traceLengths(await search(spec()))).toEqual({ holds: length });
  });

  it('an object that is finished after it is stored is finished in the state', async () => {
    const enrol = (s) => {
      const pupil = {};
      s.pupils.set('ann', pupil);
      pupil.desk = 1;
    };
    const spec = eachOnce({ pupils: new Map() }, [enrol], (s) =>
      [...s.pupils.values()].every(({ desk }) => desk === 1),
    );
    expect(await search(spec)).toMatchObject({ verdict: 'pass', states: 2 });
  });

  it.each(Object.entries(SLIPS))('%s is an error', async (_, [cause, spec]) => {
    expect(await search(spec())).toMatchObject({ verdict: 'error', error: { message: expect.stringMatching(cause) } });
  });
});

describe('a class with a private field, in a file that is loaded', () => {
  const source = `import { always, defineModel } from 'everypath';
class Lift {
  #people = [];
  enter(name) { this.#people.push(name); }
  get load() { return this.#people.length; }
}
export default defineModel({
  state: { lift: new Lift() },
  actions: [{ name: 'enter', when: (s) => s.lift.load < 3, run: (s, step) => s.lift.enter(step.choose(['ann', 'bo'])) }],
  invariants: [always('not overloaded', (s) => s.lift.load < 3)],
});`;

  it.each([undefined, { fallback: 'never' }, { fallback: 'always' }])('is state, with tuning %j', async (tuning) => {
    const model = await everypath.loadModel(join(folder({ 'lift.mjs': source }).path, 'lift.mjs'));
    const result = await everypath.check(model, { all: true, workers: 1, tuning });
    expect(traceLengths(result)).toEqual({ 'not overloaded': 3 });
    expect(result.states).toBe(1 + 2 + 4 + 8);
  });
});
