import type { Term } from '../../values/terms/term.js';
import { joined, type Layout } from './layout.js';
import { leavesOf, type Shape } from './shape.js';
import { entriesOf, shareOf, stripeOf } from './stripes.js';

type Visit = (slot: number, id: number) => void;

interface Rule {
  apply(valueIn: (slot: number) => Term, visit: Visit): void;
  /** The one slot that it reads, or -1; and by that slot's id, the pairs of a slot and an id that it gives. */
  slot: number;
  known: number[][];
}

/** Turns vectors of one split into those of a layout with another. Most slots need only a lookup. */
export class Translation {
  readonly #rules: Rule[] = [];

  /** `values` are those of the source's slots, by id. */
  constructor(
    source: Shape,
    readonly values: readonly (readonly Term[])[],
    readonly layout: Layout,
  ) {
    this.#plan(source, layout.root);
  }

  /** Throws `ShapeChanged` if the state does not fit. */
  translate(states: Int32Array, base: number, into: Int32Array, intoBase: number): void {
    for (const rule of this.#rules) {
      const pairs = rule.known[rule.slot < 0 ? 0 : states[base + rule.slot]] ?? this.#apply(rule, states, base);
      for (let at = 0; at < pairs.length; at += 2) into[intoBase + pairs[at]] = pairs[at + 1];
    }
  }

  #apply({ apply, slot, known }: Rule, states: Int32Array, base: number): number[] {
    const pairs: number[] = [];
    apply(
      (each) => this.values[each][states[base + each]],
      (target, id) => pairs.push(target, id),
    );
    if (slot >= 0) known[states[base + slot]] = pairs;
    return pairs;
  }

  #add(sources: readonly Shape[], apply: Rule['apply']): void {
    this.#rules.push({ apply, slot: sources.length === 1 ? sources[0].slot : -1, known: [] });
  }

  #plan(source: Shape, target: Shape): void {
    const { layout } = this;
    const { children } = target;
    const { stripes } = source;
    if (source.children && children) {
      for (const [index, child] of source.children.entries()) this.#plan(child, children[index]);
    } else if (stripes && target.stripes) {
      for (const [index, { slot }] of target.stripes.entries()) {
        const [lower, upper] = [target.pivots[index - 1], target.pivots[index]];
        const end = upper ? stripeOf(source, upper) + Number(!source.pivots.includes(upper)) : stripes.length;
        const overlapping = stripes.slice(lower ? stripeOf(source, lower) : 0, end);
        this.#add(overlapping, (valueIn, visit) =>
          visit(slot, layout.idOf(slot, shareOf(layout.store, target, index, entriesOf(overlapping, valueIn)))),
        );
      }
    } else {
      this.#add(leavesOf(source), (valueIn, visit) =>
        layout.split(target, joined(layout.store, source, valueIn), visit),
      );
    }
  }
}
