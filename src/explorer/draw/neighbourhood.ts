// The part of the graph that is drawn: the path near the current state, what follows that, and what the user opened.
// Its size is bounded, so the size of the model does not matter.
import type { Transition } from '../../execute/interpreter.js';
import { stateId } from '../../report/marks.js';
import type { Term } from '../../values/terms/term.js';
import type { PageRequest } from '../browser/protocol.js';
import type { Journey, Navigator } from '../navigator.js';

const PATH_STEPS_EACH_WAY = 20;
const MOST_NODES = 400;
/** Unasked, only this many columns ahead are filled. */
const COLUMNS_AHEAD = 2;

export interface Node {
  id: string;
  state: Term;
  column: number;
  parent?: Node;
  /** The transition by which it is drawn. */
  via?: Transition;
  /** How to get there: `at` steps of the path, and then these. */
  route: { at: number; more: Transition[] };
  /** How many of its transitions are not drawn; unknown until it is expanded. */
  hidden?: number;
}

export interface Edge {
  from: Node;
  to: Node;
  transition: Transition;
}

export class Neighbourhood {
  readonly nodes = new Map<Term, Node>();
  readonly edges = new Map<Transition, Edge>();
  readonly current: Node;

  constructor(
    readonly navigator: Navigator,
    { place: { at }, states, walk }: Journey,
    { opened, closed }: PageRequest,
    /** Unasked, a column is filled only this far. */
    readonly rows: number,
  ) {
    const first = Math.max(0, at - PATH_STEPS_EACH_WAY);
    const root = { id: stateId(states[first]), state: states[first], column: 0, route: { at: first, more: [] } };
    let last: Node = root;
    this.nodes.set(last.state, last);
    for (const [offset, transition] of walk.transitions.slice(first, at + PATH_STEPS_EACH_WAY).entries()) {
      last = this.#link(last, transition);
      const steps = first + offset + 1;
      // A state that the path meets twice leads to the nearer visit.
      if (last.route.more.length > 0 || Math.abs(steps - at) < Math.abs(last.route.at - at)) {
        last.route = { at: steps, more: [] };
      }
    }
    this.current = this.nodes.get(states[at]) ?? root;

    const [isOpened, isClosed] = [new Set(opened), new Set(closed)];
    const ahead = new Set([this.current]);
    for (const node of ahead) {
      if (isClosed.has(node.id) || node.column >= this.current.column + COLUMNS_AHEAD) continue;
      const room = rows - [...this.nodes.values()].filter(({ column }) => column === node.column + 1).length;
      if (node !== this.current && (room <= 0 || this.#unseen(node) > room)) continue;
      for (const next of this.#expand(node, room)) if (next.column > node.column) ahead.add(next);
    }
    for (const node of this.nodes.values()) if (isOpened.has(node.id)) this.#expand(node, MOST_NODES - this.nodes.size);
  }

  #unseen({ state }: Node): number {
    const targets = this.navigator.successors(state).map((transition) => transition.state);
    return new Set(targets.filter((target) => !this.nodes.has(target))).size;
  }

  #expand(node: Node, room: number): Node[] {
    const limit = this.nodes.size + room;
    const all = this.navigator.successors(node.state);
    const reached = all.flatMap((transition) =>
      this.nodes.has(transition.state) || this.nodes.size < limit ? this.#link(node, transition) : [],
    );
    node.hidden = all.length - reached.length;
    return reached;
  }

  #link(from: Node, transition: Transition): Node {
    const { state } = transition;
    const route = { at: from.route.at, more: [...from.route.more, transition] };
    const fresh = { id: stateId(state), state, column: from.column + 1, parent: from, via: transition, route };
    const to = this.nodes.get(state) ?? fresh;
    this.nodes.set(state, to);
    this.edges.set(transition, { from, to, transition });
    return to;
  }
}
