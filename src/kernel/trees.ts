// Reads the decision trees that cache/trees.ts builds, and the cache of execute/slots/derivations.ts.
import { word } from './words';

export const UNKNOWN: i32 = 0;
export const DISABLED: i32 = -1;
/** A test from this down is a fold. */
const FIRST_FOLD: i32 = -(1 << 29);
/** From this down it is a fork, with a branch for each member that its derivations list. */
export const FIRST_FORK: i32 = -(1 << 30);

export let words: usize = 0;
export let width: u32 = 0;
let sparse: usize = 0;
let sparseMask: i32 = 0;
let cache: usize = 0;
let cacheMask: i32 = 0;
export let derivedSlots: usize = 0;
export let tests: usize = 0;
let spans: usize = 0;
let bounds: usize = 0;
export let lists: usize = 0;
export let hasDerivations = false;

export function bindTrees(wordsAt: usize, stateWidth: u32, sparseAt: usize, mask: i32): void {
  words = wordsAt;
  width = stateWidth;
  sparse = sparseAt;
  sparseMask = mask;
}

export function bindDerivations(
  slotsAt: usize,
  testsAt: usize,
  spansAt: usize,
  boundsAt: usize,
  listsAt: usize,
  cacheAt: usize,
  mask: i32,
): void {
  hasDerivations = true;
  derivedSlots = slotsAt;
  tests = testsAt;
  spans = spansAt;
  bounds = boundsAt;
  lists = listsAt;
  cache = cacheAt;
  cacheMask = mask;
}

/** With `loadBindings`, lets the kernel of another thread read the same trees. */
export function storeBindings(at: usize): void {
  store<usize>(at, words, 0);
  store<u32>(at, width, 4);
  store<usize>(at, sparse, 8);
  store<i32>(at, sparseMask, 12);
  store<usize>(at, cache, 16);
  store<i32>(at, cacheMask, 20);
  store<usize>(at, derivedSlots, 24);
  store<usize>(at, spans, 28);
  store<usize>(at, bounds, 32);
  store<usize>(at, lists, 36);
  store<usize>(at, tests, 40);
}

export function loadBindings(at: usize): void {
  words = load<usize>(at, 0);
  width = load<u32>(at, 4);
  sparse = load<usize>(at, 8);
  sparseMask = load<i32>(at, 12);
  cache = load<usize>(at, 16);
  cacheMask = load<i32>(at, 20);
  derivedSlots = load<usize>(at, 24);
  spans = load<usize>(at, 28);
  bounds = load<usize>(at, 32);
  lists = load<usize>(at, 36);
  tests = load<usize>(at, 40);
  hasDerivations = cache !== 0;
}

// `tests` has 16 bytes for each slot and then each derivation: the offset in a state of the slot that it reads, the address
// of its results by id, and the offset of the last of those, which stands for all later ids and is unknown.

export function testAt(table: usize, test: i32): usize {
  return table + ((test as usize) << 4);
}

/** Negative if it is not among the dense results. */
export function denseResult(test: usize, id: i32): i32 {
  return load<i32>(load<usize>(test, 4) + min<usize>((id as usize) << 2, load<usize>(test, 8)));
}

/** Negative if the caches do not have it. */
export function derived(derivation: i32, id: i32): i32 {
  const result = inline.always(denseResult(inline.always(testAt(tests, width + derivation)), id));
  if (result >= 0) return result;
  const entry = cache + (((derivation * 0x9e3779b1 + id) & cacheMask) as usize) * 12;
  return load<i32>(entry, 8) | -i32(load<u64>(entry) !== (((id as u64) << 32) | ((derivation + 1) as u32)));
}

export function isFold(test: i32): bool {
  return ((FIRST_FOLD - test) as u32) < ((FIRST_FOLD - FIRST_FORK) as u32);
}

/** A bit for each stripe of a fold or fork that may give anything but zero. Their ids are in a row. */
export function stripesOf(first: i32, ids: usize): u64 {
  const count = abs(word(spans, first));
  const known = bounds + ((first as usize) << 2);
  let stripes: u64 = 0;
  for (let at = 0; at < count; at += 4) {
    const beyond = i32x4.ge_s(v128.load(ids + (at << 2)), v128.load(known + (at << 2)));
    stripes |= (i32x4.bitmask(beyond) as u64) << at;
  }
  return stripes & (((1 as u64) << count) - 1);
}

/** Combines what the stripes of a collection give. */
export function fold(test: i32, state: usize): i32 {
  const first = FIRST_FOLD - test;
  const span = word(spans, first);
  const ids = state + ((word(derivedSlots, first) as usize) << 2);
  let any = 0;
  let sum = 0;
  for (let stripes = inline.always(stripesOf(first, ids)); stripes !== 0; stripes &= stripes - 1) {
    const stripe = ctz(stripes) as i32;
    const part = inline.always(derived(first + stripe, word(ids, stripe)));
    any |= part;
    sum += part;
  }
  return select<i32>(any, sum, span > 0 || any < 0);
}

/** What a test gives in a state. Negative for a `choose`, and for a probe that is not in the cache. */
export function resultOf(test: i32, state: usize): i32 {
  if ((test as u32) < width) return word(state, test);
  if (test < 0) return isFold(test) ? inline.always(fold(test, state)) : -1;
  return inline.always(derived(test - width, word(state, word(derivedSlots, test - width))));
}

export function sparseChild(node: i32, result: i32): i32 {
  const mixed = (node ^ (result * 0x85ebca6b)) * 0x9e3779b1;
  let index = mixed ^ (mixed >>> 15);
  let entry: usize;
  do entry = sparse + ((index++ & sparseMask) as usize) * 12;
  while (load<i32>(entry) !== 0 && (load<i32>(entry) !== node || load<i32>(entry, 4) !== result));
  return load<i32>(entry, 8);
}

export function child(node: i32, result: i32): i32 {
  const at = words + ((node as usize) << 2);
  return result < load<i32>(at, 4) ? word(at + 8, result) : sparseChild(node, result);
}

/** Follows one state down from a link, to a leaf, a `choose` or the end of what is known. */
export function descend(from: i32, state: usize): i32 {
  let link = from;
  while (link > 0) {
    const node = words + ((link as usize) << 2);
    const result = inline.always(resultOf(load<i32>(node), state));
    if (result < 0) break;
    link = inline.always(child(link, result));
  }
  return link;
}
