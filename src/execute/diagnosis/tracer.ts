import type { Place } from '../../values/terms/orders.js';
import type { Draft } from '../drafts/draft.js';

/** The user's line may lie many calls out, past a library and the drafts. */
export function here(): Error {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 40;
  const site = new Error('here');
  Error.stackTraceLimit = stackTraceLimit;
  return site;
}

/** Notes where in user code things happen. That is slow, so it is only for a run that is made again to explain itself. */
export class Tracer {
  /** Where each object or function was last stored. */
  readonly stores = new Map<unknown, Error>();
  /** Where the order of a container from each place was first read. */
  readonly orderReads = new Map<Place, Error>();
  /** Where an object that then had two routes was stored. */
  sharing: Error | undefined = undefined;

  stored(item: unknown): void {
    this.stores.set(item, here());
  }

  readOrder({ place }: Draft): void {
    if (place.isKept && !this.orderReads.has(place)) this.orderReads.set(place, here());
  }
}
