/*
 * Finds which of the fingerprints that were sent to a partition are new. The table is in the order of their first words, so
 * it also sorts them. Earlier fingerprints come in pages, in that order:
 *
 *   their count; the lowest first word; a width; the second words as they are; then how far each first word is from the
 *   lowest, in an Elias-Fano code: the last `width` bits of each, and a bitmap with a one at the rest of each plus its index
 *
 * No bit is lost. What the order implies is just not written.
 */
import { setWord, word } from '../words';
import { bitsAt, maskOf, putBits } from './numbers';
import { positionOf } from './rows';

const HEADER_BYTES: usize = 12;
const AT_ONCE = 64;

let prints: usize = 0;
let arrivals: i32 = 0;
/** A byte for each arrival: 1 for the first with its fingerprint, until that is struck out. */
let flags: usize = 0;
/** Entries are one more than an arrival. It does not wrap around, so after its homes it has room for them all. */
let table: usize = 0;
let homes: u32 = 0;
/** A bitmap by second word, which dismisses most earlier fingerprints. */
let sieve: usize = 0;
let sieveMask: u32 = 0;
let ownPartition: u32 = 0;
let partitionCount: u32 = 0;

function homeOf(print: u64): usize {
  return table + (((((positionOf(print, partitionCount) as u32 as u64) * homes) >> 32) as usize) << 2);
}

/** The entry of this fingerprint, or the empty one that it would take. */
function entryOf(print: u64): usize {
  let entry = inline.always(homeOf(print));
  while (load<u32>(entry) !== 0 && load<u64>(prints + (load<usize>(entry) << 3) - 8) !== print) entry += 4;
  return entry;
}

export function bindPartition(partition: u32, partitions: u32): void {
  ownPartition = partition;
  partitionCount = partitions;
}

/** All but the fingerprints must be zero. False if one belongs to another partition. */
export function addArrivals(
  printsAt: usize,
  count: i32,
  flagsAt: usize,
  tableAt: usize,
  homeCount: u32,
  sieveAt: usize,
  sieveBytes: u32,
): bool {
  prints = printsAt;
  arrivals = count;
  flags = flagsAt;
  table = tableAt;
  homes = homeCount;
  sieve = sieveAt;
  sieveMask = sieveBytes - 1;
  for (let first = 0; first < count; first += AT_ONCE) {
    const end = min(first + AT_ONCE, count);
    // These loops do not branch on what they load, so their waits for memory overlap.
    let loaded: u32 = 0;
    for (let at = first; at < end; at++) {
      const print = load<u64>(prints + (at << 3));
      const byte = sieve + (((print >> 35) as u32) & sieveMask);
      store<u8>(byte, load<u8>(byte) | (1 << (((print >> 32) as u8) & 7)));
      loaded ^= load<u32>(inline.always(homeOf(print)));
    }
    for (let at = first; at < end; at++)
      loaded ^= load<u32>(prints + (load<usize>(inline.always(homeOf(load<u64>(prints + (at << 3))))) << 3) - 8);
    store<u32>(flags + count, loaded);
    for (let at = first; at < end; at++) {
      const print = load<u64>(prints + (at << 3));
      if (((positionOf(print, partitionCount) >> 32) as u32) !== ownPartition) return false;
      const entry = inline.always(entryOf(print));
      const held = load<i32>(entry);
      store<i32>(entry, select<i32>(held, at + 1, held));
      store<u8>(flags + at, i32(held === 0));
    }
  }
  return true;
}

