import type { Action, Spec, Step } from 'everypath';
import type { NetworkState, OpenFlowTestPoints, Version } from '../../../../invariants/openflow/index.js';
import type { Controller } from '../controller/controller.js';
import type { Host } from './hosts.js';
import type { Topology } from './topology.js';

export type NetworkSpec = Spec<NetworkState, OpenFlowTestPoints>;
export type NetworkAction = Action<NetworkState, OpenFlowTestPoints>;
export type NetworkStep = Step<OpenFlowTestPoints>;

/** All that is fixed about one network. */
export interface Context {
  readonly topology: Topology;
  readonly hosts: readonly Host[];
  readonly controller: Controller;
  readonly version: Version;
  readonly reordersCommands: boolean;
  readonly canonicalTables: boolean;
  readonly maxHops: number;
  /** The values that a port's counter may have. */
  readonly counters: readonly number[];
}

export const ACTION_NAMES = {
  start: 'start',
  timer: 'controller.timer',
  handle: (sw: string) => `controller.handle(${sw})`,
  processPacket: (sw: string) => `${sw}.process_packet`,
  processCommand: (sw: string) => `${sw}.process_command`,
  reorderCommand: (sw: string) => `${sw}.reorder_command`,
  timeOut: (sw: string) => `${sw}.time_out`,
  send: (host: string) => `${host}.send`,
  discover: (host: string) => `${host}.discover`,
  receive: (host: string) => `${host}.receive`,
  move: (host: string) => `${host}.move`,
};
