import type { StateSpace } from '../../../cache/state-space.js';
import type { Shape } from '../../../execute/slots/shape.js';
import { contentOf } from '../../../values/content.js';
import { TermStore } from '../../../values/terms/store.js';
import { Prints } from './prints.js';

const RECENT_ENTRIES = 1 << 16;
const MOST_TERMS = 200_000;

/** The hash of a state's view, with what the invariants remember. */
export class ViewPrints extends Prints {
  #contents = new TermStore();
  /** Four words an entry: the fingerprint of a state, then that of its view. */
  readonly #recent = new Int32Array(RECENT_ENTRIES * 4);

  constructor(readonly space: StateSpace) {
    super(space.layout);
  }

  take(vector: Int32Array): void {
    const [high, low] = this.layout.fingerprint(vector);
    const recent = this.#recent;
    const entry = (high & (RECENT_ENTRIES - 1)) * 4;
    if (recent[entry] !== high || recent[entry + 1] !== (low | 1)) {
      this.#compute(vector);
      recent.set([high, low | 1, this.high, this.low], entry);
    }
    [this.high, this.low] = [recent[entry + 2], recent[entry + 3]];
  }

  #compute(vector: Int32Array): void {
    const { transitionCache, interpreter } = this.space;
    if (this.#contents.size > MOST_TERMS) this.#contents = new TermStore();
    interpreter.runner.onView = (viewed) => {
      ({ high: this.high, low: this.low } = contentOf(this.#contents, viewed));
    };
    transitionCache.runUnrecorded(interpreter.runner.routines.view, vector);
    const { keys, values, width, root } = this.layout;
    let sharesObjects = false;
    for (let { slot } = (root.children as readonly Shape[])[1]; slot < width; slot++) {
      // The last slot holds the shared objects, which the view has seen if they are only the model's.
      if (slot === width - 1 && !sharesObjects) break;
      sharesObjects ||= values[slot][vector[slot]].hasReferences;
      this.high ^= keys[keys[slot] + vector[slot] * 2];
      this.low ^= keys[keys[slot] + vector[slot] * 2 + 1];
    }
  }
}
