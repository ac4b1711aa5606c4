// For a library that builds specs around its user's code and state, as the OpenFlow and dataplane packs do.
export { isWatchingAmbient as isModelRunning } from '../execute/outside/ambient.js';
export { holdingInitialState } from '../model/stand-ins.js';
export {
  ANYTHING,
  BOOLEAN,
  checkFields,
  FUNCTION,
  LIST,
  OBJECT,
  type Rule,
  TEXT,
  wholeNumber,
} from '../support/validate.js';
export { initialStateOf } from './initial-state.js';
export { isPlainObject } from './plain-object.js';
export { Trial } from './trial.js';
