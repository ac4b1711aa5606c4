// An ACL that remembers flows, while its rules are edited.
import { defineModel } from 'everypath';
import { aclUpdateSuite, dataplaneSpec } from 'everypath/invariants/dataplane';
import { claims, mutantsFor } from './reference/faults.js';
import { statefulAcl } from './reference/stateful-acl.js';

const fires = (...names: string[]): string[] => claims(['acl update'], ...names);

export default defineModel({ fault: 'none', slots: 2, updates: 1 }, ({ fault, ...options }) => ({
  ...dataplaneSpec(statefulAcl(fault), [aclUpdateSuite(options)]),
  name: 'stateful-acl',
  mutants: mutantsFor({
    'flow-outlives-allow': fires('revocation'),
    'open-during-edit': fires('no lapse'),
    'shut-during-edit': fires('continuity'),
    'edit-forgets-flows': fires('continuity'),
  }),
}));
