import { growTo, kernelOn, newMemory } from '../../../execute/kernel.js';
import { UserError } from '../../../support/errors.js';

/** The `byteOffset` of an array of the scratch memory. */
type At = number;

/** The functions of src/kernel/cluster, which documents them. */
interface ClusterKernel {
  clear(start: At, bytes: number): void;
  writeFixed(numbers: At, count: number, bits: number, into: At): At;
  writeRice(numbers: At, count: number, bySteps: boolean, into: At): At;
  readRice(from: At, count: number, bySteps: boolean, into: At): At;
  gather(numbers: At, rows: At, count: number, into: At): void;
  sumOf(numbers: At, count: number): number;
  dropSent(prints: At, tags: At, count: number, buckets: At, mask: number): number;
  bindRows(partitions: number, rows: At, counts: At, room: number, weights: At, columns: number): void;
  addRows(states: At, width: number, prints: At, links: At, count: number): number;
  mixColumn(codes: At, bits: number, keys: At, count: number, prints: At): void;
  readRows(columns: At, count: number, rows: At, rowCount: number, into: At): void;
  bindPartition(partition: number, partitions: number): void;
  addArrivals(prints: At, count: number, flags: At, table: At, homes: number, sieve: At, sieveBytes: number): number;
  strikeOut(page: At, suspects: At): number;
  keepFirst(most: number): number;
  listNew(first: number, count: number, into: At): number;
  sortNew(into: At): void;
  writePage(sorted: At, count: number, page: At): number;
}

/** The kernel reads and writes a vector at a time, and may run over an array's end. */
const SPARE_BYTES = 16;
const CACHE_LINE_BYTES = 64;
const GROWTH_STEP = 2 ** 24;
const MOST_BYTES = 2 ** 32 - GROWTH_STEP;

/** The kernel's memory for one job after another. New arrays for each would cost page faults, and keep the collector busy. */
export class Scratch {
  readonly #memory = newMemory();
  readonly kernel = kernelOn(this.#memory) as unknown as ClusterKernel;
  #buffer = this.#memory.buffer;
  #used = CACHE_LINE_BYTES;

  /** With whatever was there before. */
  words(length: number): Int32Array {
    const start = this.#used;
    const end = start + Math.ceil((length * 4 + SPARE_BYTES) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    if (end > this.#buffer.byteLength) {
      if (end > MOST_BYTES) throw new UserError('a job needs over 4 GiB for its messages; give more --partitions');
      growTo(this.#memory, Math.ceil(end / GROWTH_STEP) * GROWTH_STEP);
      this.#buffer = this.#memory.buffer;
    }
    this.#used = end;
    return new Int32Array(this.#buffer, start, length);
  }

  zeros(length: number): Int32Array {
    const words = this.words(length);
    this.kernel.clear(words.byteOffset, words.byteLength);
    return words;
  }

  bytes(length: number): Buffer {
    const { buffer, byteOffset } = this.words(Math.ceil(length / 4));
    return Buffer.from(buffer, byteOffset, length);
  }

  copyOf(numbers: ArrayLike<number>): Int32Array {
    const words = this.words(numbers.length);
    words.set(numbers);
    return words;
  }

  /** The arrays that it makes last only until it returns. */
  briefly<Value>(use: () => Value): Value {
    const used = this.#used;
    try {
      return use();
    } finally {
      this.#used = used;
    }
  }

  /** Ends the life of all its arrays. */
  reset(): void {
    this.#used = CACHE_LINE_BYTES;
  }
}
