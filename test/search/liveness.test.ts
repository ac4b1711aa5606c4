import { always, alwaysEventually, check, defineModel, eventually, leadsTo, mutate, replay } from 'everypath';
import { describe, expect, it } from 'vitest';
import odometer from '../../bench/models/odometer.js';
import { Interpreter } from '../../dist/src/execute/interpreter.js';
import { compile } from '../../dist/src/model/program.js';
import { confirm } from '../../dist/src/run/results/counterexamples.js';
import { detected } from '../../models/classic/ewd840.js';
import ewd840 from '../../models/classic/ewd840-liveness.js';
import { folder, ROOT } from '../cli/support.js';
import blinker from '../fixtures/lasso-v1/model.js';
import { actionsOf, countTo, onEveryPath } from '../support/engine.js';

const FIXTURE = `${ROOT}/test/fixtures/lasso-v1`;
const SLOW = { timeout: 300_000 };

/** An action that moves `s.at` along these edges, such as 'ab bc'. */
function moves(name, edges, more = {}) {
  const targets = (s) => edges.split(' ').flatMap(([from, to]) => (from === s.at ? to : []));
  return { name, ...more, run: (s, step) => void Object.assign(s, { at: step.choose(targets(s)) }) };
}
const at = (places) => (s) => places.includes(s.at);
const graph = (actions, property, more = {}) => ({ state: { at: 'a' }, actions, invariants: [property], ...more });
const lassoOf = ({ verdict, violations: [first] }) => (first ? [actionsOf(first).join(' '), first.loop] : verdict);

onEveryPath('liveness', (search) => {
  const lasso = async (...args) => lassoOf(await search(graph(...args)));
  const reachZ = eventually('z', at('z'));

  it('repeats a terminal state for ever', async () => {
    expect(await lasso([moves('go', 'ab')], reachZ)).toEqual(['go', 1]);
    expect(await lasso([moves('go', 'az')], reachZ)).toBe('pass');
    expect(await lasso([moves('go', 'az zb')], reachZ)).toBe('pass');
    expect(await lasso([moves('go', 'az zb')], alwaysEventually('z', at('z')))).toEqual(['go go', 2]);
  });

  it('pauses only under stutter, and only where fairness allows', async () => {
    expect(await lasso([moves('go', 'ab bz')], reachZ)).toBe('pass');
    expect(await lasso([moves('go', 'ab bz')], reachZ, { stutter: true })).toEqual(['', 0]);
    const actions = [moves('first', 'ab', { fair: 'weak' }), moves('second', 'bz')];
    expect(await lasso(actions, reachZ, { stutter: true })).toEqual(['first', 1]);
  });

  it('counts a self-loop as a step, also of a fair process', async () => {
    const spin = moves('spin', 'aa', { process: 'p' });
    expect(await lasso([spin, moves('go', 'az')], reachZ)).toEqual(['spin', 0]);
    expect(await lasso([spin, moves('go', 'az', { fair: 'weak' })], reachZ)).toBe('pass');
    expect(await lasso([spin, moves('go', 'az', { fair: 'weak', process: 'p' })], reachZ)).toEqual(['spin', 0]);
  });

  it.each(['weak', 'strong'])('under stutter, a self-loop neither serves nor enables a %s group', async (fair) => {
    const stutter = { stutter: true };
    expect(await lasso([moves('go', 'aa az', { fair })], reachZ, stutter)).toBe('pass');
    expect(await lasso([moves('spin', 'aa', { fair }), moves('go', 'az')], reachZ, stutter)).toEqual(['', 0]);
    expect(await lasso([moves('turn', 'aa ab bb ba', { fair })], reachZ, stutter)).toEqual(['turn turn', 0]);

    const model = defineModel(graph([moves('go', 'aa az', { fair })], reachZ, stutter));
    const spinning = await replay(model, { trace: [{ action: 'go', choices: ['a'] }], loop: 0 });
    expect(spinning).toMatchObject({ verdict: 'pass', warnings: [expect.stringContaining('unfair to go')] });
  });

  it('tells weak fairness from strong', async () => {
    const actions = (fair) => [moves('flip', 'ab ba'), moves('go', 'bz', { fair })];
    expect(await lasso(actions('weak'), reachZ)).toEqual(['flip flip', 0]);
    expect(await lasso(actions('strong'), reachZ)).toBe('pass');
  });

  it('finds the fair loop inside a component that neglects a strong process', async () => {
    const actions = [moves('out', 'ab ca'), moves('in', 'bc cb'), moves('go', 'az', { fair: 'strong' })];
    expect(await lasso(actions, reachZ)).toEqual(['out in in', 1]);
  });

  it('treats a group as enabled when any of its actions is', async () => {
    const actions = [moves('flip', 'ab ba'), moves('left', 'az'), moves('right', 'bz')];
    const groups = (...lists) => ({ fairness: lists.map((names) => ({ actions: names, kind: 'weak' })) });
    expect(await lasso(actions, reachZ, groups(['left'], ['right']))).toEqual(['flip flip', 0]);
    expect(await lasso(actions, reachZ, groups(['left', 'right']))).toBe('pass');
  });

  it('gives a step to each of more than 32 fair processes', async () => {
    const idlers = Array.from({ length: 40 }, (_, i) => moves(`idle${i}`, 'aa', { fair: 'weak' }));
    expect(await lasso(idlers, reachZ)).toEqual([idlers.map(({ name }) => name).join(' '), 0]);
    expect(await lasso([idlers, moves('go', 'az', { fair: 'weak' })], reachZ)).toBe('pass');
  });

  it('owes the goal of leadsTo from its premise on, and starts the loop as early as it can', async () => {
    const actions = [moves('go', 'ab bc ca')];
    expect(await lasso(actions, leadsTo('x', at('c'), at('c')))).toBe('pass');
    expect(await lasso(actions, leadsTo('x', at('c'), at('b')))).toBe('pass');
    expect(await lasso(actions, leadsTo('x', at('c'), at('z')))).toEqual(['go go go', 0]);
  });

  it('warns of a premise that never holds', async () => {
    const result = await search(graph([moves('go', 'ab')], leadsTo('x', at('q'), at('z'))));
    expect(result).toMatchObject({
      verdict: 'pass',
      warnings: [expect.stringContaining('premise of "x" never holds')],
    });
  });

  it('names a predicate that throws, with the path', async () => {
    const result = await search(
      graph(
        [moves('go', 'ab bc')],
        leadsTo('x', (s) => s.at === 'c' && s.no.such, at('z')),
      ),
    );
    expect(result.error).toMatchObject({ message: expect.stringContaining('property "x" threw'), trace: [{}, {}] });
  });
});

