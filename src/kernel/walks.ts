// A walk is one state's way down one tree. All the walks of a batch advance together, a node at a time, so that where
// each one ends is never a branch for the processor to guess.
import {
  child,
  DISABLED,
  denseResult,
  hasDerivations,
  isFold,
  resultOf,
  testAt,
  tests,
  UNKNOWN,
  width,
  words,
} from './trees';
import { word } from './words';

@unmanaged
export class Walk {
  link!: i32;
  /** The address of the state. */
  state!: usize;
  action!: i32;
  /** The state's position in the batch. */
  owner!: i32;
}

export const WALK_BYTES: usize = 16;

export let walks: usize = 0;
export let walksEnd: usize = 0;
/** No more states are taken once the walks reach this far. */
let lastStart: usize = 0;
/** Two lists of addresses: of the walks that are under way, and of those that one round left to the slow loop. */
let active: usize = 0;
let aside: usize = 0;
let asideEnd: usize = 0;
/** A byte for each state of the batch: whether it is not to be expanded. */
export let cut: usize = 0;

export function bindWalks(walksAt: usize, activeAt: usize, asideAt: usize, atOnce: usize, cutAt: usize): void {
  cut = cutAt;
  walks = walksAt;
  active = activeAt;
  aside = asideAt;
  lastStart = walksAt + atOnce * WALK_BYTES;
}

// Each round gives the new end of the active list. The loops are kept small, so that their variables fit in registers.

function setAside(walk: Walk): void {
  store<Walk>(asideEnd, walk);
  asideEnd += 4;
}

/** The link for a result, if that is among the node's dense ones. Gives the new end of the active list. */
function step(walk: Walk, node: usize, result: u32, kept: usize): usize {
  if (result >= load<u32>(node, 4)) {
    inline.always(setAside(walk));
    return kept;
  }
  const link = load<i32>(node + (result << 2), 8);
  walk.link = link;
  store<Walk>(kept, walk);
  return kept + (usize(link > 0) << 2);
}

export function roundOfSlots(end: usize): usize {
  const nodes = words;
  const slots = width;
  let kept = active;
  for (let at = kept; at < end; at += 4) {
    const walk = load<Walk>(at);
    const node = nodes + (walk.link << 2);
    const test = load<u32>(node);
    if (test >= slots) inline.always(setAside(walk));
    else {
      const id = load<u32>(walk.state + (test << 2));
      kept = inline.always(step(walk, node, id, kept));
    }
  }
  return kept;
}

/** Looks every test up as if it were a probe, which costs less than guessing whether it is one. */
export function roundOfProbes(end: usize): usize {
  const nodes = words;
  const table = tests;
  let kept = active;
  for (let at = kept; at < end; at += 4) {
    const walk = load<Walk>(at);
    const node = nodes + (walk.link << 2);
    const number = load<i32>(node);
    if (number < 0) {
      if (isFold(number)) inline.always(setAside(walk));
      continue;
    }
    const test = inline.always(testAt(table, number));
    const id = load<i32>(walk.state + load<usize>(test));
    const result = inline.always(denseResult(test, id));
    kept = inline.always(step(walk, node, result, kept));
  }
  return kept;
}

/** Follows folds, sparse results and sparse links. A walk at a `choose`, or at a probe that is not in the cache, ends where it is. */
export function roundOfOthers(activeEnd: usize): usize {
  let kept = activeEnd;
  for (let at = aside; at < asideEnd; at += 4) {
    const walk = load<Walk>(at);
    const node = walk.link;
    const state = walk.state;
    const result = inline.always(resultOf(word(words, node), state));
    if (result < 0) continue;
    walk.link = inline.always(child(node, result));
    store<Walk>(kept, walk);
    kept += usize(walk.link > 0) << 2;
  }
  return kept;
}

function advance(activeEnd: usize): void {
  for (let end = activeEnd; end > active; ) {
    asideEnd = aside;
    end = roundOfOthers(hasDerivations ? roundOfProbes(end) : roundOfSlots(end));
  }
}

/**
 * Walks each action that `guardIndex` (see cache/guard-index.ts) lets through, for states `first` to `limit` of a batch or as
 * many as there is room for. Gives the state that it stopped at.
 */
export function walkActions(states: usize, first: i32, limit: i32, roots: usize, actions: i32, guardIndex: usize): i32 {
  let end = walks;
  let activeEnd = active;
  let owner = first;
  for (; owner < limit && end <= lastStart; owner++) {
    if (load<u8>(cut + owner) !== 0) continue;
    const state = states + ((owner * width) << 2);
    let gate = guardIndex;
    for (let group = 0; group < actions; group += 64) {
      let candidates = load<u64>(gate);
      const groupEnd = gate + load<usize>(gate, 8);
      for (gate += 16; gate < groupEnd; ) {
        const size = load<usize>(gate, 4);
        candidates &= load<u64>(gate + (min<usize>(word(state, load<i32>(gate)), size) << 3), 8);
        gate += (size << 3) + 16;
      }
      for (; candidates !== 0; candidates &= candidates - 1) {
        const action = group + (ctz(candidates) as i32);
        const link = word(roots, action);
        const walk = changetype<Walk>(end);
        walk.link = link;
        walk.state = state;
        walk.action = action;
        walk.owner = owner;
        store<usize>(activeEnd, end);
        activeEnd += usize(link > 0) << 2;
        end += WALK_BYTES;
      }
    }
  }
  walksEnd = end;
  advance(activeEnd);
  return owner;
}

export function walkCount(): i32 {
  return ((walksEnd - walks) / WALK_BYTES) as i32;
}

/** Lists the states of a batch for which a property's tree does not plainly say `expected`, and gives their number. */
export function walkProperty(states: usize, count: i32, root: i32, expected: bool, doubtful: usize): i32 {
  for (let owner = 0; owner < count; owner++) {
    const walk = changetype<Walk>(walks + owner * WALK_BYTES);
    walk.link = root;
    walk.state = states + ((owner * width) << 2);
    store<Walk>(active + (owner << 2), walk);
  }
  if (root > 0) advance(active + (count << 2));
  let found = 0;
  for (let owner = 0; owner < count; owner++) {
    const link = changetype<Walk>(walks + owner * WALK_BYTES).link;
    store<i32>(doubtful + (found << 2), owner);
    found += i32(link >= UNKNOWN) | i32((link !== DISABLED) !== expected);
  }
  return found;
}
