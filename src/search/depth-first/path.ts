import type { Run } from '../reduce/dpor/footprint.js';
import type { Route } from '../store/parent-links.js';

const BUCKETS = 1 << 14;

/** A state on the path. */
export class Frame {
  high = 0;
  low = 0;
  /** The nearest earlier frame in the same bucket, or -1. */
  previous = -1;
  transitions: Run[] = [];
  /** The transition that was taken last, and how many were. */
  ordinal = -1;
  taken = 0;

  constructor(readonly vector: Int32Array) {}

  get run(): Run {
    return this.transitions[this.ordinal];
  }
}

/** The stack of a depth-first search. */
export class Path {
  /** Those from `length` on are spare. */
  readonly frames: Frame[] = [];
  length = 0;
  /** Which of the model's initial states the path starts at. */
  initial = 0;
  /** By the low bits of a fingerprint: the latest frame that has them. */
  readonly #buckets = new Int32Array(BUCKETS).fill(-1);

  constructor(readonly width: number) {}

  get top(): Frame {
    return this.frames[this.length - 1];
  }

  /** Where the state goes that `push` will add. */
  get nextVector(): Int32Array {
    this.frames[this.length] ??= new Frame(new Int32Array(this.width));
    return this.frames[this.length].vector;
  }

  route(): Route {
    return { initial: this.initial, ordinals: this.frames.slice(0, this.length - 1).map(({ ordinal }) => ordinal) };
  }

  has(high: number, low: number): boolean {
    for (let at = this.#buckets[low & (BUCKETS - 1)]; at >= 0; at = this.frames[at].previous) {
      if (this.frames[at].high === high && this.frames[at].low === low) return true;
    }
    return false;
  }

  push(high: number, low: number): Frame {
    const frame = this.frames[this.length];
    frame.high = high;
    frame.low = low;
    frame.ordinal = -1;
    frame.taken = 0;
    frame.previous = this.#buckets[low & (BUCKETS - 1)];
    this.#buckets[low & (BUCKETS - 1)] = this.length++;
    return frame;
  }

  pop(): void {
    const { low, previous } = this.frames[--this.length];
    this.#buckets[low & (BUCKETS - 1)] = previous;
  }
}
