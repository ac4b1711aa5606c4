import { ValueSet } from 'everypath';
import {
  type AclRule,
  contains,
  type Headers,
  parsePacket,
  REMOTE_VPC,
  type Subject,
} from 'everypath/invariants/dataplane';
import { checkFault } from './faults.js';
import { dropped } from './packets.js';

const permits = (rules: readonly AclRule[], { protocol, from, to }: Headers): boolean =>
  rules.find(
    (rule) =>
      (rule.protocol ?? protocol) === protocol &&
      (!rule.from || contains(rule.from, from)) &&
      (!rule.to || contains(rule.to, to)),
  )?.action !== 'deny';

/** An ACL that remembers the flows that it let out, and lets their later packets pass without asking the rules. */
export function statefulAcl(faultName = 'none'): Subject<{ flows: ValueSet<Headers>; isEditing: boolean }> {
  const fault = checkFault(faultName);
  return {
    state: { flows: new ValueSet(), isEditing: false },
    prepare(_next, state) {
      state.isEditing = true;
    },
    configure({ acl }, state) {
      state.isEditing = false;
      for (const flow of state.flows) {
        const isKept = fault === 'flow-outlives-allow' || (fault !== 'edit-forgets-flows' && permits(acl, flow));
        if (!isKept) state.flows.delete(flow);
      }
    },
    process(packet, { acl }, { flows, isEditing }) {
      if (isEditing && fault === 'open-during-edit') return packet;
      if (isEditing && fault === 'shut-during-edit') return dropped(packet, 'the rules are being edited');
      const { protocol, from, to } = parsePacket(packet.bytes);
      const isInbound = packet.marks.sourceVpc === REMOTE_VPC;
      const flow = isInbound ? { protocol, from: to, to: from } : { protocol, from, to };
      if (flows.has(flow)) return packet;
      if (!permits(acl, { protocol, from, to })) return dropped(packet, 'a rule denies it');
      if (!isInbound) flows.add(flow);
      return packet;
    },
  };
}
