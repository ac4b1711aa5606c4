// One segment of search/store/fingerprint-table.ts: buckets of eight fingerprints, each bucket a cache line. A bucket fills
// from its start, and a full one overflows into the next. Zero marks an empty entry, so that fingerprint is kept as one.
import { setWord, word } from './words';

const BUCKET_BYTES: usize = 64;
const STRAY_BYTES_AT: usize = 0;

let buckets: usize = 0;
let bucketCount: u64 = 0;
let tableBytes: usize = 0;
let salt: u64 = 0;
/** Only so that the loads which warm the cache are not optimised away. */
export let warmed: u64 = 0;

export function bindTable(bucketsAt: usize, count: u32, seed: u32): void {
  buckets = bucketsAt;
  bucketCount = count;
  tableBytes = count * BUCKET_BYTES;
  salt = ((seed as u64) * 2 + 1) * (((0x9e3779b9 as u64) << 32) | 0x7f4a7c15);
}

/** It scales the top bits, so a larger table of any size has the homes in the same order, further up. */
function homeOf(print: u64): usize {
  return (((((print * salt) >> 32) * bucketCount) >> 32) as usize) * BUCKET_BYTES;
}

function after(offset: usize): usize {
  return select<usize>(0, offset + BUCKET_BYTES, offset + BUCKET_BYTES === tableBytes);
}

function stored(print: u64): u64 {
  return print | u64(print === 0);
}

function holds(bucket: usize, print: u64): bool {
  const wanted = i64x2.splat(print);
  const lower = v128.or(i64x2.eq(v128.load(bucket), wanted), i64x2.eq(v128.load(bucket, 16), wanted));
  const upper = v128.or(i64x2.eq(v128.load(bucket, 32), wanted), i64x2.eq(v128.load(bucket, 48), wanted));
  return v128.any_true(v128.or(lower, upper));
}

/** The bytes of a bucket that are in use. */
function filled(bucket: usize): usize {
  const zero = i64x2.splat(0);
  const lower = i16x8.narrow_i32x4_s(i64x2.eq(v128.load(bucket), zero), i64x2.eq(v128.load(bucket, 16), zero));
  const upper = i16x8.narrow_i32x4_s(i64x2.eq(v128.load(bucket, 32), zero), i64x2.eq(v128.load(bucket, 48), zero));
  return (ctz(i8x16.bitmask(i8x16.narrow_i16x8_s(lower, upper)) | 0x10000) as usize) << 2;
}

function contains(print: u64): bool {
  let offset = inline.always(homeOf(print));
  while (!inline.always(holds(buckets + offset, print))) {
    if (load<u64>(buckets + offset, 56) === 0) return false;
    offset = inline.always(after(offset));
  }
  return true;
}

/**
 * True if the fingerprint is new. Entries only ever fill, and in order, so if the one that was first seen empty can
 * still be claimed, no other thread has added anything to this bucket since it was searched.
 */
function insert(print: u64): bool {
  let offset = inline.always(homeOf(print));
  let isNew = false;
  while (!isNew) {
    const bucket = buckets + offset;
    const used = inline.always(filled(bucket));
    if (inline.always(holds(bucket, print))) break;
    if (used === BUCKET_BYTES) offset = inline.always(after(offset));
    else isNew = atomic.cmpxchg<u64>(bucket + used, 0, print) === 0;
  }
  return isNew;
}

function join(high: u32, low: u32): u64 {
  return stored(((low as u64) << 32) | high);
}

export function has(high: u32, low: u32): bool {
  return contains(join(high, low));
}

export function add(high: u32, low: u32): bool {
  return insert(join(high, low));
}

// Each of the next three thins out a list of fingerprints, and beside it a list of tags. It gives how many are left.

/** Most repeats come soon after the first, and a small table that stays in the cache can answer them. */
export function dropRecent(prints: usize, tags: usize, count: i32, recent: usize, mask: u32): i32 {
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const print = inline.always(stored(load<u64>(prints + (at << 3))));
    const entry = recent + (((print as u32) & mask) << 3);
    const isFresh = load<u64>(entry) !== print;
    store<u64>(entry, print);
    store<u64>(prints + (kept << 3), print);
    setWord(tags, kept, at);
    kept += i32(isFresh);
  }
  return kept;
}

/** Loads that do not branch on their results overlap their waits for memory: of each home, and the bucket that it spills into. */
function warm(prints: usize, count: i32): void {
  const end = prints + (count << 3);
  let loaded: u64 = 0;
  for (let at = prints; at < end; at += 8) {
    const home = buckets + inline.always(homeOf(load<u64>(at)));
    loaded ^= load<u64>(home) ^ load<u64>(home, BUCKET_BYTES);
  }
  warmed = loaded;
}

export function dropKnown(prints: usize, tags: usize, count: i32): i32 {
  warm(prints, count);
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const print = load<u64>(prints + (at << 3));
    store<u64>(prints + (kept << 3), print);
    setWord(tags, kept, word(tags, at));
    kept += i32(!inline.always(contains(print)));
  }
  return kept;
}

/** Only the tags are left for the fingerprints that were new. */
export function addAll(prints: usize, tags: usize, count: i32): i32 {
  warm(prints, count);
  let added = 0;
  for (let at = 0; at < count; at++) {
    setWord(tags, added, word(tags, at));
    added += i32(inline.always(insert(load<u64>(prints + (at << 3)))));
  }
  return added;
}

// A table grows in place, a piece at a time from the top down: each is lifted out, and then placed further up.

/** Lists the entries of buckets `from` to `to`, and gives their number. */
export function lift(from: usize, to: usize, list: usize): i32 {
  let end = list;
  for (let entry = buckets + from * BUCKET_BYTES, stop = buckets + to * BUCKET_BYTES; entry < stop; entry += 8) {
    const print = load<u64>(entry);
    store<u64>(end, print);
    end += usize(print !== 0) << 3;
  }
  return ((end - list) >> 3) as i32;
}

/**
 * Makes buckets `from` to `to` hold what `lift` listed. The few entries that belong elsewhere join the strays, which lie
 * after the table. `sizes` is room for a byte a bucket, and one more.
 */
export function place(list: usize, count: i32, from: usize, to: usize, sizes: usize, strayBytes: usize): void {
  const first = buckets + from * BUCKET_BYTES;
  const length = to - from;
  memory.fill(first, 0, length * BUCKET_BYTES);
  memory.fill(sizes, 0, length + 1);
  for (let at = list, end = list + (count << 3); at < end; at += 8) {
    const print = load<u64>(at);
    let bucket = min(inline.always(homeOf(print)) / BUCKET_BYTES - from, length);
    while (load<u8>(sizes + bucket) === 8) bucket++;
    if (bucket < length) {
      const size = load<u8>(sizes + bucket);
      store<u8>(sizes + bucket, size + 1);
      store<u64>(first + bucket * BUCKET_BYTES + (size << 3), print);
      continue;
    }
    const position = atomic.add<usize>(STRAY_BYTES_AT, 8);
    if (position >= strayBytes) unreachable();
    store<u64>(buckets + tableBytes + position, print);
  }
}

/** Comes last, when every piece is placed. */
export function settleStrays(): void {
  const strays = buckets + tableBytes;
  for (let at = strays, end = strays + load<usize>(STRAY_BYTES_AT); at < end; at += 8) insert(load<u64>(at));
  store<usize>(STRAY_BYTES_AT, 0);
}
