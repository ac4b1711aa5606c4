// For a library that builds specs around its user's code and state, as the OpenFlow and dataplane packs do.
export { standingFor } from '../model/stand-ins.js';
export { initialStateOf } from './initial-state.js';
export { Trial } from './trial.js';
