/*
 * A state's link is the partition of its parent, the parent's index among the new states of its level there, and the
 * ordinal of the transition. An initial state has its own index instead. States keep the order in which they were found,
 * so the partition seldom changes, and the index rises in small steps. A page has:
 *
 *   the row at which each run of one partition starts; those partitions; the indices; the ordinals
 */
import { Decoder, Encoder, MOST_NUMBER_BYTES } from './numbers.js';
import type { Scratch } from './scratch.js';

export const MAX_PARTITIONS = 1024;
const LINKS_PER_PAGE = 8192;

export interface Links {
  runs: { start: number; partition: number }[];
  parents: Int32Array;
  ordinals: Int32Array;
}

/** Names a state within its level. */
export const placeOf = (partition: number, index: number): number => index * MAX_PARTITIONS + partition;

export function locate(place: number): { partition: number; page: number; row: number } {
  const index = Math.floor(place / MAX_PARTITIONS);
  return { partition: place % MAX_PARTITIONS, page: Math.floor(index / LINKS_PER_PAGE), row: index % LINKS_PER_PAGE };
}

export function linkPages({ runs, parents, ordinals }: Links, scratch: Scratch): Uint8Array[] {
  const pageFrom = (from: number): Uint8Array => {
    const to = from + LINKS_PER_PAGE;
    const within = runs.filter(({ start }, at) => start < to && (runs[at + 1]?.start ?? Infinity) > from);
    const encoder = new Encoder(scratch, (within.length + LINKS_PER_PAGE) * 2 * MOST_NUMBER_BYTES);
    encoder.numbers(scratch.copyOf(within.map(({ start }) => Math.max(start - from, 0))), true);
    encoder.numbers(scratch.copyOf(within.map(({ partition }) => partition)), true);
    encoder.numbers(parents.subarray(from, to), true);
    encoder.numbers(ordinals.subarray(from, to));
    return encoder.finish();
  };
  const length = Math.ceil(parents.length / LINKS_PER_PAGE);
  return Array.from({ length }, (_, page) => scratch.briefly(() => pageFrom(page * LINKS_PER_PAGE)));
}

export function readLink(page: Uint8Array, row: number, scratch: Scratch) {
  return scratch.briefly(() => {
    const decoder = new Decoder(scratch, page);
    const run = decoder.numbers(true).findLastIndex((start) => start <= row);
    const partition = decoder.numbers(true)[run];
    const index = decoder.numbers(true)[row];
    return { index, parent: placeOf(partition, index), ordinal: decoder.numbers()[row] };
  });
}
