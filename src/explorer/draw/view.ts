import { markup } from '../../report/markup.js';
import { sequenceDiagram } from '../../report/parts/sequence.js';
import { narrate } from '../../trace/narrate.js';
import { formatPlace, parsePlace } from '../browser/place.js';
import type { View, ViewRequest } from '../browser/protocol.js';
import type { Lead } from '../messages.js';
import type { Navigator } from '../navigator.js';
import { drawGraph } from './graph.js';
import { drawMoves, drawNavigation } from './moves.js';
import { Neighbourhood } from './neighbourhood.js';
import { drawState } from './state.js';

/** Everything on the page that depends on the place. `lead` is the finding whose path this is. */
export function drawView(navigator: Navigator, request: ViewRequest & { lead?: Lead }): View {
  const { interpreter } = navigator;
  const { lead } = request;
  const journey = navigator.follow(parsePlace(request.place));
  const { place, states, walk, obstacle } = journey;
  const violationsAt = (steps: number) => {
    const seen = navigator.violationsAt(journey, steps);
    // No one state shows a failure of liveness or conformance.
    const isUnseen = (lead?.loop ?? lead?.departure) !== undefined && steps === place.moves.length;
    return lead && isUnseen ? [...seen, lead] : seen;
  };
  const trace = sequenceDiagram({
    ...narrate(interpreter, walk),
    at: place.at,
    loop: lead?.loop,
    divergence: lead?.departure,
    violationsAt,
    causeOf: (index) => navigator.causeOf(journey, index),
  });
  const panels = {
    notice: markup`${obstacle && markup`<p class="notice warn">The rest of this path does not fit the model: ${obstacle}</p>`}`,
    navigation: drawNavigation(journey, lead?.loop),
    moves: drawMoves(navigator, journey),
    state: drawState(
      interpreter.pictureOf(states[place.at]),
      interpreter.pictureOf(states[Math.max(0, place.at - 1)]),
      interpreter.paths,
    ),
    graph: drawGraph(new Neighbourhood(navigator, journey, request), journey),
    showing: markup`${lead?.invariant}${lead?.message && `: ${lead.message}`}`,
    trace,
  };
  const texts = Object.entries(panels).map(([id, { text }]) => [id, text]);
  return { place: formatPlace(place), panels: Object.fromEntries(texts) };
}