describe('EWD840', SLOW, () => {
  it('detects termination exactly when the token is treated fairly', async () => {
    expect(await check(ewd840)).toMatchObject({ verdict: 'pass', states: 302, warnings: [] });
    expect((await check(ewd840, { params: { fairToken: false } })).verdict).toBe('violation');
  });

  it.each([true, false])('need not detect anything while nodes wake each other; fair token: %s', async (fairToken) => {
    const invariants = [eventually('detected', detected)];
    const { violations } = await check(ewd840, { params: { fairToken }, invariants, all: true });
    expect(violations.map(({ invariant }) => invariant)).toContain('detected');
  });

  it('catches its mutants', async () => {
    expect(await mutate(ewd840)).toMatchObject({ verdict: 'pass', mutants: [{ ok: true }, { ok: true }] });
  });
});

describe('limits', SLOW, () => {
  const endless = (more = []) =>
    defineModel({
      state: { n: 0 },
      actions: [countTo(Infinity), more],
      invariants: [eventually('negative', (s) => s.n < 0)],
    });

  it.each([{ maxStates: 50 }, { maxDepth: 50 }, { maxTime: 0.05 }])('%j never gives a pass', async (limit) => {
    expect(await check(endless(), limit)).toMatchObject({ verdict: 'incomplete', violations: [] });
  });

  it('does not take a state whose successors were left out for one that may rest', async () => {
    const spec = endless().build({});
    const fair = defineModel({ ...spec, stutter: true, fairness: [{ actions: ['count'], kind: 'weak' }] });
    expect((await check(fair, { maxDepth: 5 })).verdict).toBe('incomplete');
  });

  it('reports a loop in the part that was searched', async () => {
    const reset = { name: 'reset', when: (s) => s.n === 2, run: (s) => void Object.assign(s, { n: 0 }) };
    expect(lassoOf(await check(endless(reset), { maxDepth: 9 }))).toEqual(['count count reset', 0]);
  });

  it('stops between the search and the end of the analysis', async () => {
    const controller = new AbortController();
    // The analysis reports an empty queue, which the search never does. It does so once a slice of time has passed.
    const onProgress = ({ queued }) => queued === 0 && controller.abort();
    const invariants = Array.from({ length: 200 }, (_, i) => eventually(`end ${i}`, (s) => s.high === 300));
    const result = await check(odometer, { params: { size: 300 }, invariants, onProgress, signal: controller.signal });
    expect(result).toMatchObject({ verdict: 'incomplete', states: 90_001, incomplete: { reason: 'interrupted' } });
  });

  it('follows a path of a million states', async () => {
    expect(await check(odometer)).toMatchObject({ verdict: 'pass', states: 1_000_001 });
  });

  it('prefers a safety violation, unless asked for all', async () => {
    const invariants = [always('unplugged', (s) => !s.plugged)];
    const fired = async (all) =>
      (await check(blinker, { invariants, all })).violations.map(({ invariant }) => invariant);
    expect([await fired(false), await fired(true)]).toEqual([['unplugged'], ['caught', 'unplugged']]);
  });
});

