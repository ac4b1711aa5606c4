import { type Layout, mixKey } from '../../../execute/slots/layout.js';
import { leavesOf, type Shape } from '../../../execute/slots/shape.js';
import { grown } from '../../../support/growth.js';
import { sameTerms } from '../../../values/terms/term.js';
import { hasReferences, Prints } from '../canonical/prints.js';
import type { Renaming } from './ids.js';
import type { Symmetry } from './places.js';
import { addCopy, SummedPrints } from './summed-prints.js';

class PlainPrints extends Prints {
  take(vector: Int32Array): void {
    [this.high, this.low] = this.layout.fingerprint(vector);
  }
}

/** Lists, by slot, where a renaming moves it to in the first split. False if some slot has no such place. */
function findTargets(shape: Shape, target: Shape, renaming: Renaming, targets: Shape[]): boolean {
  const { children, keys, place } = shape;
  if (!children) {
    for (const { slot } of leavesOf(shape)) targets[slot] = target;
    return !shape.stripes || target.collection === shape.kind;
  }
  const isAlike = target.kind === shape.kind && target.type === shape.type && sameTerms(target.keys, keys);
  if (!isAlike || target.children?.length !== children.length) return false;
  const isWhole = renaming.ids.terms.every((group) => {
    const present = group.filter((id) => keys.includes(id)).length;
    return present === 0 || present === group.length;
  });
  return (
    isWhole &&
    children.every((child, index) => {
      const moved = keys.length > 0 ? keys.indexOf(renaming.of(keys[index], place, place)) : index;
      return findTargets(child, (target.children as readonly Shape[])[moved], renaming, targets);
    })
  );
}

/**
 * The same as `SummedPrints` over ids, with no copy built: a copy's fingerprint is the XOR of one key for each slot, so
 * each value of each slot gets a key for each permutation.
 */
export class IdPrints extends Prints {
  readonly #renamings: Renaming[];
  /** By permutation, then by slot. It is missing if the layout is not itself symmetric. */
  readonly #targets: Shape[][] | undefined;
  readonly #summed: SummedPrints;
  /** By slot, then by id: where the value's keys start. */
  readonly #starts: number[][];
  #keys: Int32Array = new Int32Array(0);
  #keysEnd = 0;
  /** The fingerprints of the copies of the state that was taken last. */
  readonly #copies: Int32Array;
  readonly #latest: Int32Array;

  constructor(layout: Layout, symmetry: Symmetry) {
    super(layout);
    const { ids } = symmetry;
    this.#renamings = ids.permutations.map((permutation) => ids.renaming(permutation));
    const targets = this.#renamings.map((): Shape[] => []);
    const first = layout.root.firstSplit as Shape;
    const fits = this.#renamings.every((renaming, at) => findTargets(layout.root, first, renaming, targets[at]));
    this.#targets = fits ? targets : undefined;
    this.#summed = new SummedPrints(new PlainPrints(layout), symmetry, false);
    this.#starts = layout.values.map(() => []);
    this.#copies = new Int32Array(this.#renamings.length * 2);
    this.#latest = new Int32Array(layout.width).fill(-1);
  }

  /** Works from the state that was taken last, which mostly differs in a few slots. */
  take(vector: Int32Array): void {
    if (!this.#targets || hasReferences(this.layout, vector)) {
      this.#summed.take(vector);
      ({ high: this.high, low: this.low } = this.#summed);
      return;
    }
    const latest = this.#latest;
    const copies = this.#copies;
    for (let slot = 0; slot < latest.length; slot++) {
      if (vector[slot] === latest[slot]) continue;
      this.#toggle(this.#starts[slot][vector[slot]] ?? this.#learn(slot, vector[slot]));
      if (latest[slot] >= 0) this.#toggle(this.#starts[slot][latest[slot]]);
      latest[slot] = vector[slot];
    }
    this.high = 0;
    this.low = 0;
    for (let at = 0; at < copies.length; at += 2) addCopy(this, copies[at], copies[at + 1]);
  }

  #toggle(start: number): void {
    const copies = this.#copies;
    const keys = this.#keys;
    for (let at = 0; at < copies.length; at++) copies[at] ^= keys[start + at];
  }

  #learn(slot: number, id: number): number {
    const { values, leaves } = this.layout;
    const start = this.#keysEnd;
    this.#keysEnd += this.#copies.length;
    if (this.#keysEnd > this.#keys.length) this.#keys = grown(this.#keys, this.#keysEnd);
    this.#renamings.forEach((renaming, at) => {
      const target = (this.#targets as Shape[][])[at][slot];
      mixKey(target, renaming.of(values[slot][id], leaves[slot].place, target.place), this.#keys, start + at * 2);
    });
    this.#starts[slot][id] = start;
    return start;
  }
}
