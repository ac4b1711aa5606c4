// A real system that conforms to a model has the model's bugs.
import type { Report } from '../execute/runner.js';
import { narrate } from '../trace/narrate.js';
import type { Counterexample } from '../trace/types.js';
import type { Term } from '../values/terms/term.js';
import { type Edge, START } from './cover/graph.js';
import type { Plan } from './cover/plan.js';

/** What the states and steps that were met violate, with a path to each. */
export function violationsMet({ graph, exact }: Plan): Counterexample[] {
  const { interpreter } = exact;
  const found = new Map(graph.violated);
  const note = (edge: Edge, reports: readonly Report[]): void => {
    for (const { check, message } of reports) if (!found.has(check)) found.set(check, { edge, message });
  };
  // A property may observe an order that no action does.
  const states: Term[] = [];
  for (const edge of graph.entries) {
    const { state } = edge.from === START ? interpreter.starts[edge.picks[0]] : exact.take(states[edge.from], edge);
    states.push(state);
    note(edge, interpreter.violationsIn(state));
  }
  return [...found]
    .sort(([left], [right]) => left - right)
    .map(([check, { edge, message }]) => ({
      invariant: interpreter.program.checks[check].name,
      message,
      ...narrate(interpreter, exact.walk(graph.routeThrough(edge))),
      shortest: false,
    }));
}
