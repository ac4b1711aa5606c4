// The whole graph, with one card for all the states that agree on some fields.
import type { Transition } from '../../execute/interpreter.js';
import type { Program } from '../../model/program.js';
import { Collector } from '../../report/graph/collector.js';
import { splitFields } from '../../report/graph/fields.js';
import { arrowsOf } from '../../report/graph/picture.js';
import type { GraphNode } from '../../report/graph/types.js';
import { classes, type Markup, markup } from '../../report/markup.js';
import { checkGraph } from '../../run/check-graph.js';
import { Budget, type Limits } from '../../search/limits.js';
import { UserError } from '../../support/errors.js';
import { canonical } from '../../trace/describes.js';
import { counted, showJson } from '../../trace/text.js';
import type { Json } from '../../values/json.js';
import type { Term } from '../../values/terms/term.js';
import { formatPlace } from '../browser/place.js';
import type { Panels } from '../browser/protocol.js';
import { diagram, type Shape, sizeOf } from '../draw/diagram.js';
import { Navigator } from '../navigator.js';

const MOST_GROUPS = 60;
const MOST_ARROWS = 400;

/** Also keeps a shortest path to each group. */
class Groups extends Collector {
  readonly #firstStates: Term[] = [];
  readonly #links = new Map<Term, { from: Term; transition: Transition }>();

  override reached(state: Term, depth: number): void {
    super.reached(state, depth);
    this.#firstStates[this.nodeOf(state).id] ??= state;
    if (this.#firstStates.length <= MOST_GROUPS) return;
    throw new UserError(`that makes more than ${MOST_GROUPS} groups: take fewer fields, or a length`);
  }

  override expanded(from: Term, transitions: readonly Transition[]): void {
    super.expanded(from, transitions);
    for (const transition of transitions) {
      if (!this.#links.has(transition.state)) this.#links.set(transition.state, { from, transition });
    }
  }

  placeOf({ id }: GraphNode): string {
    const navigator = new Navigator(this.interpreter);
    const moves = [];
    for (let state = this.#firstStates[id]; ; ) {
      const initial = this.interpreter.starts.findIndex((start) => start.state === state);
      const link = initial < 0 ? this.#links.get(state) : undefined;
      if (!link) return formatPlace({ ...navigator.startOf(Math.max(initial, 0)), moves, at: moves.length });
      moves.unshift(navigator.moveOf(link.transition));
      state = link.from;
    }
  }
}

function shapeOf(node: GraphNode, place: string): Shape {
  const { state, count, violates, terminal, initial, cut } = node;
  const fields = Object.entries(state as Record<string, Json>).map(([name, value]) => `${name} = ${showJson(value)}`);
  const size = `${counted(count, 'state')}${cut ? ' so far' : ''}${initial ? ', initial' : ''}`;
  const notes = [size, ...violates.map((name) => `✗ ${name}`)];
  const kinds = classes({ bad: violates.length > 0, terminal, cut });
  const content = markup`<div class="node whole ${kinds}" data-group="${canonical(state)}">
    <button class="card" data-place="${place}" data-key="group ${canonical(state)}" title="Go to its first state">
    ${fields.map((line) => markup`<b>${line}</b>`)}${notes.map((line) => markup`<small>${line}</small>`)}</button></div>`;
  return { ...sizeOf([...fields, ...notes]), content };
}

export async function drawGroups(program: Program, fields: string, limits: Limits): Promise<Panels> {
  const groupBy = [...new Set(splitFields(fields))];
  if (groupBy.length === 0) throw new UserError('name a field to group by');
  const listen = (interpreter: Groups['interpreter']): Groups => new Groups(interpreter, groupBy, Infinity);
  const { listener, result, thrown } = await checkGraph(program, new Budget(limits), listen);
  if (thrown) throw thrown;
  const { nodes, edges } = listener.finish();
  const arrows = arrowsOf({ edges, groupBy });
  if (arrows.length > MOST_ARROWS) throw new UserError(`that makes more than ${MOST_ARROWS} arrows: take fewer fields`);
  const shapes = nodes.map((node) => shapeOf(node, listener.placeOf(node)));
  const size = `${counted(nodes.length, 'group')} for ${counted(result.states, 'state')}`;
  const caption: Markup = result.incomplete
    ? markup`<p class="notice warn">Only a part of the graph: ${size}; ${result.incomplete.message}</p>`
    : markup`<p class="remark">${size}. A path through groups need not be a path of the model.</p>`;
  return { groups: markup`${caption}<div class="canvas">${diagram(shapes, arrows).content}</div>`.text };
}
