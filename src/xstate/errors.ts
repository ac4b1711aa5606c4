import { ModelError } from '../support/errors.js';

/** The checker cannot model this. Unlike a throw from the machine's own code, no `onError` may catch it. */
export class Refusal extends ModelError {}

/** A macrostep that does not end. */
export class Livelock extends Refusal {
  constructor(readonly summary: string) {
    super(`ran into a livelock: ${summary}`);
  }
}
