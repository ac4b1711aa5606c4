import { totalmem } from 'node:os';
import { type KernelMemory, newMemory } from '../state/kernel.js';
import { TableSegment } from './table-segment.js';

const FIRST_BITS = 10;
/** The largest power of two that fits in one WebAssembly memory. */
const SEGMENT_BITS = 28;
const MOST_SEGMENTS = 256;
const MAX_LOAD = 0.75;
/** How full a segment may get when there is no memory for more, or while another thread prepares it. */
const LAST_LOAD = 0.92;
/**
 * Threads make room one by one and then add all at once, so each asks for this many times its batch, times their number.
 * All their batches together are then under a sixteenth of a segment. That fits above even the last load, and in a new
 * segment, which starts at an eighth.
 */
const MARGIN_PER_THREAD = 16;
const NEW_SEGMENT_SHRINK = 3;

// The words of the header. SIZE and BITS are of the OPEN segment, and from CLOSED_SIZES on are the sizes of those before.
// USERS counts the threads inside the table, and is MOVING while the one that is PREPARING changes it.
const [SIZE, BITS, OPEN, USERS, PREPARING, WAITING_TO_MOVE, CLOSED_SIZES] = [0, 1, 2, 3, 4, 5, 6];
const MOVING = -1;

/** What another thread needs to use the same table. */
export interface TableHandle {
  header: Int32Array;
  memories: KernelMemory[];
  seats: number;
  seed: number;
  segmentBits: number;
}

/** `seats` is the most threads that will ever share it. */
export function newTable(seats = 1, segmentBits = SEGMENT_BITS): FingerprintTable {
  const header = new Int32Array(CLOSED_SIZES + MOST_SEGMENTS);
  header[BITS] = FIRST_BITS;
  // Fingerprints that come in the order of one table would crowd together in another with the same seed.
  const seed = process.hrtime()[1];
  return new FingerprintTable({ header, memories: [newMemory()], seats, seed, segmentBits }, 0);
}

/**
 * A set of fingerprints that threads can share. It is a row of segments: the last one is open and doubles in place, and
 * those before it are as large as they can be, and only read.
 */
export class FingerprintTable {
  /** As of the latest `enter` or `reserve`. */
  readonly segments: TableSegment[] = [];
  open = undefined as unknown as TableSegment;
  #isShared: boolean;
  #header: Int32Array;

  /** Seat zero is that of the thread that made the table. */
  constructor(
    readonly handle: TableHandle,
    readonly seat: number,
  ) {
    this.#header = handle.header;
    this.#isShared = seat > 0;
    this.enter();
    this.leave(0);
  }

  get size(): number {
    const header = this.#header;
    let size = header[SIZE];
    for (let segment = 0; segment < header[OPEN]; segment++) size += header[CLOSED_SIZES + segment];
    return size;
  }

