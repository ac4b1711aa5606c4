import { totalmem } from 'node:os';
import { type KernelMemory, newMemory } from '../../execute/kernel.js';
import { LOCK_WORDS, TableLock } from './table-lock.js';
import { BUCKET_ENTRIES, ENTRY_BYTES, MAX_GROWTH, piecesOf, TableSegment } from './table-segment.js';

const FIRST_BUCKETS = 128;
/** The largest power of two that fits in one WebAssembly memory. */
const SEGMENT_BITS = 28;
const MOST_SEGMENTS = 256;
/**
 * A small table stays roomy and grows in leaps, for speed. From this many buckets (128 MiB) on, it fills further and grows
 * by a fifth, so that a state takes 9 to 11 bytes of it.
 */
const LARGE = 1 << 21;
const TINY = 1 << 17;
const maxLoadOf = (buckets: number): number => (buckets < LARGE ? 0.75 : 0.875);
const growthOf = (buckets: number): number => (buckets < TINY ? MAX_GROWTH : buckets < LARGE ? 2 : 1.2);
const bytesOf = (buckets: number): number => buckets * BUCKET_ENTRIES * ENTRY_BYTES;
/** How full a segment may get when there is no memory for more. */
const LAST_LOAD = 0.92;
/**
 * Threads make room one by one and then add all at once, so each asks for this many times its batch, times their number.
 * All their batches together are then under a sixteenth of a segment. That fits above even the last load, and in a new
 * segment, which starts at an eighth.
 */
const MARGIN_PER_THREAD = 16;
const NEW_SEGMENT_SHARE = 1 / 8;

// The words of the header. SIZE and BUCKETS are of the OPEN segment, and from CLOSED_SIZES on are the sizes of those before.
const SIZE = 0;
const BUCKETS = 1;
const BUCKETS_BEFORE = 2;
const OPEN = 3;
const CLAIMED = 4;
const CLOSED_SIZES = 5;

/** What another thread needs to use the same table. */
export interface TableHandle {
  header: Int32Array;
  lock: Int32Array;
  memories: KernelMemory[];
  seats: number;
  seed: number;
  segmentBits: number;
}

const sharedWords = (length: number): Int32Array => new Int32Array(new SharedArrayBuffer(length * 4));

/** `seats` is the most threads that will ever share it. */
export function newTable(seats = 1, segmentBits = SEGMENT_BITS): FingerprintTable {
  const header = sharedWords(CLOSED_SIZES + MOST_SEGMENTS);
  header[BUCKETS] = FIRST_BUCKETS;
  // Fingerprints that come in the order of one table would crowd together in another with the same seed.
  const seed = process.hrtime()[1];
  return new FingerprintTable(
    { header, lock: sharedWords(LOCK_WORDS), memories: [newMemory()], seats, seed, segmentBits },
    0,
  );
}

/**
 * A set of fingerprints that threads can share. It is a row of segments: the last one is open and grows in place, and
 * those before it are as large as they can be, and only read.
 */
export class FingerprintTable {
  /** As of the latest `enter`. */
  readonly segments: TableSegment[] = [];
  open = undefined as unknown as TableSegment;
  #isShared: boolean;
  readonly #header: Int32Array;
  readonly #lock: TableLock;
  readonly #mostBuckets: number;

