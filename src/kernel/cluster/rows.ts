// Turns states into the rows of scale/cluster/coding/messages.ts, and back. Vectors move 16 bytes at a time.
import { setWord, word } from '../words';
import { bitsAt, maskOf } from './numbers';

/** Its upper half is the partition, and its lower half says how far into that one's range the fingerprint lies. */
export function positionOf(print: u64, partitions: u32): u64 {
  return (print as u32 as u64) * partitions;
}

/** Drops the fingerprints that a lossy set has, and adds the others. A bucket holds the latest four that came to it. */
export function dropSent(prints: usize, tags: usize, count: i32, buckets: usize, mask: u32): i32 {
  let loaded: u64 = 0;
  for (let at = 0; at < count; at++) loaded ^= load<u64>(buckets + ((load<u32>(prints + (at << 3), 4) & mask) << 5));
  // The loads overlap their waits for memory, and this keeps them from being optimised away.
  store<u64>(prints + (count << 3), loaded);
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const print = load<u64>(prints + (at << 3));
    const bucket = buckets + ((((print >> 32) as u32) & mask) << 5);
    const wanted = i64x2.splat(print);
    const newer = v128.load(bucket);
    const older = v128.load(bucket, 16);
    // Zero marks an empty entry, so that fingerprint is always sent.
    const isFresh = i32(!v128.any_true(v128.or(i64x2.eq(newer, wanted), i64x2.eq(older, wanted)))) | i32(print === 0);
    const shifts = i32x4.splat(-isFresh);
    v128.store(bucket, v128.bitselect(i64x2.shuffle(wanted, newer, 0, 2), newer, shifts));
    v128.store(bucket, v128.bitselect(i64x2.shuffle(newer, older, 1, 2), older, shifts), 16);
    setWord(tags, kept, word(tags, at));
    kept += isFresh;
  }
  return kept;
}

let partitionCount: u32 = 0;
let pending: usize = 0;
let counts: usize = 0;
let capacity: usize = 0;
let weights: usize = 0;
let columnCount: i32 = 0;

/**
 * Each partition has room for `room` rows: their fingerprints, parents and ordinals, and then each column's codes.
 * `weightsAt` has for each column its first slot, a number of vectors, and so many vectors of its digits' weights.
 */
export function bindRows(
  partitions: u32,
  rows: usize,
  countsAt: usize,
  room: usize,
  weightsAt: usize,
  columns: i32,
): void {
  partitionCount = partitions;
  pending = rows;
  counts = countsAt;
  capacity = room;
  weights = weightsAt;
  columnCount = columns;
}

/** Gives how many states it added. It stops short of one whose partition has no room. */
export function addRows(states: usize, width: i32, prints: usize, links: usize, count: i32): i32 {
  const columns = columnCount;
  const stride = capacity << 2;
  for (let at = 0; at < count; at++) {
    const print = load<u64>(prints + (at << 3));
    const partition = (positionOf(print, partitionCount) >> 32) as i32;
    const row = word(counts, partition) as usize;
    if (row === capacity) return at;
    setWord(counts, partition, (row + 1) as i32);
    const start = pending + partition * (4 + columns) * stride;
    store<u64>(start + (row << 3), print);
    let into = start + 2 * stride + (row << 2);
    store<i32>(into, word(links, at * 2));
    into += stride;
    store<i32>(into, word(links, at * 2 + 1));
    for (let column = 0, weight = weights; column < columns; column++) {
      let ids = states + ((at * width + load<i32>(weight)) << 2);
      const end = weight + 8 + (load<usize>(weight, 4) << 4);
      let sum = i32x4.splat(0);
      for (weight += 8; weight < end; weight += 16, ids += 16)
        sum = i32x4.add(sum, i32x4.mul(v128.load(ids), v128.load(weight)));
      sum = i32x4.add(sum, i32x4.shuffle(sum, sum, 2, 3, 0, 1));
      into += stride;
      store<i32>(into, i32x4.extract_lane(sum, 0) + i32x4.extract_lane(sum, 1));
    }
  }
  return count;
}

/** XORs the key of each row's code into its fingerprint. */
export function mixColumn(codes: usize, bits: u32, keys: usize, count: i32, prints: usize): void {
  const mask = maskOf(bits);
  for (let at = 0; at < count; at++) {
    const key = load<u64>(keys + (((inline.always(bitsAt(codes, at * bits)) as u32) & mask) << 3));
    store<u64>(prints + (at << 3), load<u64>(prints + (at << 3)) ^ key);
  }
}

/** A column is four words: where its codes are, their bits, its number of slots, and a table of their ids by code. */
export function readRows(columns: usize, count: i32, rows: usize, rowCount: i32, into: usize): void {
  for (let at = 0, state = into; at < rowCount; at++) {
    const row = word(rows, at) as u32;
    for (let column = columns, last = columns + (count << 4); column < last; column += 16) {
      const bits = load<u32>(column, 4);
      const bytes = load<usize>(column, 8) << 2;
      const code = (inline.always(bitsAt(load<usize>(column), row * bits)) as u32) & inline.always(maskOf(bits));
      const ids = load<usize>(column, 12) + code * bytes;
      for (let done: usize = 0; done < bytes; done += 16) v128.store(state + done, v128.load(ids + done));
      state += bytes;
    }
  }
}
