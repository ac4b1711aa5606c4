import type { Mutant } from 'everypath';

/** The known breaks of the reference subject. */
export const FAULTS = [
  'none',
  // Static NAT and port forwarding.
  'shifted-mapping',
  'collapsed-mapping',
  'no-checksum-mark',
  'no-translated-mark',
  'silent-missing-vpc',
  'gates-ignored',
  'unnamed-port-rewritten',
  'port-lookup-broken',
  'address-lookup-broken',
  'first-port-of-address',
  // Masquerade and ICMP.
  'flows-ignored',
  'asking-ignored',
  'allocation-outside',
  'silent-exhaustion',
  'refusal-leaves-flow',
  'vpc-by-prefix',
  'echo-id-kept',
  'quote-kept',
  // ACL and FIB.
  'never-drops',
  'source-from-destination',
  'no-overlay-gate',
  'missing-marks-pass',
  'first-route-wins',
  // An ACL that remembers flows.
  'flow-outlives-allow',
  'open-during-edit',
  'shut-during-edit',
  'edit-forgets-flows',
  // Time and updates.
  'never-expires',
  'expires-early',
  'withdrawn-lingers',
  'order-matters',
  'stale-allocator',
  'stale-lookup',
] as const;

export type Fault = (typeof FAULTS)[number];

export function checkFault(name: string): Fault {
  if (FAULTS.includes(name as Fault)) return name as Fault;
  throw new RangeError(`there is no fault "${name}"; there are: ${FAULTS.join(', ')}`);
}

/** One mutant for each fault, with the properties that it fires. */
export const mutantsFor = (fired: Partial<Record<Fault, string[]>>): Record<string, Mutant> =>
  Object.fromEntries(Object.entries(fired).map(([fault, fires]) => [fault, { params: { fault }, fires }]));

/** The names of some claims in some suites. */
export const claims = (suites: string[], ...names: string[]): string[] =>
  suites.flatMap((suite) => names.map((name) => `${suite}: ${name}`));

/** The floors of properties that a break leaves with nothing to judge. */
export const vacuous = (names: string[]): string[] => names.map((name) => `vacuity of ${name}`);
