// Liveness straight from its definition, on the graph of the plain search. It knows nothing of components.
import type { Exploration, Node } from './graph.js';
import { keysWithoutOrder } from './key.js';

function groupsOf(spec): { names: string[]; kind: string }[] {
  const actions = spec.actions.flat(Infinity);
  const processOf = (action) => action.process ?? action.name;
  const ofProcesses = actions
    .filter(({ fair }) => fair)
    .map((marked) => ({
      actions: actions.filter((action) => processOf(action) === processOf(marked)).map(({ name }) => name),
      kind: marked.fair,
    }));
  return [...ofProcesses, ...(spec.fairness ?? [])].map(({ actions: names, kind }) => ({ names, kind }));
}

/** The states that paths from `starts` reach through `allowed` ones. */
function reach(nodes: Node[], starts: number[], allowed: (at: number) => boolean): Set<number> {
  const reached = new Set(starts.filter(allowed));
  for (const at of reached) for (const { to } of nodes[at].edges) if (allowed(to)) reached.add(to);
  return reached;
}

/** Tries every closed walk from `start`, told apart by the groups that it enabled, disabled and took, as bit masks. */
function hasFairLoop(spec, nodes: Node[], start: number, allowed: Set<number>): boolean {
  const groups = groupsOf(spec);
  const mask = (test) => groups.reduce((bits, group, index) => bits | (test(group) ? 1 << index : 0), 0);
  const strong = mask(({ kind }) => kind === 'strong');
  // TLA+ defines fairness on <<A>>_vars: the steps of A that change the state.
  const groupsOfStep = (from, { action, to }) =>
    spec.stutter && to === from ? 0 : mask(({ names }) => names.includes(action));
  const enabled = nodes.map(({ edges }, from) => edges.reduce((bits, edge) => bits | groupsOfStep(from, edge), 0));
  if (nodes[start].edges.length === 0 || (spec.stutter && enabled[start] === 0)) return true;
  const queue = [[start, enabled[start], enabled[start], 0]];
  const seen = new Set<string>();
  for (const [at, sometimes, always, taken] of queue) {
    for (const { action, to } of nodes[at].edges.filter((edge) => allowed.has(edge.to))) {
      const took = taken | groupsOfStep(at, { action, to });
      const next = [to, (sometimes | enabled[to]) & strong & ~took, always & enabled[to] & ~took, took];
      if (to === start && (next[1] | next[2]) === 0) return true;
      if (!seen.has(String(next))) queue.push(next);
      seen.add(String(next));
    }
  }
  return false;
}

/** The names of the liveness properties that some maximal fair path violates. */
export function violatedLiveness(spec, { nodes, starts }: Exploration): string[] {
  const everywhere = [...nodes.keys()];
  return spec.invariants.flat(Infinity).flatMap((property) => {
    const due = {
      eventually: () => starts.map(({ to }) => to),
      alwaysEventually: () => everywhere,
      leadsTo: () => everywhere.filter((at) => nodes[at].premises[property.name]),
    }[property.kind]?.();
    const unmet = reach(nodes, due ?? [], (at) => !nodes[at].holds[property.name]);
    return [...unmet].some((start) => hasFairLoop(spec, nodes, start, unmet)) ? property.name : [];
  });
}

/** A loop may end in another order than it began with, where no code looks at that order. */
function isSame(...ends: Node[]): boolean {
  return new Set(ends.map(({ world, constants }) => keysWithoutOrder(world, constants)[0])).size === 1;
}

/** Whether a reported lasso is a fair path of the graph on which its property fails. */
export function isCounterexample(spec, { nodes, starts }: Exploration, { invariant, initial, trace, story, loop }) {
  const path = [nodes[starts[initial].to]];
  for (const [index, { action }] of trace.entries()) {
    const edge = path[index].edges.find(
      (each) => each.action === action && `${each.picks}` === `${story[index].picks}`,
    );
    if (!edge) return false;
    path.push(nodes[edge.to]);
  }
  const [cycle, steps] = [path.slice(loop), trace.slice(loop)];
  if (!isSame(cycle[0], cycle.at(-1)) || (steps.length === 0 && !spec.stutter && cycle[0].edges.length > 0))
    return false;
  const isFair = groupsOf(spec).every(({ names, kind }) => {
    const belongs = (from, action, to) => names.includes(action) && !(spec.stutter && isSame(from, to));
    const disables = (node) => !node.edges.some(({ action, to }) => belongs(node, action, nodes[to]));
    const excused = kind === 'weak' ? cycle.some(disables) : cycle.every(disables);
    return excused || steps.some(({ action }, at) => belongs(cycle[at], action, cycle[at + 1]));
  });
  const property = spec.invariants.flat(Infinity).find(({ name }) => name === invariant);
  const neverFrom = (from) => path.slice(Math.min(from, loop)).every(({ holds }) => !holds[invariant]);
  if (property.kind === 'leadsTo') {
    return isFair && path.some(({ premises }, at) => premises[invariant] && neverFrom(at));
  }
  return isFair && neverFrom(property.kind === 'eventually' ? 0 : loop);
}
