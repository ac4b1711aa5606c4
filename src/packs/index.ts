// For a library that builds specs around its user's code and state, as the OpenFlow and dataplane packs do.
export { isWatchingAmbient as isModelRunning } from '../execute/outside/ambient.js';
export { standingFor } from '../model/stand-ins.js';
export { initialStateOf } from './initial-state.js';
export { Trial } from './trial.js';
