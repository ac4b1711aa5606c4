// Turns finished walks into the transitions of cache/successors.ts.
import {
  child,
  DISABLED,
  derived,
  derivedSlots,
  descend,
  FIRST_FORK,
  isFold,
  lists,
  stripesOf,
  UNKNOWN,
  words,
} from './trees';
import { WALK_BYTES, Walk, walks, walksEnd } from './walks';
import { RECORD_BYTES, RECORD_PRINT, RECORD_WRITES, setWord, word } from './words';

const LEAF_COUNT: usize = 16;
const MAX_PENDING_BRANCHES = 1024;

export let records: usize = 0;
export let writes: usize = 0;
export let owners: usize = 0;
let recordRoom: i32 = 0;
let writeRoom: i32 = 0;
export let keys: usize = 0;
let hits: usize = 0;
/** The branches of a `choose` that are still to be walked, the next one last. */
let pending: usize = 0;
/** The two counts that `emit` starts from and leaves: of records, and of words of writes. */
export let counts: usize = 0;

export function bindSuccessors(recordsAt: usize, ownersAt: usize, room: i32, writesAt: usize, length: i32): void {
  records = recordsAt;
  owners = ownersAt;
  recordRoom = room;
  writes = writesAt;
  writeRoom = length;
}

export function bindKeys(keysAt: usize): void {
  keys = keysAt;
}

export function bindEmitter(hitsAt: usize, pendingAt: usize, countsAt: usize): void {
  hits = hitsAt;
  pending = pendingAt;
  counts = countsAt;
}

/** Works out the writes of a leaf that is not settled. False if an edit is not in the cache, or there is no room. */
function resolveWrites(leaf: usize, state: usize, record: usize): bool {
  const start = load<i32>(counts, 4);
  const count = load<i32>(leaf, LEAF_COUNT);
  if (start + 1 + (count << 1) > writeRoom) return false;
  const table = keys;
  const list = writes + ((start as usize) << 2);
  let print = load<u64>(record, RECORD_PRINT);
  let end = list;
  for (let pair = leaf + LEAF_COUNT + 4, stop = pair + (count << 3); pair < stop; pair += 8) {
    const slot = load<i32>(pair);
    const old = word(state, slot);
    let id = load<i32>(pair, 4);
    if (id < 0) {
      id = inline.always(derived(~id, old));
      if (id < 0) return false;
    }
    const slotKeys = table + ((word(table, slot) as usize) << 2);
    print ^= load<u64>(slotKeys + (old << 3)) ^ load<u64>(slotKeys + (id << 3));
    store<i32>(end, slot, 4);
    store<i32>(end, id, 8);
    end += usize(id !== old) << 3;
  }
  const changed = ((end - list) >> 3) as i32;
  store<i32>(list, changed);
  store<u64>(record, print, RECORD_PRINT);
  store<i32>(record, select<i32>(start, 0, changed), RECORD_WRITES);
  store<i32>(counts, start + 1 + (changed << 1), 4);
  return true;
}

/** Puts the branches of a fork among the pending ones, and gives their new number, or -1. */
function addMembers(fork: i32, state: usize, before: i32): i32 {
  const first = FIRST_FORK - word(words, fork);
  const ids = state + ((word(derivedSlots, first) as usize) << 2);
  let waiting = before;
  for (let stripes = inline.always(stripesOf(first, ids)); stripes !== 0; ) {
    const stripe = 63 - (clz(stripes) as i32);
    stripes ^= (1 as u64) << stripe;
    const start = inline.always(derived(first + stripe, word(ids, stripe)));
    if (start < 0 || waiting + word(lists, start) > MAX_PENDING_BRANCHES) return -1;
    for (let at = start + word(lists, start); at > start; at--) {
      setWord(pending, waiting++, inline.always(child(fork, word(lists, at))));
    }
  }
  return waiting;
}

