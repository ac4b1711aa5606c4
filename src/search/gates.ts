import { DISABLED, type Trees } from './trees.js';

const GROUP = 64;

/**
 * Rules out 64 actions at a time by the first slot that they test, which in most models is a program counter or a
 * phase that many guards share. A mask is two words. The table has, for each group of actions in turn:
 *
 *   a mask of the group's actions, the bytes that the group takes, a free word, then the gates
 *   gate: slot, size, for each id below `size` a mask of the actions that it does not disable, then a mask of all
 */
export function buildGates({ roots, words }: Trees, actionCount: number, width: number): number[] {
  const table: number[] = [];
  for (let first = 0; first < actionCount; first += GROUP) {
    const members = [0, 0];
    const gates = new Map<number, number[]>();
    for (let bit = 0; bit < Math.min(actionCount - first, GROUP); bit++) {
      const root = roots[first + bit];
      if (root !== DISABLED) members[bit >> 5] |= 1 << bit;
      if (root <= 0 || words[root] < 0 || words[root] >= width) continue;
      const masks = gates.get(words[root]) ?? [];
      for (let id = 0; id < words[root + 1]; id++) {
        if (words[root + 2 + id] !== DISABLED) continue;
        while (masks.length <= id * 2) masks.push(-1, -1);
        masks[id * 2 + (bit >> 5)] &= ~(1 << bit);
        gates.set(words[root], masks);
      }
    }
    const start = table.length;
    table.push(...members, 0, 0);
    for (const [slot, masks] of gates) table.push(slot, masks.length / 2, ...masks, -1, -1);
    table[start + 2] = (table.length - start) * 4;
  }
  return table;
}
