import type { Place } from '../values/orders.js';
import type { Draft } from './drafts/draft.js';

/** Notes where in user code things happen. That is slow, so it is only for a run that is made again to explain itself. */
export class Tracer {
  /** Where each object or function was last stored. */
  readonly stores = new Map<unknown, Error>();
  /** Where the order of a container from each place was first read. */
  readonly orderReads = new Map<Place, Error>();
  /** Where an object that then had two routes was stored. */
  sharing: Error | undefined = undefined;

  stored(item: unknown): void {
    this.stores.set(item, new Error('stored here'));
  }

  readOrder({ place }: Draft): void {
    if (place.isKept && !this.orderReads.has(place)) this.orderReads.set(place, new Error('read here'));
  }
}
