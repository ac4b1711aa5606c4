import type { Kernel } from '../execute/kernel.js';

/** States side by side, and the two words of each one's fingerprint. */
export interface Block {
  readonly states: Int32Array;
  readonly fingerprints: Int32Array;
  count: number;
}

export function newBlock(capacity: number, width: number): Block {
  return { states: new Int32Array(capacity * width), fingerprints: new Int32Array(capacity * 2), count: 0 };
}

/**
 * Adds the successors of transitions `from` to `count` of `moving` to a block of the kernel's, for as long as it has
 * room. `sources` is the address of the states that they start from. Gives the number of the first that was left out.
 */
export function addSuccessors(
  kernel: Kernel,
  sources: number,
  moving: Int32Array,
  from: number,
  count: number,
  block: Block,
): number {
  const capacity = block.fingerprints.length / 2;
  const taken = Math.min(count - from, capacity - block.count);
  const into = block.states.byteOffset + (block.count * block.states.byteLength) / capacity;
  kernel.buildSuccessors(
    sources,
    moving.byteOffset + from * 4,
    taken,
    into,
    block.fingerprints.byteOffset + block.count * 8,
  );
  block.count += taken;
  return from + taken;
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
