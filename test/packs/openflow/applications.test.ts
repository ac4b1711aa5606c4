import { check, mutate } from 'everypath';
import { describe, expect, test } from 'vitest';
import energyRouting from '../../../models/openflow/energy-routing.js';
import learningSwitch from '../../../models/openflow/learning-switch.js';
import loadBalancer from '../../../models/openflow/load-balancer.js';
import { explore } from '../../oracle/search.js';
import { fired, told } from './support.js';

const MODELS = { learningSwitch, loadBalancer, energyRouting };

/** By bug: its invariant, and a line of its story that shows it is the bug meant. */
const STORIES = {
  I: ['NoDrop', 's2 drops A.2: nothing is on that port'],
  II: ['StrictDirectPaths', 'the controller gets ping A.2'],
  III: ['NoLoop', 's3 passes A.1'],
  IV: ['NoForgottenPackets', '⇒ set dst=r2 dstIp=10.0.1.2, port 3; priority 3]'],
  V: ['NoForgottenPackets', 's1 has no rule for client.2'],
  VI: ['NoForgottenPackets', 'send ARP reply controller.1'],
  VII: ['FlowAffinity', 's1 passes client.3 to r2'],
  VIII: ['NoForgottenPackets', 's1 has no rule for sender.1'],
  IX: ['NoForgottenPackets', 's2 has no rule for sender.1'],
  X: ['UseCorrectRoutingTable', 'tells s3: install [dst=even'],
  XI: ['NoForgottenPackets', 's3 has no rule for sender.1'],
};

const BUGS = Object.values(MODELS).flatMap((model) =>
  Object.entries(model.build(model.defaults).mutants).map(([name, mutant]) => ({
    bug: name.split(':')[0],
    model,
    ...mutant,
  })),
);

test('the mutants are the eleven bugs', () => {
  expect(BUGS.map(({ bug }) => bug)).toEqual(Object.keys(STORIES));
});

test.each(Object.keys(MODELS))('%s passes, and each mutant fires what it lists', async (name) => {
  expect(await mutate(MODELS[name])).toMatchObject({ verdict: 'pass', plain: { verdict: 'pass', warnings: [] } });
});

describe.each(BUGS)('bug $bug', ({ bug, model, params, maxDepth }) => {
  test('reads as its story, and reduction finds it too', async () => {
    const [invariant, line] = STORIES[bug];
    const [violation] = (await check(model, { params, maxDepth })).violations;
    expect(violation.invariant).toBe(invariant);
    expect(told(violation).join('\n')).toContain(line);
    expect(fired(await check(model, { params, maxDepth, reduction: 'dpor' }))).toContain(invariant);
  });

  test('is gone from the same network once the fix is on', async () => {
    const scenario = Object.fromEntries(Object.entries(params).filter(([, value]) => value !== false));
    expect(await check(model, { params: scenario })).toMatchObject({ verdict: 'pass' });
  });
});

test('without the repeated SYN, a load balancer that remembers nothing passes', async () => {
  const params = { rememberConnections: false, repeatsSyn: false };
  expect((await check(loadBalancer, { params })).verdict).toBe('pass');
});

test.each([
  ['learningSwitch', { move: true }],
  ['loadBalancer', { data: 0, repeatsSyn: false }],
  ['energyRouting', { pings: 1 }],
])('%s with %j has the barriers that switches need if they reorder', async (name, params) => {
  expect(fired(await check(MODELS[name], { params: { ...params, reorderCommands: true } }))).toEqual([]);
});

test.each([{ triangle: true }, { sequential: true, pings: 3 }, { move: true, triangle: true }])(
  'the learning switch passes with %j',
  async (params) => expect((await check(learningSwitch, { params })).verdict).toBe('pass'),
);

test.each([
  [2, 208, 360],
  [3, 2420, 5735],
  [4, 32_957, 95_487],
  [5, 474_340, 1_582_090],
])('%i concurrent pings have %i states', async (pings, states, transitions) => {
  expect(await check(learningSwitch, { params: { pings } })).toMatchObject({ verdict: 'pass', states, transitions });
});

test('canonical tables leave out states, and reduction adds none', async () => {
  const plain = await check(learningSwitch, { params: { pings: 3, canonicalTables: false } });
  const reduced = await check(learningSwitch, { params: { pings: 3 }, reduction: 'dpor' });
  expect([plain.verdict, reduced.verdict]).toEqual(['pass', 'pass']);
  expect(plain.states).toBeGreaterThan(2420);
  expect(reduced.states).toBeLessThanOrEqual(2420);
});

test.each([
  ['learningSwitch', { move: true, forgetOnMove: false }],
  ['loadBalancer', { data: 0, repeatsSyn: false }],
  ['energyRouting', { pings: 1 }],
])('%s with %j has the states that the plain search finds', async (name, params) => {
  const { states } = await check(MODELS[name], { params, all: true });
  expect(states).toBe(explore(MODELS[name], { params }).nodes.length);
});

describe('strategies', () => {
  const under = (strategy, model, params) => check(model, { strategy, params });

  test.each(['PKT-SEQ', 'NO-DELAY', 'FLOW-IR', 'UNUSUAL'])(
    '%s searches less, says so, and finds bug II',
    async (strategy) => {
      const clean = await under(strategy, learningSwitch, { pings: 3 });
      expect(clean.verdict).toBe('incomplete');
      expect(clean.incomplete?.message).toContain(strategy);
      expect(clean.states).toBeLessThan(2420);
      expect(fired(await under(strategy, learningSwitch, { pings: 3, reverseRule: false }))).toEqual([
        'StrictDirectPaths',
      ]);
    },
  );

  test('a race with a rule is missed by NO-DELAY and found by UNUSUAL', async () => {
    const params = { handleInnerSwitches: false };
    expect((await under('NO-DELAY', energyRouting, params)).verdict).toBe('incomplete');
    expect(fired(await under('UNUSUAL', energyRouting, params))).toContain('NoForgottenPackets');
  });
});
