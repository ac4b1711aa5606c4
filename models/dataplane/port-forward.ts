// Port forwarding: a fixed mapping that is dialled from outside.
import { defineModel } from 'everypath';
import { dataplaneSpec, forwardSuite } from 'everypath/invariants/dataplane';
import { claims, mutantsFor } from './reference/faults.js';
import { referenceSubject } from './reference/subject.js';

const fires = (...names: string[]): string[] => claims(['forward'], ...names);

export default defineModel({ fault: 'none', slots: 2, bits: 2, astray: false }, ({ fault, ...options }) => ({
  ...dataplaneSpec(referenceSubject(fault), [forwardSuite(options)]),
  name: 'port-forward',
  mutants: mutantsFor({
    'shifted-mapping': fires('round trip'),
    'collapsed-mapping': fires('round trip', 'injectivity'),
    'port-lookup-broken': fires('containment'),
    'first-port-of-address': fires('round trip', 'injectivity', 'containment'),
    'unnamed-port-rewritten': fires('frame'),
    'gates-ignored': fires('permission'),
    'silent-missing-vpc': fires('attribution'),
    'no-checksum-mark': fires('marking'),
  }),
}));
