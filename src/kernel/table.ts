// One segment of search/fingerprint-table.ts: buckets of eight fingerprints, each bucket a cache line. A bucket fills
// from its start, and a full one overflows into the next. Zero marks an empty entry, so that fingerprint is kept as one.
import { setWord, word } from './words';

const BUCKET_BYTES: usize = 64;
/** No table is smaller. */
const STRIP_BYTES: usize = 2048;

let buckets: usize = 0;
/** The mask for offsets from `buckets`. */
let wrap: usize = 0;
let shift: u64 = 0;
let salt: u64 = 0;
/** Only so that the loads which warm the cache are not optimised away. */
export let warmed: u64 = 0;

/** The table has 2^`bits` entries. */
export function bindTable(bucketsAt: usize, bits: i32, seed: u32): void {
  buckets = bucketsAt;
  wrap = (((8 as u64) << bits) - 1) as usize;
  shift = 64 - (bits - 3);
  salt = ((seed as u64) * 2 + 1) * (((0x9e3779b9 as u64) << 32) | 0x7f4a7c15);
}

/** The top bits, so that a larger table has every home further up. */
function homeOf(print: u64): usize {
  return (((print * salt) >> shift) as usize) * BUCKET_BYTES;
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
    offset = (offset + BUCKET_BYTES) & wrap;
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
    if (used === BUCKET_BYTES) offset = (offset + BUCKET_BYTES) & wrap;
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

/** Most repeats come soon after the first violation, and a small table that stays in the cache can answer them. */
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

/** Loads that do not branch on their results overlap their waits for memory: first each home, then what it spills into. */
function warm(prints: usize, count: i32): void {
  const end = prints + (count << 3);
  let loaded: u64 = 0;
  for (let at = prints; at < end; at += 8) loaded ^= load<u64>(buckets + inline.always(homeOf(load<u64>(at))));
  for (let at = prints; at < end; at += 8) {
    const home = inline.always(homeOf(load<u64>(at)));
    loaded ^= load<u64>(buckets + ((home + usize(load<u64>(buckets + home, 56) !== 0) * BUCKET_BYTES) & wrap));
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

/** Has the system supply these pages. To read a new page first and then write it would cost two faults. */
function touch(from: usize, to: usize): void {
  for (let page = from; page < to; page += 4096) atomic.or<u32>(page, 0);
}

/** Empties a strip of buckets into a list, and gives its end. Neighbours in the list come from different buckets. */
function drain(strip: usize, list: usize): usize {
  let end = list;
  for (let column = strip; column < strip + BUCKET_BYTES; column += 8) {
    for (let entry = column; entry < strip + STRIP_BYTES; entry += BUCKET_BYTES) {
      const print = load<u64>(entry);
      store<u64>(entry, 0);
      store<u64>(end, print);
      end += usize(print !== 0) << 3;
    }
  }
  return end;
}

/**
 * Moves the entries between two offsets of a smaller table to the part, `ratio` times as far up, that takes its place
 * in the one that is bound. It works from the top down, so the two may overlap. The few entries that belong elsewhere
 * join the list of `strays`, which starts with its length in bytes. `strip` is room for this thread to work in.
 */
export function spread(bottom: usize, top: usize, ratio: usize, strip: usize, strays: usize, strayBytes: usize): void {
  const ceiling = top * ratio;
  touch(buckets + bottom * ratio, buckets + ceiling);
  for (let from = top; from > bottom; ) {
    from -= STRIP_BYTES;
    const floor = max(from, bottom * ratio);
    const target = buckets + from * ratio;
    for (let line = target; line < target + STRIP_BYTES * ratio; line += BUCKET_BYTES) warmed ^= load<u64>(line);
    for (let at = strip, end = drain(buckets + from, strip); at < end; at += 8) {
      const print = load<u64>(at);
      let offset = inline.always(homeOf(print));
      while (offset - floor < ceiling - floor && load<u64>(buckets + offset, 56) !== 0) offset += BUCKET_BYTES;
      if (offset - floor < ceiling - floor)
        store<u64>(buckets + offset + inline.always(filled(buckets + offset)), print);
      else {
        const position = atomic.add<usize>(strays, 8) + 8;
        if (position >= strayBytes) unreachable();
        store<u64>(strays + position, print);
      }
    }
  }
}

/** Comes last, when every part is spread. */
export function settleStrays(strays: usize): void {
  for (let at = load<usize>(strays); at > 0; at -= 8) insert(load<u64>(strays + at));
  store<usize>(strays, 0);
}