  share(): TableHandle {
    const { handle } = this;
    if (this.#isShared) return handle;
    // A thread cannot be handed a memory in the middle of its work, and an unused one costs only addresses.
    const wanted = Math.min(totalmem() / (8 * 2 ** handle.segmentBits), MOST_SEGMENTS);
    while (handle.memories.length < wanted) handle.memories.push(newMemory());
    handle.header = new Int32Array(new SharedArrayBuffer(this.#header.byteLength));
    handle.header.set(this.#header);
    this.#header = handle.header;
    this.#isShared = true;
    return handle;
  }

  /** Infinite if the table cannot grow that far. */
  bytesToReserve(more: number): number {
    const { segmentBits, memories } = this.handle;
    const [bits, held] = [this.#bitsFor(more), 8 * 2 ** this.#header[BITS]];
    if (bits <= segmentBits) return 8 * 2 ** bits - held;
    const isLast = this.#header[OPEN] + 1 === (this.#isShared ? memories.length : MOST_SEGMENTS);
    const nextBits = this.#nextSegmentBits(more);
    return isLast || nextBits > segmentBits ? Infinity : 8 * 2 ** segmentBits - held + 8 * 2 ** nextBits;
  }

  canSqueezeIn(more: number): boolean {
    // The size is read first, as it is written last.
    return (
      Atomics.load(this.#header, SIZE) + this.#withMargin(more) <= 2 ** Atomics.load(this.#header, BITS) * LAST_LOAD
    );
  }

  /** False if there is no room for that many more, nor any way to make it. */
  reserve(more: number): boolean {
    const header = this.#header;
    while (this.#bitsFor(more) > header[BITS]) {
      if (Atomics.compareExchange(header, PREPARING, 0, 1) !== 0) {
        if (this.canSqueezeIn(more)) return true;
        Atomics.wait(header, PREPARING, 1, 1);
        continue;
      }
      try {
        if (this.bytesToReserve(more) === Infinity) return this.canSqueezeIn(more);
        this.#enlarge(more);
      } finally {
        Atomics.store(header, PREPARING, 0);
        Atomics.notify(header, PREPARING);
      }
    }
    return true;
  }

  /** The table does not move between this and `leave`. */
  enter(): void {
    const header = this.#header;
    while (this.#isShared) {
      const users = Atomics.load(header, USERS);
      if (users === MOVING || Atomics.load(header, WAITING_TO_MOVE) > 0) Atomics.wait(header, USERS, users, 1);
      else if (Atomics.compareExchange(header, USERS, users, users + 1) === users) break;
    }
    this.#look();
  }

  leave(added: number): void {
    const header = this.#header;
    if (!this.#isShared) {
      header[SIZE] += added;
      return;
    }
    Atomics.add(header, SIZE, added);
    Atomics.sub(header, USERS, 1);
    if (Atomics.load(header, WAITING_TO_MOVE) > 0) Atomics.notify(header, USERS);
  }

  /** The fingerprints, two words each, in lists of at most `count`. No thread may add meanwhile. */
  *contents(count: number): Generator<Int32Array> {
    this.#look();
    for (const segment of this.segments) yield* segment.contents(count);
  }

  #withMargin(more: number): number {
    return this.#isShared ? more * this.handle.seats * MARGIN_PER_THREAD : more;
  }

  #bitsFor(more: number, size = Atomics.load(this.#header, SIZE), fewest = this.#header[BITS]): number {
    let bits = fewest;
    while (size + this.#withMargin(more) > 2 ** bits * MAX_LOAD) bits++;
    return bits;
  }

  #nextSegmentBits(more: number): number {
    return this.#bitsFor(more, 0, this.handle.segmentBits - NEW_SEGMENT_SHRINK);
  }

  #segment(index: number): TableSegment {
    const { memories, seats, seed } = this.handle;
    memories[index] ??= newMemory();
    return new TableSegment(memories[index], this.seat, seats, seed);
  }

  /** Catches up with the header. */
  #look(): void {
    const { segments } = this;
    while (segments.length <= this.#header[OPEN]) {
      segments.at(-1)?.look(this.handle.segmentBits);
      this.open = this.#segment(segments.length);
      segments.push(this.open);
    }
    this.open.look(this.#header[BITS]);
  }

  /** Only the thread that is PREPARING calls this. */
  #enlarge(more: number): void {
    const header = this.#header;
    const { segmentBits } = this.handle;
    this.#look();
    const wanted = this.#bitsFor(more);
    const bits = Math.min(wanted, segmentBits);
    if (bits > header[BITS]) {
      this.open.prepare(bits);
      this.#alone(() => {
        this.open.grow(bits);
        Atomics.store(header, BITS, bits);
      });
    } else if (wanted > bits) {
      const nextBits = this.#nextSegmentBits(more);
      this.#segment(header[OPEN] + 1).prepare(nextBits);
      this.#alone(() => {
        header[CLOSED_SIZES + header[OPEN]++] = header[SIZE];
        Atomics.store(header, BITS, nextBits);
        Atomics.store(header, SIZE, 0);
      });
      this.#look();
    }
  }

  #alone(change: () => void): void {
    const header = this.#header;
    Atomics.store(header, WAITING_TO_MOVE, 1);
    while (Atomics.compareExchange(header, USERS, 0, MOVING) !== 0) Atomics.wait(header, USERS, header[USERS], 1);
    try {
      change();
    } finally {
      Atomics.store(header, WAITING_TO_MOVE, 0);
      Atomics.store(header, USERS, 0);
      Atomics.notify(header, USERS);
    }
  }
}
