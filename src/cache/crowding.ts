import type { Derivations } from '../execute/slots/derivations.js';
import { leavesOf, type Shape, ShapeChanged } from '../execute/slots/shape.js';
import { MOST_STRIPES, pivotsFor } from '../execute/slots/stripes.js';
import { compareTerms } from '../values/terms/term.js';
import type { Tuning } from './tuning.js';

const STRIPE_CONTENTS = 256;
/** Each new split costs all that was learnt, and each stripe costs in every state, so more of them may hold more. */
const STRIPES_PER_RAISE = 3;
/** Stripes mostly serve scans. A collection that is only looked up by key gains from them once it has had this many. */
const UNSCANNED_FACTOR = 16;

const collectionsIn = (shape: Shape): Shape[] =>
  shape.children?.flatMap(collectionsIn) ?? (shape.kind && shape.kind === shape.collection ? [shape] : []);

/** Finds the value collections whose slots have had too many contents. */
export class Crowding {
  readonly #limits = new Map<Shape, number>();

  constructor(
    readonly derivations: Derivations,
    { wholeCollections, stripeContents = STRIPE_CONTENTS }: Tuning,
  ) {
    for (const shape of wholeCollections ? [] : collectionsIn(derivations.layout.root)) {
      const { length } = leavesOf(shape);
      if (length < MOST_STRIPES) this.#limits.set(shape, stripeContents * Math.ceil(length / STRIPES_PER_RAISE));
    }
  }

  /** Throws `ShapeChanged` for one that should have more stripes. */
  splitCrowded(): void {
    const { layout, slots, spans } = this.derivations;
    const { values } = layout;
    for (const [shape, limit] of this.#limits) {
      let most = 0;
      for (let stripe = 0; stripe <= shape.pivots.length; stripe++)
        most = Math.max(most, values[shape.slot + stripe].length);
      if (most <= limit) continue;
      const isFold = (span: number, derivation: number): boolean => span !== 0 && slots[derivation] === shape.slot;
      if (most <= limit * UNSCANNED_FACTOR && !spans.some(isFold)) continue;
      // Those that are half way there would soon ask for a split of their own.
      const crowded = leavesOf(shape).filter(({ slot }) => values[slot].length > limit / 2);
      const pivots = crowded.flatMap(({ slot }) => pivotsFor(values[slot], limit));
      pivots.splice(MOST_STRIPES - 1 - shape.pivots.length);
      if (pivots.length > 0) throw new ShapeChanged(shape, [...shape.pivots, ...pivots].sort(compareTerms));
      this.#limits.set(shape, most * 4);
    }
  }
}
