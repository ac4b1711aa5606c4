import {
  always,
  assertConforms,
  assertModel,
  conform,
  coveringPaths,
  defineModel,
  eventually,
  Invariant,
  noDeadlock,
  replay,
  sometimes,
  Violation,
} from 'everypath';
import { LabError } from 'everypath/lab';
import { expect, onTestFinished, test, vi } from 'vitest';
import { COUNTER, folder, ROOT, untilPrinted } from '../cli/support.js';

const stack = defineModel({
  name: 'stack',
  state: { items: [] as string[] },
  actions: [
    { name: 'push', when: (s) => s.items.length < 4, run: (s, step) => void s.items.push(step.choose(['a', 'b'])) },
    { name: 'pop', when: (s) => s.items.length > 0, run: (s) => void s.items.pop() },
  ],
});

/** It throws on a step that the model does not allow, so no shrinking may try one. */
function realStack({ lies = (_items: string[], _pops: number) => false, ...more } = {}) {
  let items: string[] = [];
  let pops = 0;
  return {
    reset() {
      [items, pops] = [[], 0];
    },
    apply({ action, choices }) {
      if (items.length === (action === 'pop' ? 0 : 4)) throw new Error('not a path of the model');
      if (action === 'pop') pops += items.splice(-1).length;
      else items.push(choices[0]);
    },
    observe: () => (lies(items, pops) ? 'a lie' : items.join('')),
    expect: (s) => s.items.join(''),
    teardown: vi.fn(),
    ...more,
  };
}
const words = ({ trace }) => trace.map(({ action, choices }) => choices[0] ?? action).join(' ');

test('a faithful system conforms, in few paths', async () => {
  const adapter = realStack();
  const result = await assertConforms(stack, { adapter });
  expect(result).toMatchObject({ verdict: 'pass', states: 31, transitions: 60, covered: 60, total: 60, warnings: [] });
  expect(result.paths).toBeLessThan(10);
  expect(adapter.teardown).toHaveBeenCalledOnce();
});

test.for([
  { lies: (items) => items.join('') === 'bab', shrunk: 'b a b' },
  { lies: (_, pops) => pops === 2, shrunk: 'a a pop pop' },
  { lies: (items, pops) => pops > 0 && items.length === 4, shrunk: 'a a a a pop a' },
])('shrinks to $shrunk, with any number of workers', async ({ lies, shrunk }) => {
  for (const workers of [1, 3]) {
    const { verdict, violations } = await conform(stack, { adapter: () => realStack({ lies }), workers });
    expect(verdict).toBe('violation');
    const [found] = violations;
    expect(words(found).split(' ').sort()).toEqual(shrunk.split(' ').sort());
    expect(found).toMatchObject({ invariant: 'conformance', shortest: true, departure: { observed: 'a lie' } });
    expect(await replay(stack, found, { adapter: realStack({ lies }) })).toMatchObject({ reproduced: true });
    expect(await replay(stack, found, { adapter: realStack() })).toMatchObject({ verdict: 'pass' });
  }
});

test('a divergence that does not repeat is flaky', async () => {
  let calls = 0;
  const { verdict, violations } = await conform(stack, { adapter: realStack({ lies: () => ++calls === 5 }) });
  expect(verdict).toBe('violation');
  expect(violations[0]).toMatchObject({ flaky: true, message: expect.stringContaining('flaky, in 1 of 3 runs') });
});

test.for([
  { apply: () => new Promise(() => {}), says: 'apply timed out after 0.05 s at step 1, "push"' },
  { reset: () => Promise.reject(new Error('gone')), says: 'reset threw: gone' },
  { expect: () => Promise.reject(new Error('slip')), says: 'expect threw at step 1, "push": slip' },
  { observe: () => Promise.reject(new LabError('no lab')), says: 'observe threw at step 1, "push": no lab' },
  {
    observe: vi.fn(() => 'any').mockRejectedValueOnce(new Error('blip')),
    matches: () => true,
    says: 'blip. That did not repeat',
  },
  { refuse: () => true, says: 'refuse returned true' },
])('$says is an error, and is torn down', async ({ says, ...more }) => {
  const adapter = realStack(more);
  const result = await conform(stack, { adapter, stepTimeout: 0.05 });
  expect(result).toMatchObject({ verdict: 'error', violations: [], error: { message: expect.stringContaining(says) } });
  expect(adapter.teardown).toHaveBeenCalledOnce();
});

