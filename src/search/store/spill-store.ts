import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Links and waiting states take pages of one size, so that the last links reuse those that the widest level left. */
export const PAGE_BYTES = 2 ** 16;

/** Bytes in memory, or where they are on disk. */
export type Spilled = Uint8Array | { position: number; length: number };

/**
 * Holds what a search will not need for a while: in memory up to a quota, and on disk beyond it. If the disk fails,
 * everything stays in memory, and the limit on that ends the search.
 */
export class SpillStore {
  spilledBytes = 0;
  #inMemory = 0;
  #file: number | undefined = undefined;
  #fileEnd = 0;
  #diskFailed = false;
  /** By length. */
  readonly #freeBuffers = new Map<number, Uint8Array[]>();
  readonly #freePositions = new Map<number, number[]>();

  constructor(
    readonly quota: number = Infinity,
    readonly folder: string = tmpdir(),
  ) {}

  /** Room to fill and then `put`. */
  blank(length: number): Uint8Array {
    return this.#freeBuffers.get(length)?.pop() ?? new Uint8Array(length);
  }

  /** Takes over `bytes`. */
  put(bytes: Uint8Array): Spilled {
    const onDisk = this.#inMemory + bytes.length > this.quota && this.#write(bytes);
    if (onDisk) return onDisk;
    this.#inMemory += bytes.length;
    return bytes;
  }

  read(item: Spilled): Uint8Array {
    if (item instanceof Uint8Array) return item;
    const bytes = this.blank(item.length);
    for (let done = 0; done < item.length; ) {
      const read = readSync(this.#file as number, bytes, done, item.length - done, item.position + done);
      if (read === 0) throw new Error('the file of spilled states is shorter than what was written to it');
      done += read;
    }
    return bytes;
  }

  /** Reads an item for the last time. */
  take(item: Spilled): Uint8Array {
    const bytes = this.read(item);
    if (item instanceof Uint8Array) this.#inMemory -= item.length;
    else addTo(this.#freePositions, item.length, item.position);
    return bytes;
  }

  /** Hands back bytes of a length that will be wanted again, since the collector is slow to notice them. */
  recycle(bytes: Uint8Array): void {
    addTo(this.#freeBuffers, bytes.length, bytes);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #write(bytes: Uint8Array): Spilled | undefined {
    if (this.#diskFailed) return undefined;
    const { length } = bytes;
    const position = this.#freePositions.get(length)?.pop() ?? this.#fileEnd;
    try {
      this.#file ??= this.#open();
      for (let done = 0; done < length; ) done += writeSync(this.#file, bytes, done, length - done, position + done);
    } catch {
      this.#diskFailed = true;
      return undefined;
    }
    this.#fileEnd = Math.max(this.#fileEnd, position + length);
    this.spilledBytes += length;
    if (this.#freeBuffers.get(length)?.length === 0) this.recycle(bytes);
    return { position, length };
  }

  /** The file has no name, so it goes with the process, however that ends. */
  #open(): number {
    const path = join(this.folder, `everypath-${randomUUID()}.spill`);
    const file = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return file;
  }
}

function addTo<Item>(lists: Map<number, Item[]>, key: number, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}
