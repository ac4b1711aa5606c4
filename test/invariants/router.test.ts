// Each invariant on scripted test points, with no model of a router behind them.
import { check, defineModel } from 'everypath';
import * as pack from 'everypath/invariants/router';
import { expect, test } from 'vitest';

const socket = { protocol: 'udp', family: 4, port: 'p0', generation: 0 };
const flow = { ...socket, destination: 'A' };
const sent = (route, ruling) => ['packet_sent', flow, route, ruling];
const before = (changes, route) => ['packet_sent', { ...flow, ...changes }, route, route];
const down = (part) => ['part_stopped', { part }];
const up = (part) => ['part_started', { part }];
const changed = [sent('DIRECT', null), ['rules_written', []]];

test.each([
  ['NoDirectLeak', 'a leak', true, [sent('DIRECT', 'BLOCK')]],
  ['NoDirectLeak', 'a leak while the backend is down', true, [down('backend'), sent('DIRECT', 'PROXY')]],
  ['NoDirectLeak', 'a router with no driver', false, [down('driver'), sent('DIRECT', 'BLOCK')]],
  [
    'NoDirectLeak',
    'a flow from before the driver came back',
    true,
    [down('driver'), sent('DIRECT', null), up('driver'), sent('DIRECT', 'BLOCK')],
  ],
  ['NoDirectLeak', 'a flow that outlives a rule change', false, [...changed, sent('DIRECT', 'BLOCK')]],
  [
    'NoDirectLeak',
    'a verdict that outlives a flush',
    true,
    [...changed, ['verdicts_flushed'], sent('DIRECT', 'BLOCK')],
  ],
  [
    'NoDirectLeak',
    'a verdict that outlives a reload',
    true,
    [...changed, ['profile_reloaded'], sent('DIRECT', 'BLOCK')],
  ],
  [
    'NoDirectLeak',
    'a verdict that outlives its expiry',
    true,
    [...changed, ['flow_expired', flow], sent('DIRECT', 'BLOCK')],
  ],
  [
    'NoDirectLeak',
    'a verdict that outlives its socket',
    true,
    [...changed, ['socket_closed', socket], sent('DIRECT', 'BLOCK')],
  ],
  ['NewFlowFollowsRules', 'a BLOCK flow that is proxied', true, [sent('PROXY', 'BLOCK')]],
  ['NewFlowFollowsRules', 'a refusal in an outage', false, [down('service'), sent('BLOCK', 'PROXY')]],
  ['NoBystanderHarmed', 'a refusal in an outage', true, [down('service'), sent('BLOCK', null)]],
  ['NoBystanderHarmed', 'a cut connection', true, [['connection_cut', flow, 'DIRECT', null]]],
  ['NoBystanderHarmed', 'a cut by a rule', false, [['connection_cut', flow, 'DIRECT', 'BLOCK']]],
  [
    'RecoversFromOutage',
    'an open flow that stays dead',
    true,
    [sent('PROXY', 'PROXY'), down('backend'), up('backend'), sent('BLOCK', 'PROXY')],
  ],
  ['RecoversFromOutage', 'an outage that goes on', false, [down('backend'), sent('BLOCK', 'PROXY')]],
  ['NoSharedVerdict', "another family's route", true, [before({ family: 6 }, 'PROXY'), sent('PROXY', 'BLOCK')]],
  ['NoSharedVerdict', "an earlier socket's proxy", true, [before({ generation: 1 }, 'PROXY'), sent('PROXY', 'PROXY2')]],
  ['NoSharedVerdict', 'the same route by right', false, [before({ family: 6 }, 'PROXY'), sent('PROXY', 'PROXY')]],
  ['NoSharedVerdict', 'another port', false, [before({ family: 6, port: 'p1' }, 'PROXY'), sent('PROXY', 'BLOCK')]],
  ['NoSharedVerdict', "the router's own word", false, [['verdict_reused', flow, { ...flow, family: 6 }]]],
  ['NewFlowFollowsRules', 'the wrong proxy', true, [sent('PROXY', 'PROXY2')]],
  ['ArrivesWhereSent', 'another destination', true, [['packet_arrived', flow, 'B']]],
  ['ArrivesWhereSent', 'its own', false, [['packet_arrived', flow, 'A']]],
  ['ReplyReachesAsker', 'a lost reply', true, [['reply_sent', flow, null, 'A']]],
  ['ReplyReachesAsker', 'a later socket on the port', true, [['reply_sent', flow, { ...socket, generation: 1 }, 'A']]],
  [
    'RulesReadBack',
    'another order',
    true,
    [
      ['rules_written', [1, 2]],
      ['rules_read', [2, 1]],
    ],
  ],
  [
    'RulesReadBack',
    'a reload that did nothing',
    true,
    [['rules_written', [1]], ['profile_saved'], ['rules_written', [2]], ['profile_reloaded'], ['rules_read', [2]]],
  ],
])('%s on %s: violated is %s', async (name, _what, isViolated, script) => {
  const play = { name: 'play', when: (s) => s.at < script.length, run: (s, step) => step.emit(...script[s.at++]) };
  const result = await check(defineModel({ state: { at: 0 }, actions: [play], invariants: [Reflect.get(pack, name)] }));
  expect(result.verdict).toBe(isViolated ? 'violation' : 'pass');
  if (isViolated) expect(result.violations[0].trace).toHaveLength(script.length);
});
