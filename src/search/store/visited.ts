import { type FingerprintTable, newTable } from './fingerprint-table.js';
import { LIST_LENGTH } from './table-segment.js';

/** One thread's way into a table of the fingerprints seen. */
export class VisitedSet {
  constructor(readonly table: FingerprintTable = newTable()) {}

  /** Over all threads. */
  get size(): number {
    return this.table.size;
  }

  /** Call this before adding, which never grows the table. */
  reserve(more: number): void {
    if (!this.table.reserve(more)) throw new RangeError(`the table of states has no room for ${more} more`);
  }

  /**
   * Adds `count` fingerprints of two words each. `tags` has a number for each. Those of the new ones are kept, in order,
   * and their number is the result.
   */
  addAll(prints: Int32Array, tags: Int32Array, count: number): number {
    const { table } = this;
    let added = 0;
    table.enter();
    const { segments, open } = table;
    for (let from = 0; from < count; from += LIST_LENGTH) {
      let left = Math.min(LIST_LENGTH, count - from);
      segments[0].prints.set(prints.subarray(from * 2, (from + left) * 2));
      left = segments[0].dropRecent(left);
      for (let closed = 0; closed < segments.length - 1; closed++) {
        left = segments[closed].dropKnown(left);
        segments[closed + 1].takeListFrom(segments[closed], left);
      }
      left = open.addAll(left);
      const positions = open.tags;
      for (let at = 0; at < left; at++) tags[added++] = tags[from + positions[at]];
    }
    table.leave(added);
    return added;
  }

  has(high: number, low: number): boolean {
    const { table } = this;
    table.enter();
    const isKnown = this.#isAmong(table.segments.length, high, low);
    table.leave(0);
    return isKnown;
  }

  /** True if the fingerprint is new. */
  add(high: number, low: number): boolean {
    const { table } = this;
    table.enter();
    const added = this.#isAmong(table.segments.length - 1, high, low) ? 0 : table.open.kernel.add(high, low);
    table.leave(added);
    return added === 1;
  }

  #isAmong(segments: number, high: number, low: number): boolean {
    for (let index = 0; index < segments; index++) if (this.table.segments[index].kernel.has(high, low)) return true;
    return false;
  }
}

/** The chance that two of this many states share a 64-bit fingerprint. */
export function collisionChance(states: number): number {
  return (states * (states - 1)) / 2 ** 65;
}