test('paths go round a refusal, and what is left out makes the run incomplete', async () => {
  const refuse = ({ steps }) => (steps.some(({ choices }) => choices[0] === 'b') ? 'no b here' : undefined);
  const adapter = realStack({ refuse, lies: (items) => items.includes('b') });
  const result = await conform(stack, { adapter });
  expect(result).toMatchObject({ verdict: 'incomplete', covered: 8, total: 60, refusals: ['no b here'] });
  const refused = await replay(stack, { trace: [{ action: 'push', choices: ['b'] }] }, { adapter });
  expect(refused.error?.message).toBe('the adapter refuses this path: no b here');
});

test('what is not everything is incomplete, and only a sample that was asked for is asserted', async () => {
  const adapter = realStack();
  for (const limit of [{ maxStates: 5 }, { maxPaths: 1 }, { maxDepth: 2 }, { maxTime: 0 }]) {
    await expect(assertConforms(stack, { adapter, ...limit })).rejects.toThrow('? incomplete');
  }
  expect(await assertConforms(stack, { adapter, seed: 1 })).toMatchObject({ verdict: 'incomplete', paths: 100 });
  const still = defineModel({ state: { items: [] }, actions: [] });
  expect((await conform(still, { adapter })).incomplete?.reason).toBe('no-steps');
});

test("the model's violations at the start and the end of a path count too, in a sample as well", async () => {
  const reportingAt = (point: string) => {
    const invariant = new (class extends Invariant {})(point);
    return Object.assign(invariant, {
      [`${point}_cb`]: () => invariant.reportViolation(new Violation(invariant, 'no')),
    });
  };
  const once = defineModel({
    state: { items: [] as string[] },
    actions: [
      { name: 'push', when: (s) => s.items.length < 1, run: (s, step) => void s.items.push(step.choose(['a'])) },
    ],
    invariants: [reportingAt('path_start'), reportingAt('path_end'), noDeadlock()],
  });
  for (const options of [{}, { seed: 1 }]) {
    const { verdict, violations } = await conform(once, { adapter: realStack(), ...options });
    expect(verdict).toBe('violation');
    expect(violations.map(({ invariant, trace }) => `${invariant} ${trace.length}`)).toEqual(
      [/path_start 0/, /path_end 1/, /deadlock 1/i].map((name) => expect.stringMatching(name)),
    );
  }
});

test.for([{}, { seed: 1 }, { maxStates: 20 }])('a model that breaks its invariant fails, given %o', async (options) => {
  const invariants = [always('low', (s: { items: string[] }) => s.items.length < 4)];
  const asserting = assertConforms(stack, { invariants, adapter: realStack(), ...options });
  await expect(asserting).rejects.toThrow('✗ the model itself is wrong');
  const [found] = (await asserting.catch((error) => error.result)).violations;
  expect(await replay(stack, found, { invariants })).toMatchObject({ reproduced: true });
});

test('so does one with a property that only the whole graph decides, or that throws', async () => {
  const judged = (property) => conform(stack, { invariants: [property], adapter: realStack() });
  for (const kind of [sometimes, eventually]) {
    const result = await judged(kind('five', (s) => s.items.length === 5));
    expect(result).toMatchObject({ verdict: 'violation', violations: [{ invariant: 'five' }] });
  }
  expect((await judged(always('broken', (s) => s.items[0].length > 0))).verdict).toBe('error');
});

test('an adapter that sees nothing is an error', async () => {
  const adapter = realStack({ observe() {}, expect() {} });
  const error = { verdict: 'error', error: { message: expect.stringContaining('returned nothing at every step') } };
  expect(await conform(stack, { adapter })).toMatchObject(error);
  expect(await replay(stack, { trace: [{ action: 'push', choices: ['a'] }] }, { adapter })).toMatchObject(error);
  const rarely = realStack({ observe: (popped) => popped, apply: ({ action }) => action === 'pop' || undefined });
  rarely.expect = (_, { action }) => action === 'pop' || undefined;
  expect((await conform(stack, { adapter: rarely })).verdict).toBe('pass');
});

