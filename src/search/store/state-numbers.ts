/** The number of a state that the search left out. It is larger than any other. */
export const OUTSIDE = 2 ** 31 - 1;

const FIRST_CAPACITY = 1 << 10;
const MAX_LOAD = 0.7;
/** A run of plain loads overlaps its waits for memory, as lookups that branch on the result cannot. */
const WARMED = 256;
const RECENT_ENTRIES = 1 << 15;

/**
 * Numbers fingerprints in the order in which they are added. The table is open-addressed, with three words an entry:
 * high, low, and the number plus one, so that zero marks an empty entry. As in the visited set, a low word of zero
 * counts as one, and a small table of recent entries answers most questions.
 */
export class StateNumbers {
  size = 0;
  /** Only so that the loads which warm the cache are not optimised away. */
  loaded = 0;
  #table: Int32Array;
  #shift: number;
  readonly #recent = new Int32Array(RECENT_ENTRIES * 3);

  /** A table for this many states. Once one thread has filled it, any can look in it. */
  static sharedTable(states: number): Int32Array {
    const capacity = Math.max(2 ** Math.ceil(Math.log2((states + 1) / MAX_LOAD)), FIRST_CAPACITY);
    return new Int32Array(new SharedArrayBuffer(capacity * 12));
  }

  constructor(table: Int32Array = new Int32Array(FIRST_CAPACITY * 3)) {
    this.#table = table;
    this.#shift = 32 - Math.log2(table.length / 3);
  }

  /** `prints` has two words for each. */
  addEach(prints: Int32Array): void {
    for (let from = 0; from < prints.length; from += WARMED * 2) {
      const to = Math.min(from + WARMED * 2, prints.length);
      for (let at = from; at < to; at += 2) this.loaded ^= this.#table[(prints[at] >>> this.#shift) * 3];
      for (let at = from; at < to; at += 2) this.add(prints[at], prints[at + 1]);
    }
  }

  /** Writes the number of each fingerprint, from `offset` on. */
  lookUp(prints: Int32Array, into: Int32Array, offset: number): void {
    const table = this.#table;
    const shift = this.#shift;
    const recent = this.#recent;
    const missed = new Int32Array(WARMED);
    for (let at = 0, count = prints.length / 2; at < count; ) {
      let misses = 0;
      for (; at < count && misses < WARMED; at++) {
        const high = prints[at * 2];
        const entry = (high & (RECENT_ENTRIES - 1)) * 3;
        if (recent[entry] === high && recent[entry + 1] === (prints[at * 2 + 1] || 1))
          into[offset + at] = recent[entry + 2] - 1;
        else missed[misses++] = at;
      }
      let loaded = 0;
      for (let miss = 0; miss < misses; miss++) {
        const home = (prints[missed[miss] * 2] >>> shift) * 3;
        loaded ^= table[home] ^ table[Math.min(home + 8, table.length - 1)];
      }
      this.loaded = loaded;
      for (let miss = 0; miss < misses; miss++) {
        const high = prints[missed[miss] * 2];
        const low = prints[missed[miss] * 2 + 1] || 1;
        const stored = table[this.#find(high, low) + 2];
        into[offset + missed[miss]] = stored === 0 ? OUTSIDE : stored - 1;
        if (stored !== 0) this.#remember(high, low, stored);
      }
    }
  }

  /** About how many bytes adding `more` would allocate. */
  bytesToAdd(more: number): number {
    return this.#isFull(more) ? this.#table.byteLength * 2 : 0;
  }

  add(high: number, low: number): void {
    if (this.#isFull(1)) this.#grow();
    this.#put(high, low || 1, ++this.size);
    this.#remember(high, low || 1, this.size);
  }

  /** A state's number, or OUTSIDE. */
  numberOf(high: number, low: number): number {
    const stored = this.#table[this.#find(high, low || 1) + 2];
    return stored === 0 ? OUTSIDE : stored - 1;
  }

  #isFull(more: number): boolean {
    return (this.size + more) * 3 > this.#table.length * MAX_LOAD;
  }

  #grow(): void {
    const old = this.#table;
    this.#table = new Int32Array(old.length * 2).fill(0);
    this.#shift--;
    for (let entry = 0; entry < old.length; entry += 3) {
      if (old[entry + 2] !== 0) this.#put(old[entry], old[entry + 1], old[entry + 2]);
    }
  }

  #remember(high: number, low: number, stored: number): void {
    write(this.#recent, (high & (RECENT_ENTRIES - 1)) * 3, high, low, stored);
  }

  #put(high: number, low: number, stored: number): void {
    write(this.#table, this.#find(high, low), high, low, stored);
  }

  #find(high: number, low: number): number {
    const table = this.#table;
    let entry = (high >>> this.#shift) * 3;
    while (table[entry + 2] !== 0 && (table[entry] !== high || table[entry + 1] !== low)) {
      entry += 3;
      if (entry === table.length) entry = 0;
    }
    return entry;
  }
}

function write(table: Int32Array, entry: number, high: number, low: number, stored: number): void {
  table[entry] = high;
  table[entry + 1] = low;
  table[entry + 2] = stored;
}
