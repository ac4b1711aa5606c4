export type { Envelope } from '../model/spec.js';
export type { Actor, Self } from './actor.js';
export {
  linearizable,
  linearization,
  type RegisterOperation,
  register,
  type SequentialObject,
  sequentiallyConsistent,
  sequentialOrder,
} from './consistency.js';
export { type Call, completed, type History, invoked } from './history.js';
export { inFlight, type NetworkOptions } from './network.js';
export { type ActorState, actorSystem, type CrashOptions, type SystemOptions } from './system.js';