test('an observation that cannot be seen into is an error', async () => {
  const adapter = realStack({ observe: () => [Promise.resolve(1)], expect: () => [Promise.resolve(2)] });
  const error = {
    verdict: 'error',
    error: { message: expect.stringContaining('observed[0] is an instance of Promise') },
  };
  expect(await conform(stack, { adapter })).toMatchObject(error);
  expect(await replay(stack, { trace: [{ action: 'push', choices: ['a'] }] }, { adapter })).toMatchObject(error);
});

test('assertions that pass print their warnings', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const idle = defineModel({
    name: 'idle',
    state: { items: [] },
    actions: [
      { name: 'never', when: (s) => s.items.length > 0, run() {} },
      { name: 'stay', run() {} },
    ],
  });
  await assertModel(idle);
  await assertConforms(idle, { adapter: realStack({ apply() {} }) });
  expect(warn.mock.calls).toEqual([1, 2].map(() => ['warning: idle: action "never" was never enabled']));
});

test.for([{}, { seed: 1 }])('the order of a Set is that of the path, given %o', async (options) => {
  const add = { name: 'add', run: (s, step) => void s.set.add(step.choose(['a', 'b', 'c'])) };
  const evict = { name: 'evict', when: (s) => s.set.size > 2, run: (s) => void s.set.delete([...s.set][0]) };
  // Without evict, only the adapter observes the order.
  for (const actions of [[add], [add, evict]]) {
    const model = defineModel({ state: { set: new Set<string>() }, actions });
    const real = new Set<unknown>();
    const adapter = {
      setup: vi.fn(),
      reset: () => real.clear(),
      apply: ({ choices }) => (choices.length > 0 ? real.add(choices[0]) : real.delete([...real][0])),
      observe: () => [...real],
      expect: (s) => [...s.set],
    };
    await assertConforms(model, { adapter, ...options });
    expect(adapter.setup).toHaveBeenCalledOnce();
    expect((await coveringPaths(model, options)).paths.length).toBeGreaterThan(0);
  }
});

test('workers may not share an adapter', async () => {
  expect((await conform(stack, { adapter: realStack(), workers: 2 })).error?.message).toContain('of its own');
});

const ADAPTER = (apply: string) => `let n = 0;
export default {
  reset() { n = 0; },
  async apply({ choices }) { ${apply}; n = Math.min(3, n + choices[0]); },
  observe: () => n,
  expect: (s) => s.n,
  teardown() { console.error('torn down'); },
};`;

test('the command gives each worker an instance of the adapter file', async () => {
  const { run } = folder({ 'm.ts': COUNTER, 'a.ts': ADAPTER('await new Promise((done) => setTimeout(done, 5))') });
  const { exitCode, stderr } = await run('conform', 'm.ts', '--adapter', 'a.ts', '--workers', '3');
  expect([exitCode, stderr]).toEqual([0, 'torn down\ntorn down\ntorn down']);
  expect(await run('conform', 'm.ts')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--adapter') });
});

test('Ctrl-C tears the system down', async () => {
  const wait = `console.error('busy'); await new Promise((done) => process.once('SIGINT', done))`;
  const { start } = folder({ 'm.ts': COUNTER, 'a.ts': ADAPTER(wait) });
  const child = start(['conform', 'm.ts', '--adapter', 'a.ts', '--json']);
  await untilPrinted(child.stderr, 'busy');
  child.kill('SIGINT');
  const { exitCode, stdout, stderr } = await child;
  expect([exitCode, JSON.parse(String(stdout)).incomplete.reason]).toEqual([3, 'interrupted']);
  expect(stderr).toContain('torn down');
});

test('a version 1 trace of a divergence still replays', async () => {
  const adapter = 'export default { reset() {}, apply() {}, observe: () => 1n, expect: (s) => s.total };';
  const { json } = folder({ 'a.ts': adapter });
  const trace = `${ROOT}/test/fixtures/trace-v1/conformance.json`;
  expect(await json('replay', trace, '--adapter', 'a.ts')).toMatchObject({ exitCode: 1, reproduced: true });
  expect(await json('replay', trace)).toMatchObject({ exitCode: 0, warnings: [expect.stringContaining('adapter')] });
});
