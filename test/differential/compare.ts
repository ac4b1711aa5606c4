import { isDeepStrictEqual } from 'node:util';
import { type Exploration, replay, summarise, withoutOrder } from '../oracle/graph.js';

type Summary = ReturnType<typeof summarise>;

/** The engine's counts lie from `least`, where no order is state, to `most`, where all order is. */
export interface Bounds {
  least: Summary;
  most: Summary;
}

const knownBounds = new WeakMap<Exploration, Bounds>();

/** The two meet where the contract fixes the counts. */
export function boundsOf(graph: Exploration): Bounds {
  if (!knownBounds.has(graph)) {
    const merged = withoutOrder(graph);
    const least = summarise(merged);
    knownBounds.set(graph, { least, most: graph.ignoresOrder && !merged.isAmbiguous ? least : summarise(graph) });
  }
  return knownBounds.get(graph) as Bounds;
}

const summaries = new WeakMap<Exploration, Summary>();
const summaryOf = (graph: Exploration): Summary =>
  summaries.get(graph) ?? (summaries.set(graph, summarise(graph)).get(graph) as Summary);

export function* differing(what: string, found: unknown, wanted: unknown): Generator<string> {
  if (!isDeepStrictEqual(found, wanted)) yield `${what}: ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`;
}

export function* outside(what: string, found: number, least: number, most: number): Generator<string> {
  if (!(found >= least && found <= most)) yield `${what}: ${found}, not ${least}${least < most ? ` to ${most}` : ''}`;
}

export function* differingSets(what: string, found: Iterable<string>, wanted: Iterable<string>): Generator<string> {
  const [ours, theirs] = [new Set(found), new Set(wanted)];
  const [invented, missed] = [[...ours].filter((it) => !theirs.has(it)), [...theirs].filter((it) => !ours.has(it))];
  if (invented.length + missed.length > 0) yield `${what}: ${JSON.stringify({ invented, missed })}`;
}

export const reached = (counts: Record<string, number>) => Object.keys(counts).filter((name) => counts[name] > 0);

export function* wrongVerdict(graph: Exploration, result): Generator<string> {
  if (result.error) yield `error: ${result.error.message}`;
  yield* differing('verdict', result.verdict, summaryOf(graph).verdict);
}

export function* wrongViolations(graph: Exploration, result): Generator<string> {
  const { shortest, unmet } = summaryOf(graph);
  const violated = result.violations.map(({ invariant }) => invariant).sort();
  yield* differing('violated', violated, [...Object.keys(shortest), ...unmet].sort());
}

/** The actions, test points and labels that were met at all. */
export function* wrongObservations(graph: Exploration, result, kinds = ['actions', 'testPoints', 'labels']) {
  const { coverage } = summaryOf(graph);
  for (const kind of kinds) {
    yield* differingSets(`coverage of ${kind}`, reached(result.coverage[kind]), reached(coverage[kind]));
  }
}

export function* wrongCounts({ least, most }: Bounds, result): Generator<string> {
  for (const count of ['states', 'transitions', 'depth', 'terminalStates']) {
    yield* outside(count, result[count], least[count], most[count]);
  }
}

export function* unrealTraces(graph: Exploration, result): Generator<string> {
  for (const violation of result.violations.filter(({ pathless }) => !pathless)) {
    const { invariant, message, trace } = violation;
    const reports = replay(graph, violation);
    if (!reports?.some((report) => report.invariant === invariant && (report.message ?? message) === message)) {
      yield `replay of ${invariant}: ${JSON.stringify(trace)} does not end in "${message}"`;
    }
  }
}

export function* longTraces(graph: Exploration, result): Generator<string> {
  const { shortest, unmet } = summaryOf(graph);
  for (const { invariant, trace } of result.violations) {
    yield* differing(`trace length of ${invariant}`, trace.length, unmet.includes(invariant) ? 0 : shortest[invariant]);
  }
}

/** How the result of a breadth-first search departs from the plain search's graph. */
export function* differences(graph: Exploration, result, all: boolean): Generator<string> {
  yield* wrongVerdict(graph, result);
  const lengths = Object.values(summaryOf(graph).shortest);
  if (all || lengths.length === 0) {
    const { least, most } = boundsOf(graph);
    yield* wrongObservations(graph, result);
    yield* wrongCounts({ least, most }, result);
    for (const [kind, counts] of Object.entries(most.coverage)) {
      for (const [name, count] of Object.entries(counts)) {
        yield* outside(
          `coverage of ${kind}: ${name}`,
          result.coverage[kind][name],
          least.coverage[kind][name] ?? 1,
          count,
        );
      }
    }
  }
  if (all) yield* wrongViolations(graph, result);
  else if (lengths.length > 0) yield* differing('first trace', result.violations[0].trace.length, Math.min(...lengths));
  yield* longTraces(graph, result);
  yield* unrealTraces(graph, result);
}

/** The first of those, if there is one. */
export function disagreement(graph: Exploration, result, all: boolean): string | undefined {
  return differences(graph, result, all).next().value;
}
