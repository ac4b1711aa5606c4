/** States side by side, and the two words of each one's fingerprint. */
export interface Block {
  readonly states: Int32Array;
  readonly fingerprints: Int32Array;
  count: number;
}

export function newBlock(capacity: number, width: number): Block {
  return { states: new Int32Array(capacity * width), fingerprints: new Int32Array(capacity * 2), count: 0 };
}

/** The most words that so many states take as a piece, which kernel/states.ts packs. */
export const pieceWords = (count: number, width: number): number => 12 + count * (2 + width);

interface WordsConstructor {
  new (buffer: ArrayBufferLike, offset: number, length: number): Uint8Array | Uint16Array | Int32Array;
  readonly BYTES_PER_ELEMENT: number;
}

/** The narrowest array that holds this many different ids. */
export function wordsFor(ids: number): WordsConstructor {
  return ids <= 2 ** 8 ? Uint8Array : ids <= 2 ** 16 ? Uint16Array : Int32Array;
}
