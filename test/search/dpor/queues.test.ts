import { always, check } from 'everypath';
import { describe, expect, it } from 'vitest';
import election from '../../../dist/bench/models/election.js';
import learningSwitch from '../../../dist/models/openflow/learning-switch.js';
import { CACHED, MODES, STATELESS, search } from './support.js';

const ITEMS = 6;

/** One action puts the numbers from one up into a queue, and another adds them up. */
const channel = ({ put = (s) => void s.queue.push(s.sent), ready = (s) => s.queue.length > 0, ...more } = {}) => ({
  state: { queue: [], sent: 0, sum: 0 },
  actions: [
    { name: 'take', when: ready, run: (s) => void Object.assign(s, { sum: s.sum + s.queue.shift() }) },
    {
      name: 'put',
      when: (s) => s.sent < ITEMS,
      run: (s) => {
        s.sent++;
        return put(s);
      },
    },
  ],
  ...more,
});

describe('a push and a shift', () => {
  it.each([
    ['a test of the length', {}],
    ['a look at the head', { ready: (s) => s.queue[0] !== undefined }],
    ['the length itself as the guard', { ready: (s) => s.queue.length }],
    ['a push whose result goes back to the engine', { put: (s) => s.queue.push(s.sent) }],
    ['a property of other fields', { invariants: [always('small', (s) => s.sum <= 21)] }],
  ])('commute with %s', async (_, options) => {
    expect(await search(channel(options), CACHED)).toMatchObject({ verdict: 'pass', states: 2 * ITEMS + 1 });
    expect(await search(channel(options), STATELESS)).toMatchObject({ verdict: 'pass', executions: 1 });
  });

  // Only the order that takes nothing until all is sent gets there.
  const full = (length) => {
    if (length === ITEMS) throw new Error('full');
    return length > 0;
  };
  describe.each(MODES)('are taken in both orders by the %s search', (_, options) => {
    it.each([
      ['a guard uses the length', { ready: (s) => full(s.queue.length) }],
      ['a guard compares it with a number', { ready: (s) => (s.queue.length > 5 ? full(ITEMS) : s.queue.length > 0) }],
      ['a guard looks at the end', { ready: (s) => full(s.queue.at(-1) - s.queue[0] + 1) }],
      ['the result of the push is used', { put: (s) => full(s.queue.push(s.sent)) }],
      ['the pusher looks for its item', { put: (s) => s.queue.push(s.sent) && full(s.queue[ITEMS - 1]) }],
    ])('when %s', async (_, more) => {
      expect((await search(channel(more), options)).error?.message).toContain('threw: full');
    });

    it.each([
      ['the length', (s) => s.queue.length < ITEMS],
      ['an index', (s) => s.queue.length < 6],
    ])('when a property reads %s', async (_, holds) => {
      expect((await search(channel({ invariants: [always('room', holds)] }), options)).verdict).toBe('violation');
    });

    it('when a constraint reads the length', async () => {
      const spec = channel({
        constraint: (s) => s.queue.length < 3,
        invariants: [always('late', (s) => s.queue[2] !== 6)],
      });
      expect((await search(spec, options)).verdict).toBe('violation');
    });
  });

  it('are not tried on a shorter queue for longer than the guard', async () => {
    const spec = {
      state: { queue: [], sent: 0 },
      actions: [
        { name: 'put', when: (s) => s.sent < 2, run: (s) => void s.queue.push(++s.sent, 'end') },
        {
          name: 'take',
          when: (s) => s.queue.length > 0,
          run: (s) => {
            while (s.queue.shift() !== 'end');
          },
        },
      ],
    };
    expect(await search(spec, CACHED)).toMatchObject({ verdict: 'pass', terminalStates: 1 });
  });
});

it('takes one order of an election in a ring of actors', async () => {
  const params = { members: 8 };
  expect(await check(election, { ...CACHED, params })).toMatchObject({ verdict: 'pass', states: 45 });
  expect(await check(election, { ...STATELESS, params })).toMatchObject({ verdict: 'pass', executions: 1 });
});

it('leaves out states of the learning switch, and the plain search agrees', async () => {
  const { verdict, states, verification } = await check(learningSwitch, { verifyReduction: true });
  expect([verdict, verification.agrees, verification.plain.states]).toEqual(['pass', true, 208]);
  expect(states).toBeLessThan(180);
});
