export { describePacket, describeRule } from './describe.js';
export { DirectPaths, StrictDirectPaths } from './direct-paths.js';
export { FlowAffinity } from './flow-affinity.js';
export { MobileNoDrop, NoDrop } from './no-drop.js';
export { NoForgottenPackets } from './no-forgotten-packets.js';
export { NoLoop } from './no-loop.js';
export type { Disturbance, DropCause, OpenFlowCallbacks, OpenFlowTestPoints } from './points.js';
export {
  BROADCAST,
  CONTINUE,
  CONTROLLER,
  type Command,
  type Disposition,
  type Header,
  type Match,
  type Message,
  NO_BUFFER,
  type Packet,
  type PacketAction,
  type Reason,
  type Removal,
  type Rewrite,
  type Rule,
  STOP,
  STRANGER,
  type Version,
} from './protocol.js';
export { ReturnContinueStop } from './return-continue-stop.js';
export {
  accepts,
  type Budget,
  type HostState,
  hostAt,
  type NetworkState,
  packetsInFlight,
  type SwitchState,
} from './state.js';
export { type RoutingPolicy, UseCorrectRoutingTable } from './use-correct-routing-table.js';