/** Gives the page's count. `suspects` has room for a word for each. A page may have those of other partitions too. */
export function strikeOut(page: usize, suspects: usize): i32 {
  const count = load<i32>(page);
  const width = load<u32>(page, 8);
  const seconds = page + HEADER_BYTES;
  const rests = seconds + (count << 2);
  let found = 0;
  for (let at = 0, bytes = sieve, mask = sieveMask; at < count; at++) {
    const second = word(seconds, at) as u32;
    setWord(suspects, found, at);
    found += ((load<u8>(bytes + ((second >> 3) & mask)) as u32) >> (second & 7)) & 1;
  }
  // So many bits of the bitmap have been passed, with so many ones.
  let passed: u32 = 0;
  let ones = 0;
  for (let suspect = 0; suspect < found; suspect++) {
    const at = word(suspects, suspect);
    let bits = inline.always(bitsAt(rests, count * width + passed)) as u32;
    while (ones + (popcnt(bits) as i32) <= at) {
      ones += popcnt(bits);
      passed += 32;
      if (passed > ((count * 3) as u32)) unreachable();
      bits = inline.always(bitsAt(rests, count * width + passed)) as u32;
    }
    for (let skipped = ones; skipped < at; skipped++) bits &= bits - 1;
    const distance =
      ((passed + ctz(bits) - at) << width) | ((inline.always(bitsAt(rests, at * width)) as u32) & maskOf(width));
    const print = ((word(seconds, at) as u64) << 32) | ((load<u32>(page, 4) + distance) as u64);
    const held = load<usize>(inline.always(entryOf(print)));
    if (held !== 0) store<u8>(flags + held - 1, 0);
  }
  return count;
}

/** Strikes out all but the first `most` new ones, and gives how many are left. */
export function keepFirst(most: i32): i32 {
  let kept = 0;
  for (let flag = flags, end = flags + arrivals; flag < end; flag++) {
    const isKept = (load<u8>(flag) as i32) & i32(kept < most);
    store<u8>(flag, isKept);
    kept += isKept;
  }
  return kept;
}

/** Lists the new ones among `count` arrivals from `first` on, counting from there. */
export function listNew(first: i32, count: i32, into: usize): i32 {
  let listed = 0;
  for (let at = 0; at < count; at++) {
    setWord(into, listed, at);
    listed += load<u8>(flags + first + at);
  }
  return listed;
}

/** Writes the new fingerprints in order, with room for one more. It spoils the table. */
export function sortNew(into: usize): void {
  let listed = 0;
  for (let entry = table, end = table + ((homes + arrivals) << 2); entry < end; entry += 4) {
    const held = load<i32>(entry);
    setWord(table, listed, held - 1);
    listed += i32(held !== 0);
  }
  let end = into;
  for (let at = 0; at < listed; at++) {
    store<u64>(end, load<u64>(prints + (word(table, at) << 3)));
    end += (load<u8>(flags + word(table, at)) as usize) << 3;
  }
  // Only neighbours that collided are out of order.
  for (let next = into + 8; next < end; next += 8) {
    const print = load<u64>(next);
    let to = next;
    for (; to > into && load<u32>(to - 8) > (print as u32); to -= 8) store<u64>(to, load<u64>(to - 8));
    store<u64>(to, print);
  }
}

/** `page` must be zero. Gives its bytes, which are whole words. */
export function writePage(sorted: usize, count: i32, page: usize): usize {
  const lowest = load<u32>(sorted);
  const width = 31 - clz(((load<u32>(sorted + (count << 3) - 8) - lowest) / (count as u32)) | 1);
  store<i32>(page, count);
  store<u32>(page, lowest, 4);
  store<u32>(page, width, 8);
  const rests = page + HEADER_BYTES + (count << 2);
  for (let at = 0; at < count; at++) {
    setWord(page + HEADER_BYTES, at, load<i32>(sorted + (at << 3), 4));
    inline.always(putBits(rests, at * width, (load<u32>(sorted + (at << 3)) - lowest) & maskOf(width)));
  }
  let one: usize = 0;
  for (let at = 0; at < count; at++) {
    one = count * width + ((load<u32>(sorted + (at << 3)) - lowest) >> width) + at;
    store<u8>(rests + (one >> 3), load<u8>(rests + (one >> 3)) | (1 << ((one as u8) & 7)));
  }
  return rests - page + (((one >> 5) + 1) << 2);
}
