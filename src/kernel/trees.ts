// Reads the decision trees that cache/trees.ts builds, and the cache of execute/slots/derivations.ts.
import { word } from './words';

export const UNKNOWN: i32 = 0;
export const DISABLED: i32 = -1;
/** A test of this or less is a fork, with a branch for each member that its derivations list. */
export const FIRST_FORK: i32 = -(1 << 30);

export let words: usize = 0;
export let width: u32 = 0;
let sparse: usize = 0;
let sparseMask: i32 = 0;
let cache: usize = 0;
let cacheMask: i32 = 0;
export let derivedSlots: usize = 0;
export let spans: usize = 0;
export let lists: usize = 0;
export let hasDerivations = false;

export function bindTrees(wordsAt: usize, stateWidth: u32, sparseAt: usize, mask: i32): void {
  words = wordsAt;
  width = stateWidth;
  sparse = sparseAt;
  sparseMask = mask;
}

export function bindDerivations(slotsAt: usize, spansAt: usize, listsAt: usize, cacheAt: usize, mask: i32): void {
  hasDerivations = true;
  derivedSlots = slotsAt;
  spans = spansAt;
  lists = listsAt;
  cache = cacheAt;
  cacheMask = mask;
}

/** Negative if the cache does not have it. */
export function derived(derivation: i32, id: i32): i32 {
  const entry = cache + (((derivation * 0x9e3779b1 + id) & cacheMask) as usize) * 12;
  return load<i32>(entry, 8) | -i32(load<u64>(entry) !== (((id as u64) << 32) | ((derivation + 1) as u32)));
}

/** Combines what the stripes of a collection give. Their slots are in a row, from the address `ids`. */
function fold(first: i32, span: i32, ids: usize): i32 {
  let any = 0;
  let sum = 0;
  for (let stripe = 0, count = abs(span); stripe < count; stripe++) {
    const part = inline.always(derived(first + stripe, word(ids, stripe)));
    any |= part;
    sum += part;
  }
  return select<i32>(any, sum, span > 0 || any < 0);
}

/** What a test gives in a state. Negative for a `choose`, and for a probe that is not in the cache. */
export function resultOf(test: i32, state: usize): i32 {
  if ((test as u32) < width) return word(state, test);
  if (test < 0) return -1;
  const derivation: i32 = test - width;
  const ids = state + ((word(derivedSlots, derivation) as usize) << 2);
  const span = word(spans, derivation);
  return span === 0 ? inline.always(derived(derivation, load<i32>(ids))) : fold(derivation, span, ids);
}

export function sparseChild(node: i32, result: i32): i32 {
  const mixed = (node ^ (result * 0x85ebca6b)) * 0x9e3779b1;
  let index = mixed ^ (mixed >>> 15);
  let entry: usize;
  do entry = sparse + ((index++ & sparseMask) as usize) * 12;
  while (load<i32>(entry) !== 0 && (load<i32>(entry) !== node || load<i32>(entry, 4) !== result));
  return load<i32>(entry, 8);
}

/** Follows one state down from a link, to a leaf, a `choose` or the end of what is known. */
export function descend(from: i32, state: usize): i32 {
  let link = from;
  while (link > 0) {
    const node = words + ((link as usize) << 2);
    const result = inline.always(resultOf(load<i32>(node), state));
    if (result < 0) break;
    link = result < load<i32>(node, 4) ? word(node + 8, result) : sparseChild(link, result);
  }
  return link;
}