/** Adds every branch of a walk that stopped at a `choose`. Gives the new count of records, or -1. */
function emitBranches(walk: Walk, print: u64, first: i32): i32 {
  let count = first;
  let waiting = 1;
  setWord(pending, 0, walk.link);
  while (waiting > 0) {
    const link = descend(word(pending, --waiting), walk.state);
    if (link === DISABLED) continue;
    if (link === UNKNOWN) return -1;
    const node = words + ((abs(link) as usize) << 2);
    if (link > 0 && load<i32>(node) <= FIRST_FORK) {
      waiting = addMembers(link, walk.state, waiting);
      if (waiting < 0) return -1;
      continue;
    }
    if (link > 0) {
      const options = load<i32>(node, 4);
      // A probe or a fold at which `descend` stopped is not in the cache.
      if (load<i32>(node) >= 0 || isFold(load<i32>(node)) || waiting + options > MAX_PENDING_BRANCHES) return -1;
      for (let pick = options - 1; pick >= 0; pick--) setWord(pending, waiting++, word(node + 8, pick));
      continue;
    }
    if (count === recordRoom) return -1;
    const record = records + count * RECORD_BYTES;
    v128.store(record, v128.load(node));
    store<u64>(record, print ^ load<u64>(node, RECORD_PRINT), RECORD_PRINT);
    if (load<i32>(node, RECORD_WRITES) > 0 && !resolveWrites(node, walk.state, record)) return -1;
    setWord(owners, count++, walk.owner);
  }
  return count;
}

/**
 * Adds the transitions of the walks from number `first` on. It gives the number of the first walk that needs more than
 * the trees and caches know, or more room, and adds nothing for that one.
 */
export function emit(first: i32, prints: usize, ends: usize): i32 {
  let count = load<i32>(counts);
  let at = walks + first * WALK_BYTES;
  for (const end = walksEnd; at < end && count < recordRoom; at += WALK_BYTES) {
    const walk = changetype<Walk>(at);
    const link = walk.link;
    const state = walk.state;
    const print = load<u64>(prints + (walk.owner << 3));
    let added: i32;
    if (link < 0) {
      // DISABLED leads to a blank leaf, whose record is written and then not counted.
      const leaf = words - ((link as usize) << 2);
      const record = records + count * RECORD_BYTES;
      v128.store(record, v128.load(leaf));
      store<u64>(record, print ^ load<u64>(leaf, RECORD_PRINT), RECORD_PRINT);
      setWord(owners, count, walk.owner);
      if (load<i32>(leaf, RECORD_WRITES) > 0 && !inline.always(resolveWrites(leaf, state, record))) break;
      added = i32(link !== DISABLED);
    } else {
      added = emitBranches(walk, print, count) - count;
      if (added < 0) break;
    }
    count += added;
    setWord(ends, walk.owner, count);
    const counter = hits + (walk.action << 3);
    store<u64>(counter, load<u64>(counter) + (added as u32));
  }
  store<i32>(counts, count);
  return ((at - walks) / WALK_BYTES) as i32;
}

/** `ends` has the end of the transitions of each state that had a walk, and zero for any other. This fills those in. */
export function fillEnds(ends: usize, states: i32): void {
  for (let owner = 0, end = 0; owner < states; owner++) {
    end = max(end, word(ends, owner));
    setWord(ends, owner, end);
  }
}

/** Adds each transition's effects to `totals`. Lists those that are no self-loops, with their fingerprints. */
export function sift(count: i32, totals: usize, moving: usize, prints: usize): i32 {
  let found = 0;
  for (let index = 0, record = records; index < count; index++, record += RECORD_BYTES) {
    const total = totals + (load<usize>(record) << 3);
    store<f64>(total, load<f64>(total) + 1);
    setWord(moving, found, index);
    store<u64>(prints + (found << 3), load<u64>(record, RECORD_PRINT));
    found += i32(load<i32>(record, RECORD_WRITES) !== 0);
  }
  return found;
}
