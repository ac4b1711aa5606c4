import { PAGE_BYTES, type Spilled, type SpillStore } from './spill-store.js';

/** A piece is some states as kernel/states.ts packs them. It starts with two words: their number, and its bytes. */
const countAt = (words: Int32Array, at: number): number => words[at];
export const wordsAt = (words: Int32Array, at: number): number => words[at + 1] >> 2;

const wordsOf = ({ buffer, byteOffset, length }: Uint8Array): Int32Array =>
  new Int32Array(buffer, byteOffset, length >> 2);

interface Page {
  bytes: Uint8Array;
  words: Int32Array;
  end: number;
}

const NO_PAGE: Page = { bytes: new Uint8Array(0), words: new Int32Array(0), end: 0 };

/** A first-in, first-out queue of pieces. They lie in pages, of which all but the two ends are on the spill store. */
export class PieceQueue {
  /** Of all the pieces. */
  states = 0;
  #head = NO_PAGE;
  #cursor = 0;
  #middle: { bytes: Spilled; end: number }[] = [];
  #middleStart = 0;
  #tail = NO_PAGE;
  readonly #pageBytes: number;

  constructor(
    readonly spill: SpillStore,
    largestPieceWords: number,
  ) {
    this.#pageBytes = Math.max(PAGE_BYTES, largestPieceWords * 4);
  }

  /** Adds the pieces in the first `length` words. */
  push(pieces: Int32Array, length: number): void {
    for (let from = 0; from < length; ) {
      const tail = this.#tail;
      let to = from;
      for (; to < length && tail.end + to - from + wordsAt(pieces, to) <= tail.words.length; to += wordsAt(pieces, to))
        this.states += countAt(pieces, to);
      if (to > from) {
        tail.words.set(pieces.subarray(from, to), tail.end);
        tail.end += to - from;
      } else {
        if (tail.end > 0) this.#middle.push({ bytes: this.spill.put(tail.bytes), end: tail.end });
        this.#tail = this.#pageOf(this.spill.blank(this.#pageBytes), 0);
      }
      from = to;
    }
  }

  /** Moves whole pieces to `into`, as many as fit there and have at most `most` states together. Gives the words moved. */
  take(most: number, into: Int32Array, mostPieces: number): number {
    let moved = 0;
    let left = most;
    for (let pieces = 0; pieces < mostPieces && this.states > 0; pieces++) {
      if (this.#cursor === this.#head.end) this.#turnPage();
      const { words } = this.#head;
      const count = countAt(words, this.#cursor);
      const length = wordsAt(words, this.#cursor);
      if (count > left || moved + length > into.length) break;
      into.set(words.subarray(this.#cursor, this.#cursor + length), moved);
      this.#cursor += length;
      this.states -= count;
      moved += length;
      left -= count;
    }
    return moved;
  }

  /** Each piece, none of which is taken off. */
  *contents(): Generator<Int32Array> {
    function* piecesIn(words: Int32Array, from: number, end: number): Generator<Int32Array> {
      for (let at = from; at < end; at += wordsAt(words, at)) yield words.subarray(at, at + wordsAt(words, at));
    }
    yield* piecesIn(this.#head.words, this.#cursor, this.#head.end);
    for (let page = this.#middleStart; page < this.#middle.length; page++) {
      const { bytes, end } = this.#middle[page];
      yield* piecesIn(wordsOf(this.spill.read(bytes)), 0, end);
    }
    yield* piecesIn(this.#tail.words, 0, this.#tail.end);
  }

  #pageOf(bytes: Uint8Array, end: number): Page {
    return { bytes, words: wordsOf(bytes), end };
  }

  #turnPage(): void {
    if (this.#head !== NO_PAGE) this.spill.recycle(this.#head.bytes);
    this.#cursor = 0;
    if (this.#middleStart === this.#middle.length) {
      [this.#head, this.#tail] = [this.#tail, NO_PAGE];
      return;
    }
    const { bytes, end } = this.#middle[this.#middleStart++];
    this.#head = this.#pageOf(this.spill.take(bytes), end);
    if (this.#middleStart * 2 >= this.#middle.length) {
      this.#middle = this.#middle.slice(this.#middleStart);
      this.#middleStart = 0;
    }
  }
}
