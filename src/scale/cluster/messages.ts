/*
 * A message carries states to the partition that owns them: their count, a link for each, then a pack.
 * A link is two words: the parent's index among the new states of its level and partition; then the ordinal of the
 * transition, above the parent's partition. An initial state has its own index there instead.
 */

import type { BfsWorker } from '../../search/breadth-first/worker.js';
import { MOST_PACKED_STATES, pack } from '../../search/store/packed-states.js';
import { UserError } from '../../support/errors.js';

export const MAX_PARTITIONS = 1024;
const MAX_ORDINAL = 2 ** 32 / MAX_PARTITIONS;
/** Links and fingerprints are stored in pages of this many states. */
export const PAGE_STATES = 8191;
const WORDS_PER_READ = 1 << 23;

/** A copy, which is sure to be aligned. */
export const wordsOf = (bytes: Uint8Array): Int32Array => new Int32Array(new Uint8Array(bytes).buffer);

/** Names a state within its level. */
export const placeOf = (partition: number, index: number): number => index * MAX_PARTITIONS + partition;

export function locate(place: number): { partition: number; page: number; row: number } {
  const index = Math.floor(place / MAX_PARTITIONS);
  return { partition: place % MAX_PARTITIONS, page: Math.floor(index / PAGE_STATES), row: index % PAGE_STATES };
}

export function readLink(page: Uint8Array, row: number): { index: number; parent: number; ordinal: number } {
  const [index, rest] = new Uint32Array(wordsOf(page.subarray(row * 8, row * 8 + 8)).buffer);
  return { index, parent: placeOf(rest % MAX_PARTITIONS, index), ordinal: Math.floor(rest / MAX_PARTITIONS) };
}

/** `pairs` has two words for each state. */
export function pagesOf(pairs: Int32Array): Uint8Array[] {
  const count = Math.ceil(pairs.length / 2 / PAGE_STATES);
  const page = (at: number) => pairs.slice(at * PAGE_STATES * 2, (at + 1) * PAGE_STATES * 2);
  return Array.from({ length: count }, (_, at) => new Uint8Array(page(at).buffer));
}

export function openMessage(bytes: Uint8Array): { count: number; links: Uint8Array; packed: Uint8Array } {
  const [count] = wordsOf(bytes.subarray(0, 4));
  return { count, links: bytes.subarray(4, 4 + count * 8), packed: bytes.subarray(4 + count * 8) };
}

function linksOf({ links }: BfsWorker, partition: number, first: number, count: number): Int32Array {
  const words = new Int32Array(count * 2);
  for (let at = 0; at < count; at++) {
    const [parent, ordinal] = links.linkOf(first + at);
    if (ordinal >= MAX_ORDINAL)
      throw new UserError(`on a cluster, a state may have at most ${MAX_ORDINAL} transitions`);
    words[at * 2] = parent < 0 ? ~parent : parent;
    words[at * 2 + 1] = ordinal * MAX_PARTITIONS + partition;
  }
  return words;
}

/** Addresses all the states that a worker of this partition has found. */
export function messagesFrom(worker: BfsWorker, from: number, partitions: number) {
  const { frontier } = worker.queue;
  const messages = Array.from({ length: partitions }, (): Uint8Array[] => []);
  const sent: number[] = Array(partitions).fill(0);
  const read = frontier.reader();
  const most = Math.min(MOST_PACKED_STATES * partitions, Math.ceil(WORDS_PER_READ / frontier.width));
  for (let done = 0; done < frontier.size; done += most) {
    const block = read(Math.min(most, frontier.size - done));
    const links = linksOf(worker, from, worker.links.first + done, block.count);
    const owned = messages.map((): number[] => []);
    for (let at = 0; at < block.count; at++) owned[(block.fingerprints[at * 2 + 1] >>> 0) % partitions].push(at);
    owned.forEach((positions, partition) => {
      if (positions.length === 0) return;
      const packed = pack(frontier.layout, block, positions);
      const bytes = new Uint8Array(4 + positions.length * 8 + packed.length);
      const head = new Int32Array(bytes.buffer, 0, 1 + positions.length * 2);
      head[0] = positions.length;
      positions.forEach((position, at) => {
        head[1 + at * 2] = links[position * 2];
        head[2 + at * 2] = links[position * 2 + 1];
      });
      bytes.set(packed, head.byteLength);
      messages[partition].push(bytes);
      sent[partition] += positions.length;
    });
  }
  return { messages, sent };
}
