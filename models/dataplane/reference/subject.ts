import { ValueMap, ValueSet, value } from 'everypath';
import type { Marks, Packet, Subject } from 'everypath/invariants/dataplane';
import { checkFault } from './faults.js';
import { applyAcl, applyFib } from './filters.js';
import { applyMapping, installMappings, type Tables } from './mapping.js';
import { ageFlows, configureFlows, type FlowState, lookUpFlow, masquerade, prepareFlows } from './masquerade.js';

/** A whole dataplane in TypeScript: sound, or with one of the known faults. */
export function referenceSubject(faultName = 'none'): Subject<Tables & FlowState> {
  const fault = checkFault(faultName);
  return {
    state: {
      outbound: value([]),
      inbound: value([]),
      flows: new ValueMap(),
      taken: new ValueSet(),
      nextTaken: null,
      generation: false,
    },
    prepare: (next, state) => prepareFlows(state, next),
    configure(config, state) {
      installMappings(state, config, fault);
      configureFlows(state, config, fault);
    },
    tick: (config, state) => ageFlows(state, config, fault),
    receive(packet, _config, state) {
      // The packet may be held, and its marks are then state.
      const { bytes, marks } = lookUpFlow(packet, state);
      return { bytes, marks: value(marks) as Marks };
    },
    process(arrived, config, state) {
      const stages = [
        (packet: Packet) => applyAcl(packet, config, fault),
        (packet: Packet) => applyMapping('static', packet, state, fault),
        (packet: Packet) => applyMapping('forward', packet, state, fault),
        (packet: Packet) => masquerade(packet, config, state, fault),
        (packet: Packet) => applyFib(packet, config, fault),
      ];
      return stages.reduce((packet, stage) => (packet.marks.dropped ? packet : stage(packet)), arrived);
    },
  };
}
