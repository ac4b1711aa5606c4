import { HOST, type Invariant } from '../../model/invariant.js';
import { ModelError } from '../../support/errors.js';
import { isWatchingAmbient } from './ambient.js';

type Stateful = Invariant & { state?: unknown };

function outsideCallbacks(invariant: Invariant, value: unknown): unknown {
  if (!isWatchingAmbient()) return value;
  const field = `${invariant.name}.state`;
  throw new ModelError(`used ${field}, which only the callbacks of ${invariant.name} may use`, { field });
}

/** Points `this.state` at the explored state during callbacks. Outside a search it is the initial value. */
export function bindState(invariant: Stateful): void {
  if (Object.getOwnPropertyDescriptor(invariant, 'state')?.get) return;
  let initial = invariant.state;
  Object.defineProperty(invariant, 'state', {
    enumerable: true,
    get: () => (invariant[HOST] ? invariant[HOST].readState() : outsideCallbacks(invariant, initial)),
    set: (value: unknown) => {
      if (invariant[HOST]) invariant[HOST].writeState(value);
      else initial = outsideCallbacks(invariant, value);
    },
  });
}
