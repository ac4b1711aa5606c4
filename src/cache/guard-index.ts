import type { Derivations } from '../execute/slots/derivations.js';
import { DISABLED, type Trees } from './trees.js';

const GROUP = 64;
/** A slot's first values are mostly its commonest, such as an empty queue. */
const MOST_GATED_IDS = 32;

/** The slot that a node tests, directly or by a probe, and those of its first ids that lead straight to DISABLED. */
function disabling(trees: Trees, derivations: Derivations, node: number): { slot: number; ids: number[] } {
  const { width, values } = trees.layout;
  const test = trees.words[node];
  const slot = test < width ? test : derivations.slots[test - width];
  const ids: number[] = [];
  for (let id = 0; id < Math.min(values[slot].length, MOST_GATED_IDS); id++) {
    if (trees.child(node, test < width ? id : derivations.apply(test - width, id)) === DISABLED) ids.push(id);
  }
  return { slot, ids };
}

/**
 * Rules out 64 actions at a time by the first slot that they test, which in most models is a program counter, a
 * phase or a queue. A mask is two words. The table has, for each group of actions in turn:
 *
 *   a mask of the group's actions, the bytes that the group takes, a free word, then the gates
 *   gate: slot, size, for each id below `size` a mask of the actions that it does not disable, then a mask of all
 */
export function buildGates(trees: Trees, derivations: Derivations, actionCount: number): number[] {
  const table: number[] = [];
  for (let first = 0; first < actionCount; first += GROUP) {
    const members = [0, 0];
    const guardIndex = new Map<number, number[]>();
    for (let bit = 0; bit < Math.min(actionCount - first, GROUP); bit++) {
      const root = trees.roots[first + bit];
      if (root !== DISABLED) members[bit >> 5] |= 1 << bit;
      if (root <= 0 || trees.words[root] < 0) continue;
      const { slot, ids } = disabling(trees, derivations, root);
      const masks = guardIndex.get(slot) ?? [];
      for (const id of ids) {
        while (masks.length <= id * 2) masks.push(-1, -1);
        masks[id * 2 + (bit >> 5)] &= ~(1 << bit);
        guardIndex.set(slot, masks);
      }
    }
    const start = table.length;
    table.push(...members, 0, 0);
    for (const [slot, masks] of guardIndex) table.push(slot, masks.length / 2, ...masks, -1, -1);
    table[start + 2] = (table.length - start) * 4;
  }
  return table;
}