  /** Seat zero is that of the thread that made the table. */
  constructor(
    readonly handle: TableHandle,
    readonly seat: number,
  ) {
    this.#header = handle.header;
    this.#lock = new TableLock(handle.lock, {
      lift: (piece) => {
        this.#look();
        this.open.lift(this.#header[BUCKETS_BEFORE], piece);
      },
      place: (piece) => this.open.place(this.#header[BUCKETS_BEFORE], piece),
    });
    this.#mostBuckets = 2 ** handle.segmentBits / BUCKET_ENTRIES;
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
    const wanted = Math.min(totalmem() / bytesOf(this.#mostBuckets), MOST_SEGMENTS);
    while (handle.memories.length < wanted) handle.memories.push(newMemory());
    this.#isShared = true;
    return handle;
  }

  /** Infinite if the table cannot grow that far. */
  bytesToReserve(more: number): number {
    if (this.#fits(more)) return 0;
    const [header, most] = [this.#header, this.#mostBuckets];
    const buckets = this.#bucketsFor(more, header[SIZE], header[BUCKETS]);
    if (buckets !== Infinity) return bytesOf(buckets - header[BUCKETS]);
    const isLast = header[OPEN] + 1 === (this.#isShared ? this.handle.memories.length : MOST_SEGMENTS);
    return isLast ? Infinity : bytesOf(most - header[BUCKETS] + this.#bucketsOfNewSegment(more));
  }

  /** What to reserve so that all the threads together may add this many. */
  shareOfMargin(total: number): number {
    return Math.ceil(total / this.#withMargin(1));
  }

  canSqueezeIn(more: number): boolean {
    return this.#fits(more, LAST_LOAD);
  }

  /** False if there is no room for that many more, nor any way to make it. */
  reserve(more: number): boolean {
    while (!this.#fits(more)) {
      if (this.bytesToReserve(more) === Infinity) return this.canSqueezeIn(more);
      this.#lock.alone(() => this.#enlarge(more));
    }
    return true;
  }

  /** Sets aside room for `more` under a limit on the size, until `release`. False if threads together could pass it. */
  claim(more: number, limit = Infinity): boolean {
    if (more === 0 || Atomics.add(this.#header, CLAIMED, more) + more + this.size <= limit) return true;
    this.release(more);
    return false;
  }

  release(claimed: number): void {
    if (claimed > 0) Atomics.sub(this.#header, CLAIMED, claimed);
  }

  /** The table does not move between this and `leave`. */
  enter(): void {
    if (this.#isShared) this.#lock.enter();
    this.#look();
  }

  leave(added: number): void {
    if (!this.#isShared) {
      this.#header[SIZE] += added;
      return;
    }
    Atomics.add(this.#header, SIZE, added);
    this.#lock.leave();
  }

  /** The fingerprints, two words each, in lists of at most `count`. No thread may add meanwhile. */
  *contents(count: number): Generator<Int32Array> {
    this.#look();
    for (const segment of this.segments) yield* segment.contents(count);
  }

  #withMargin(more: number): number {
    return this.#isShared ? more * this.handle.seats * MARGIN_PER_THREAD : more;
  }

  #fits(more: number, load?: number): boolean {
    // The size is read first, as it is written last.
    const size = Atomics.load(this.#header, SIZE) + this.#withMargin(more);
    const buckets = Atomics.load(this.#header, BUCKETS);
    return size <= buckets * BUCKET_ENTRIES * (load ?? maxLoadOf(buckets));
  }

  #grown(buckets: number): number {
    return Math.min(Math.floor(buckets * growthOf(buckets)), this.#mostBuckets);
  }

  /** Infinite if no segment holds that many. */
  #bucketsFor(more: number, size: number, fewest: number): number {
    for (let buckets = fewest; ; buckets = this.#grown(buckets)) {
      if (size + this.#withMargin(more) <= buckets * BUCKET_ENTRIES * maxLoadOf(buckets)) return buckets;
      if (buckets === this.#mostBuckets) return Infinity;
    }
  }

  #bucketsOfNewSegment(more: number): number {
    return this.#bucketsFor(more, 0, this.#mostBuckets * NEW_SEGMENT_SHARE);
  }

  /** Catches up with the header. */
  #look(): void {
    const { segments } = this;
    while (segments.length <= this.#header[OPEN]) {
      const { memories, seats, seed } = this.handle;
      segments.at(-1)?.look(this.#mostBuckets);
      this.open = new TableSegment(memories[segments.length], this.seat, seats, seed);
      segments.push(this.open);
    }
    this.open.look(this.#header[BUCKETS]);
  }

  /** Takes one step, if another thread has not done so meanwhile. Memory comes first, since that can fail. */
  #enlarge(more: number): void {
    const header = this.#header;
    const { memories, seats, seed } = this.handle;
    const bytes = this.bytesToReserve(more);
    if (bytes === 0 || bytes === Infinity) return;
    this.#look();
    if (header[BUCKETS] < this.#mostBuckets) {
      this.open.look(this.#grown(header[BUCKETS]));
      header[BUCKETS_BEFORE] = header[BUCKETS];
      Atomics.store(header, BUCKETS, this.open.buckets);
      this.#lock.shareOut(piecesOf(header[BUCKETS_BEFORE]));
      this.open.kernel.settleStrays();
      return;
    }
    const buckets = this.#bucketsOfNewSegment(more);
    memories[header[OPEN] + 1] ??= newMemory();
    new TableSegment(memories[header[OPEN] + 1], this.seat, seats, seed).look(buckets);
    header[CLOSED_SIZES + header[OPEN]++] = header[SIZE];
    Atomics.store(header, BUCKETS, buckets);
    Atomics.store(header, SIZE, 0);
  }
}
