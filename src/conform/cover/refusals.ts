import type { Term } from '../../values/terms/term.js';
import type { Adapter, AdapterStep } from '../drive/adapter.js';
import { refusalOf } from '../drive/drive.js';
import type { Edge, ModelGraph, Route } from './graph.js';

interface Taken {
  step: AdapterStep;
  state: Term;
}

/** Asks an adapter which routes it can take, and keeps its reasons. */
export class Refusals {
  readonly reasons = new Set<string>();
  readonly #taken = new Map<Term, Map<Edge, Taken>>();
  readonly #models = new Map<Term, unknown>();

  constructor(
    readonly exact: ModelGraph,
    readonly adapter: Pick<Adapter, 'refuse'>,
  ) {}

  /** The route is only built if there is someone to ask. */
  allows(route: () => Route): boolean {
    if (!this.adapter.refuse) return true;
    const { interpreter } = this.exact;
    const [start, ...edges] = route();
    const first = interpreter.starts[start.picks[0]].state;
    if (!this.#models.has(first)) this.#models.set(first, interpreter.modelOf(first));
    let state = first;
    const steps = edges.map((edge) => {
      const taken = this.#take(state, edge);
      state = taken.state;
      return taken.step;
    });
    const reason = refusalOf(this.adapter, { state: this.#models.get(first), steps });
    if (reason !== undefined) this.reasons.add(reason);
    return reason === undefined;
  }

  #take(from: Term, edge: Edge): Taken {
    const known = this.#taken.get(from) ?? new Map<Edge, Taken>();
    let taken = known.get(edge);
    if (!taken) {
      const { choices, events, state } = this.exact.take(from, edge);
      taken = { step: { action: this.exact.interpreter.program.actions[edge.action].name, choices, events }, state };
      this.#taken.set(from, known.set(edge, taken));
    }
    return taken;
  }
}