describe('a lasso', SLOW, () => {
  it.each([
    ['does not close', 'weak', [0, 0], 1],
    ['is unfair', 'strong', [0, 0, 0], 1],
    ['meets its goal', 'weak', [0, 0, 1, 1], 3],
  ])('that %s is never reported on the word of the search', (_, fair, ordinals, loop) => {
    const finding = { check: 0, route: { initial: 0, ordinals }, loop, shortest: false };
    expect(() => confirm(new Interpreter(compile(blinker, { fair })), finding)).toThrow('not deterministic');
  });

  it('is printed, saved, exported and replayed', async () => {
    const here = folder();
    const found = await here.run(
      'check',
      `${FIXTURE}/model.ts`,
      '--trace-out',
      'out.json',
      '--itf-out',
      'out.itf.json',
    );
    expect([found.exitCode, found.stdout]).toEqual([1, expect.stringContaining('↺ steps 2 to 3 repeat for ever')]);
    expect(JSON.parse(here.read('out.json')).loop).toBe(1);
    expect(JSON.parse(here.read('out.itf.json'))).toMatchObject({ loop: 2, states: [{}, {}, { lit: true }, {}] });
    expect(await here.json('replay', 'out.json')).toMatchObject({ exitCode: 1, reproduced: true, loop: 1 });
  });

  it('of version 1 still opens, and runs clean on a mended model', async () => {
    const { json } = folder();
    expect(await json('replay', `${FIXTURE}/trace.json`)).toMatchObject({ exitCode: 1, reproduced: true });
    expect(await json('replay', `${FIXTURE}/trace.json`, '--param', 'fair=strong')).toMatchObject({
      exitCode: 0,
      warnings: [expect.stringContaining('unfair to catch')],
    });
  });

  it.each([2, -1, 0.5, '0'])('with the loop %j is refused', async (loop) => {
    expect((await replay(blinker, { trace: [{ action: 'plug' }], loop })).error.message).toContain('"loop" must be');
  });
});

it.each([
  [{ fairness: [{ actions: ['cuont'], kind: 'weak' }] }, 'unknown action "cuont"; did you mean "count"?'],
  [{ fairness: [{ actions: [], kind: 'weak' }] }, 'lists no actions'],
  [{ fairness: [{ actions: ['count'] }] }, '"kind" must be "weak" or "strong"'],
  [{ actions: [{ ...countTo(1), fair: true }] }, 'action "count": "fair" must be "weak" or "strong"'],
  [{ stutter: 'yes' }, '"stutter" must be true or false'],
])('refuses %j', async (fields, message) => {
  const result = await check(defineModel({ state: { n: 0 }, actions: [countTo(1)], ...fields }));
  expect(result.error.message).toContain(message);
});
