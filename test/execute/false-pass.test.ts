// Each model here can reach a violation, as its author reads it. The search finds it, or says why it cannot.
import { always, Invariant, Violation } from 'everypath';
import { expect, it } from 'vitest';
import { changeAt, countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

const upTo = (length) => Array.from({ length }, (_, index) => index);

onEveryPath('no false pass', (search) => {
  const expectRefusal = async (spec, message) =>
    expect(await search(spec)).toMatchObject({ verdict: 'error', error: { message: expect.stringMatching(message) } });

  it('from a guard that reads a variable which a later step sets', async () => {
    let armed = false;
    const fire = { name: 'fire', when: () => armed, run: (s) => void Object.assign(s, { fired: true }) };
    const arm = countTo(50, (s) => {
      armed ||= s.n === 50;
    });
    await expectRefusal(
      {
        state: { n: 0, fired: false },
        actions: [fire, arm],
        invariants: [always('quiet', (s) => !s.fired)],
      },
      'changed armed',
    );
  });

  it('from a property that reads a list which the actions fill', async () => {
    const log = [];
    const actions = [countTo(50, (s) => s.n === 50 && log.push('done'))];
    await expectRefusal(
      { state: { n: 0 }, actions, invariants: [always('never done', () => !log.includes('done'))] },
      'changed log',
    );
  });

  it('from a property that reads the initial object, not its argument', async () => {
    const state = { n: 0 };
    await expectRefusal(
      { state, actions: [countTo(3)], invariants: [always('small', () => state.n < 2)] },
      'also reaches by a variable',
    );
  });

  const counting = () =>
    watcher({
      state: { steps: 0 },
      transition_end_cb() {
        this.state.steps++;
      },
    });

  it("from a property that reads an invariant's state", async () => {
    const counter = counting();
    const invariants = [counter, always('few steps', () => counter.state.steps < 2)];
    await expectRefusal({ state: { n: 0 }, actions: [countTo(3)], invariants }, 'only the callbacks');
  });

  it("from an invariant that reads another's state", async () => {
    const counter = counting();
    const members = {
      transition_end_cb() {
        if (counter.state.steps >= 2) this.fail();
      },
    };
    await expectRefusal(
      { state: { n: 0 }, actions: [countTo(3)], invariants: [counter, watcher(members, 'Reader')] },
      'only the callbacks',
    );
  });

  const knocking = (invariant) => ({
    state: {},
    actions: [{ name: 'knock', run: (_s, step) => step.emit('knock') }],
    invariants: [invariant],
  });

  it('from an invariant that remembers in a private field', async () => {
    class Private extends Invariant {
      #knocks = 0;
      knock_cb() {
        if (++this.#knocks > 100) this.reportViolation(new Violation(this, 'too many'));
      }
    }
    await expectRefusal(knocking(new Private()), 'Private');
  });

  it('from an invariant that remembers in a helper object', async () => {
    class Tally {
      count = 0;
    }
    class Delegating extends Invariant {
      tally = new Tally();
      knock_cb() {
        if (++this.tally.count > 100) this.reportViolation(new Violation(this, 'too many'));
      }
    }
    await expectRefusal(knocking(new Delegating()), 'Delegating.tally');
  });

  it('from an invariant that throws or returns its violation', async () => {
    const members = {
      knock_cb() {
        throw new Violation(this, 'thrown');
      },
    };
    await expectRefusal(knocking(watcher(members)), 'threw');
    const returning = {
      knock_cb() {
        return new Violation(this, 'returned');
      },
    };
    await expectRefusal(knocking(watcher(returning)), 'returned a Violation');
  });

  it('from a property that returns a function and so is never false', async () => {
    const below = (bound) => (s) => s.n < bound;
    await expectRefusal(
      { state: { n: 0 }, actions: [countTo(3)], invariants: [always('small', () => below(2))] },
      'a function',
    );
  });

  it.each([
    ['grows', [0, 0], (s) => s.v.push(1), (s) => s.v.length > 2],
    ['is mapped', [0, 0], (s) => Object.assign(s, { v: s.v.map((n) => n + 1) }), (s) => s.v[1]],
    ['gains a key', { a: 0 }, (s) => Object.assign(s.v, { b: undefined }), (s) => 'b' in s.v],
    ['loses a key', { a: 0 }, (s) => delete s.v.a, (s) => !('a' in s.v)],
    ['becomes null', { a: 0 }, (s) => Object.assign(s, { v: null }), (s) => !s.v],
    ['becomes an object', 0, (s) => Object.assign(s, { v: { a: 1 } }), (s) => s.v.a],
    ['changes deep inside', [new Map([[1, { a: [0] }]])], (s) => s.v[0].get(1).a[0]++, (s) => s.v[0].get(1).a[0]],
  ])('from a field that %s only after 3,000 steps', async (_name, v, change, changed) => {
    const actions = [changeAt(3000, change)];
    const result = await search({ state: { n: 0, v }, actions, invariants: [always('same', (s) => !changed(s))] });
    expect([result.states, traceLengths(result)]).toEqual([3001, { same: 3000 }]);
  });

  it('from a field with more values than fit in 16 bits', async () => {
    const run = (s, step) => void Object.assign(s, { n: s.n * 300 + step.choose(upTo(300)) });
    const actions = [{ name: 'digit', when: (s) => s.n < 230, run }];
    const result = await search({ state: { n: 0 }, actions, invariants: [always('not last', (s) => s.n !== 68_999)] });
    expect([result.states, traceLengths(result)]).toEqual([69_000, { 'not last': 2 }]);
  });

  it('from hundreds of fields, actions and invariants', async () => {
    const actions = upTo(300).map((i) => ({
      name: `pass(${i})`,
      when: (s) => s.at[i],
      run: (s) => s.at.splice(i, 2, false, true),
    }));
    const stops = [...upTo(35), 300];
    const invariants = stops.map((i) => always(`stops before ${i}`, (s) => !s.at[i]));
    const result = await search({ state: { at: upTo(301).map((i) => i === 0) }, actions, invariants });
    expect(result.states).toBe(301);
    expect(traceLengths(result)).toEqual(Object.fromEntries(stops.map((i) => [`stops before ${i}`, i])));
  });
});
