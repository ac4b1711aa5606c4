import { check, mutate, simulate } from 'everypath';
import { expect, test } from 'vitest';
import acl from '../../../models/dataplane/acl.js';
import fib from '../../../models/dataplane/fib.js';
import icmp from '../../../models/dataplane/icmp.js';
import masquerade from '../../../models/dataplane/masquerade.js';
import portForward from '../../../models/dataplane/port-forward.js';
import reconfigure from '../../../models/dataplane/reconfigure.js';
import statefulAcl from '../../../models/dataplane/stateful-acl.js';
import staticNat from '../../../models/dataplane/static-nat.js';

const MODELS = { staticNat, portForward, masquerade, icmp, acl, statefulAcl, fib, reconfigure };
const claimOf = (name: string) => name.split(': ')[1];

test.for(Object.keys(MODELS))('%s passes, and its breaks fire as listed', { timeout: 400_000 }, async (name) => {
  const { verdict, plain, mutants } = await mutate(MODELS[name], { params: name === 'masquerade' ? { flows: 2 } : {} });
  expect(plain).toMatchObject({ verdict: 'pass', warnings: [] });
  expect(mutants.map(({ fired }) => fired.toSorted())).toEqual(mutants.map(({ fires }) => fires.toSorted()));
  expect(verdict).toBe('pass');
});

test('every claim has a break that fires it', () => {
  const specs = Object.values(MODELS).map((model) => model.build(model.defaults as never));
  const fired = specs.flatMap(({ mutants = {} }) => Object.values(mutants).flatMap(({ fires }) => fires));
  const broken = new Set(fired.filter((name) => !name.startsWith('vacuity')).map(claimOf));
  const claims = specs.flatMap(({ invariants = [] }) => (invariants as { name: string }[][]).flat());
  // That one is about the generator, not the subject, and is broken in config.test.ts.
  expect(new Set(claims.map(({ name }) => claimOf(name)))).toEqual(broken.add('valid configuration'));
});

test('marking everything up front makes every packet allocate anew', async () => {
  const [violation] = (await check(masquerade, { params: { markUpFront: true } })).violations;
  expect(violation.invariant).toBe('masquerade: stability');
  expect(violation.trace.slice(2).map(({ action }) => action)).toEqual(['send(masquerade)', 'send(masquerade)']);
});

test('larger configurations are sampled', async () => {
  const options = { seed: 1, walks: 25, maxDepth: 12, params: { slots: 3, bits: 2 } };
  expect(await simulate(staticNat, options)).toMatchObject({ verdict: 'incomplete', violations: [] });
  const broken = await simulate(staticNat, { ...options, params: { ...options.params, fault: 'shifted-mapping' } });
  expect(claimOf(broken.violations[0].invariant)).toBe('round trip');
});
