export { makePayload, type PayloadOptions } from './client/payload.js';
export type {
  Client,
  ClientRecord,
  ClientSocket,
  CloseMode,
  Family,
  OpenOptions,
  Outcome,
  Payload,
  Protocol,
} from './client/types.js';
export type { FlowFilter } from './conntrack.js';
export { type DeployedEndpoint, deployEndpoint } from './endpoint/deploy.js';
export type { EndpointLog, EndpointRecord } from './endpoint/types.js';
export { Lab, type LinkEnd } from './lab.js';
export type { Flow } from './netlink.js';
export type { LabNode } from './node.js';
export { type LabProbe, probeLab } from './probe.js';
export type { LabProcess } from './process.js';
export { LabError } from './programs.js';
export { createLabTarget, type LabTarget } from './router/lab-target.js';
export { defineLinuxRouter, type LinuxRouter } from './router/linux-router.js';
export { nftMatchesOf } from './router/matches.js';
export { type Capabilities, type Capability, capabilitiesOf, capabilitiesWithout } from './target/capabilities.js';
export { createTarget } from './target/create.js';
export { readEnvFile } from './target/env.js';
export { TargetError, type TargetErrorKind } from './target/errors.js';
export { type Exchange, exchange, type Route, routeOf } from './target/route.js';
export type { Action, Rule } from './target/rules.js';
export type {
  Addresses,
  AppResult,
  BinaryHash,
  HealthCheck,
  Network,
  Part,
  ResetPolicy,
  Target,
  TargetFactory,
  TargetOptions,
  Verb,
} from './target/target.js';
export type { Datagram, Endpoint, UdpSocket } from './udp.js';
