export * from '../../../invariants/openflow/index.js';
export { Application } from './controller/application.js';
export {
  exactMatch,
  FLOOD,
  IN_PORT,
  output,
  type RuleOptions,
  rewrite,
  TO_CONTROLLER,
  TO_TABLE,
} from './controller/commands.js';
export type { NetworkSpec } from './network/context.js';
export type { Faults } from './network/faults.js';
export { inPrefix } from './network/flow-table.js';
export {
  discoverer,
  type HeaderDomains,
  type Host,
  type HostOptions,
  type Outgoing,
  pinger,
  replier,
  replyTo,
  tcpClient,
  tcpServer,
} from './network/hosts.js';
export { type NetworkOptions, network } from './network/network.js';
export { type Endpoint, type Layout, line, ring, type Topology } from './network/topology.js';
export { openVSwitch } from './open-vswitch/adapter.js';
export { type OsKenOptions, osKen } from './os-ken/application.js';
