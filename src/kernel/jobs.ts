// Expands states with no help from user code, on any thread. See search/assist/ring.ts.
import { bindKeys, counts, emit, fillEnds, keys, owners } from './transitions';
import { DISABLED, loadBindings, storeBindings, UNKNOWN } from './trees';
import { cut, WALK_BYTES, Walk, walkActions, walkCount, walkProperty, walks } from './walks';
import { setWord, word } from './words';

/** What `cut` says of a state, besides zero for one that is expanded. */
const CUT: u8 = 1;
const DEFERRED: u8 = 2;

/** What every thread's kernel needs to know of the first one's trees. The bindings of trees.ts follow it. */
@unmanaged
class Brief {
  keys!: usize;
  roots!: usize;
  actions!: i32;
  guardIndex!: usize;
  /** Pairs of a property's root and the answer that needs no report. */
  properties!: usize;
  propertyCount!: i32;
  /** The constraint's root. With no constraint, any leaf. */
  constraint!: i32;
  /** Whether a state with no transition has checks of its own. */
  judgesTerminal!: bool;
}

export function publish(
  brief: Brief,
  roots: usize,
  actions: i32,
  guardIndex: usize,
  properties: usize,
  propertyCount: i32,
  constraint: i32,
  judgesTerminal: bool,
): void {
  brief.keys = keys;
  brief.roots = roots;
  brief.actions = actions;
  brief.guardIndex = guardIndex;
  brief.properties = properties;
  brief.propertyCount = propertyCount;
  brief.constraint = constraint;
  brief.judgesTerminal = judgesTerminal;
  storeBindings(changetype<usize>(brief) + 32);
}

function markUnexpected(brief: Brief, states: usize, count: i32, list: usize): void {
  memory.fill(cut, 0, count);
  if (brief.constraint >= DISABLED) {
    for (let at = walkProperty(states, count, brief.constraint, true, list) - 1; at >= 0; at--) {
      const owner = word(list, at);
      store<u8>(cut + owner, changetype<Walk>(walks + owner * WALK_BYTES).link >= UNKNOWN ? DEFERRED : CUT);
    }
  }
  for (let property = 0; property < brief.propertyCount; property++) {
    const root = word(brief.properties, property * 2);
    const expected = word(brief.properties, property * 2 + 1) !== 0;
    for (let at = walkProperty(states, count, root, expected, list) - 1; at >= 0; at--) {
      store<u8>(cut + word(list, at), DEFERRED);
    }
  }
}

/** Takes back the transitions of the state whose walk got stuck, and gives the first walk of the next state. */
function defer(stuck: i32, ends: usize): i32 {
  const owner = changetype<Walk>(walks + stuck * WALK_BYTES).owner;
  let count = load<i32>(counts);
  while (count > 0 && word(owners, count - 1) === owner) count--;
  store<i32>(counts, count);
  setWord(ends, owner, 0);
  store<u8>(cut + owner, DEFERRED);
  let next = stuck;
  while (next < walkCount() && changetype<Walk>(walks + next * WALK_BYTES).owner === owner) next++;
  return next;
}

/**
 * Judges and expands each state for which the trees have every answer, and no answer is to be reported. Lists the others
 * in `deferred`, and gives their number. `totals` are the counts of transitions, terminal states and cut states.
 */
export function expandKnown(
  brief: Brief,
  states: usize,
  prints: usize,
  count: i32,
  ends: usize,
  deferred: usize,
  totals: usize,
): i32 {
  bindKeys(brief.keys);
  loadBindings(changetype<usize>(brief) + 32);
  markUnexpected(brief, states, count, deferred);
  memory.fill(ends, 0, count << 2);
  store<i32>(counts, 0);
  store<i32>(counts, 1, 4);
  for (let done = 0; done < count; ) {
    done = walkActions(states, done, count, brief.roots, brief.actions, brief.guardIndex);
    for (let walk = emit(0, prints, ends); walk < walkCount(); ) walk = emit(defer(walk, ends), prints, ends);
  }
  fillEnds(ends, count);
  let left = 0;
  let terminal = 0;
  let cutStates = 0;
  for (let owner = 0, start = 0; owner < count; start = word(ends, owner++)) {
    const mark = load<u8>(cut + owner);
    const isTerminal = i32(mark === 0) & i32(start === word(ends, owner));
    const isLeft = i32(mark === DEFERRED) | (isTerminal & i32(brief.judgesTerminal));
    setWord(deferred, left, owner);
    left += isLeft;
    terminal += isTerminal & ~isLeft;
    cutStates += i32(mark === CUT);
  }
  setWord(totals, 0, word(totals, 0) + load<i32>(counts));
  setWord(totals, 1, word(totals, 1) + terminal);
  setWord(totals, 2, word(totals, 2) + cutStates);
  return left;
}
