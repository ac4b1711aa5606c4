import Denque from 'denque';
import { conform, defineModel, replay } from 'everypath';
import { expect, test } from 'vitest';
import { COUNTER, folder } from '../cli/support.js';

const steps = ({ trace }) => trace.map(({ action, choices }) => `${action}${choices.join('')}`).join(' ');

test("denque's splice, which throws, is a shrunk finding", async () => {
  const list = defineModel({
    state: { items: [] as number[] },
    actions: [
      { name: 'push', when: (s) => s.items.length < 3, run: (s) => void s.items.push(0) },
      { name: 'shift', when: (s) => s.items.length > 0, run: (s) => void s.items.shift() },
      { name: 'splice', when: (s) => s.items.length === 2, run: (s) => void s.items.splice(1, 2, 1) },
    ],
  });
  let real: Denque;
  const calls = { push: () => real.push(0), shift: () => real.shift(), splice: () => real.splice(1, 2, 1) };
  const adapter = {
    reset() {
      real = new Denque();
    },
    apply: ({ action }) => calls[action](),
    observe: () => real.toArray(),
    expect: (s) => s.items,
  };
  const { verdict, violations } = await conform(list, { adapter });
  expect([verdict, violations.map(steps)]).toEqual(['violation', ['push push splice']]);
  expect(violations[0]).toMatchObject({ shortest: true, departure: { step: 3, threw: expect.any(String) } });
  expect(await replay(list, violations[0], { adapter })).toMatchObject({ verdict: 'violation', reproduced: true });
  expect((await replay(list, { trace: violations[0].trace }, { adapter })).verdict).toBe('error');
});

/** Three lamps, which work only once the power is on. */
const lamps = defineModel({
  state: { power: false, lit: [false, false, false] },
  actions: [
    { name: 'power', run: (s) => void Object.assign(s, { power: !s.power }) },
    [0, 1, 2].map((i) => ({
      name: `flip(${i})`,
      when: (s) => s.power,
      run: (s) => void s.lit.splice(i, 1, !s.lit[i]),
    })),
    { name: 'count', run() {} },
  ],
});

function realLamps(fault: (action: string, lit: number, power: boolean) => object | undefined | false) {
  let [power, lit] = [false, [false, false, false]];
  const count = (all: boolean[]) => all.filter(Boolean).length;
  return {
    reset() {
      [power, lit] = [false, [false, false, false]];
    },
    apply({ action }) {
      if (action === 'power') power = !power;
      else if (action !== 'count') lit[action[5]] = !lit[action[5]];
      return action;
    },
    observe: (action) => ({ hum: 'quiet', lit: count(lit), ...fault(action, count(lit), power) }),
    expect: (s) => ({ hum: 'quiet', lit: count(s.lit) }),
  };
}

test.for([1, 3])(
  'all gives one shortest path for each symptom and tries every step, on %i workers',
  async (workers) => {
    const adapter = () =>
      realLamps((action, lit, power) => {
        if (action === 'count' && lit === 3) throw new Error(`fuse ${Number(power)} blew`);
        return action === 'count' ? lit > 0 && { lit: lit + 1 } : action === 'flip(2)' && lit === 2 && { hum: 'loud' };
      });
    const result = await conform(lamps, { adapter, workers, all: true });
    expect(result).toMatchObject({ verdict: 'violation', covered: 56, total: 56 });
    expect(Object.fromEntries(result.violations.map(({ symptom, trace }) => [symptom, trace.length]))).toEqual({
      'count: observed.lit': 3,
      'count: threw fuse N blew': 5,
      'flip: observed.hum loud for quiet': 3,
    });
    expect((await conform(lamps, { adapter, workers })).violations).toHaveLength(1);
  },
);

test.for([{}, { seed: 1 }])('a fault in the only way in hides nothing behind it, given %o', async (options) => {
  const adapter = realLamps((action, lit, power) =>
    action === 'power' ? power && { hum: 'loud' } : lit === 3 && action === 'count' && { lit: 0 },
  );
  const { violations } = await conform(lamps, { adapter, all: true, ...options });
  expect(violations.map(({ message }) => message.replace(/: exp.*}/, ''))).toEqual([
    'at step 1, power',
    'at step 5, count, after an earlier divergence',
  ]);
  expect((await replay(lamps, violations[1], { adapter })).departure?.step).toBe(5);
});

test('what only follows from a divergence is no symptom, and is not covered', async () => {
  const adapter = realLamps((_, __, power) => power && { hum: 'loud' });
  const { violations, covered } = await conform(lamps, { adapter, all: true });
  expect(violations.map(steps)).toEqual(['power']);
  expect(covered).toBeLessThan(56);
});

test('all passes a faithful system in the same paths, and obeys a limit', async () => {
  const adapter = realLamps(() => false);
  const { paths } = await conform(lamps, { adapter });
  expect(await conform(lamps, { adapter, all: true })).toMatchObject({ verdict: 'pass', paths });
  const faulty = realLamps((action) => action === 'count' && { lit: 9 });
  expect(await conform(lamps, { adapter: faulty, all: true, maxPaths: 4 })).toMatchObject({
    verdict: 'violation',
    paths: 4,
    incomplete: { reason: 'max-paths' },
  });
});

test('the command saves each symptom, and a throw replays', async () => {
  const { json, run } = folder({
    'm.ts': COUNTER,
    'a.ts': `let n = 0; export default { reset() { n = 0; }, expect: (s) => s.n, observe: () => (n === 2 ? 0 : n),
      apply({ choices }) { n += choices[0]; if (n > 2) throw new Error('too far'); } };`,
  });
  const { exitCode, violations } = await json('conform', 'm.ts', '--adapter', 'a.ts', '--all');
  expect([exitCode, new Set(violations.map(({ traceFile }) => traceFile)).size]).toEqual([1, 2]);
  const { traceFile, location } = violations.find(({ departure }) => departure.threw);
  expect(location).toContain('a.ts:2:');
  expect(await run('replay', traceFile, '--adapter', 'a.ts')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('at step 2, add: threw: too far'),
  });
});
