import { check, mutate, replay } from 'everypath';
import { describe, expect, test } from 'vitest';
import model from '../../models/router/router.js';

const PAIRS = ['DIRECT->PROXY', 'DIRECT->BLOCK', 'PROXY->DIRECT', 'PROXY->BLOCK', 'BLOCK->DIRECT', 'BLOCK->PROXY'];
const actionsOf = ({ trace }) => trace.map(({ action }) => action);

test('the sound model passes, every mutant is caught, and every invariant catches one', async () => {
  const { verdict, plain, mutants } = await mutate(model);
  expect(plain).toMatchObject({ verdict: 'pass', states: 878, transitions: 3156, warnings: [] });
  expect(verdict).toBe('pass');
  const invariants = model.build(model.defaults).invariants.map(({ name }) => name);
  expect(new Set(mutants.flatMap(({ fired }) => fired))).toEqual(new Set(invariants));

  const storyOf = (name, invariant) => {
    const { violations } = mutants.find((mutant) => mutant.name === name).result;
    const violation = violations.find((each) => each.invariant === invariant);
    return [violation.trace[0].choices[0], ...actionsOf(violation).slice(1)];
  };
  for (const pair of PAIRS) {
    const story = storyOf(`verdict cached by port, ${pair}`, 'NoSharedVerdict');
    expect(story).toEqual([`ports tcp4 ${pair}`, 'open(tcp4:p0)', 'close(tcp4:p0)', 'open(tcp4:p0)']);
  }
  expect(storyOf('table keyed by port alone, UDP->TCP', 'NoSharedVerdict').slice(1)).toEqual([
    'open(udp4:p0)',
    'open(tcp4:p0)',
  ]);
  expect(storyOf('table keyed by port alone, TCP->UDP', 'NoSharedVerdict').slice(1)).toEqual([
    'open(tcp4:p0)',
    'open(udp4:p0)',
  ]);
  expect(storyOf('one verdict per UDP socket', 'NoDirectLeak').slice(1)).toEqual(['open(udp4:p0)', 'send(udp4:p0)']);
  expect(storyOf('dead UDP association', 'RecoversFromOutage').slice(1)).toEqual(['restart(backend)', 'open(udp4:p0)']);
  expect(storyOf('rules not applied after restart', 'NoDirectLeak').slice(1)).toEqual([
    'restart(service)',
    'open(tcp4:p0)',
  ]);
});

test('the sound model passes with every step at once, to a depth', async () => {
  const result = await check(model, { params: { focus: 'wide' }, maxDepth: 4 });
  expect(result).toMatchObject({ verdict: 'incomplete', violations: [] });
});

test.each([
  [true, 'DIRECT'],
  [false, 'PROXY'],
])('with flowsSurvive=%s, an open flow goes %s after a rule change', async (flowsSurvive, route) => {
  const steps = [['begin', 'rules udp4'], ['open(udp4:p0)', 'A'], ['addRule', 'A', 'PROXY'], ['send(udp4:p0)']];
  const trace = steps.map(([action, ...choices]) => ({ action, choices }));
  const { verdict, story } = await replay(model, { trace }, { params: { flowsSurvive } });
  expect([verdict, story[3].events.find(({ name }) => name === 'packet_sent').args[1]]).toEqual(['pass', route]);
});

test('a capability that the target lacks drops its steps', async () => {
  const { verdict, coverage } = await check(model, {
    params: { lacks: 'ipv6, Hot_Update,flush,driver_control' },
  });
  expect(verdict).toBe('pass');
  const taken = ['open(tcp6:p0)', 'flush', 'stop(driver)', 'stop(service)', 'addRule'].map(
    (name) => coverage.actions[name] > 0,
  );
  expect(taken).toEqual([false, false, false, true, true]);
});

describe('a bad parameter is named', () => {
  test.each([
    [{ fault: 'portCash' }, /"fault" takes .*portCache.*"portCash"/],
    [{ focus: 'port' }, /"focus" takes ports/],
    [{ focus: 'wide', sockets: 'sctp4' }, /"sctp4"/],
    [{ focus: 'lifecycle', pair: 'DIRECT->PROXY' }, /no setup/],
    [{ lacks: 'wings' }, /"lacks" takes/],
    [{ generations: -1 }, /"generations"/],
  ])('%o', async (params, message) => {
    expect((await check(model, { params })).error.message).toMatch(message);
  });
});
