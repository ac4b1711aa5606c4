// The plain search that every fast path is compared with. It is JavaScript itself: nothing is ever copied or undone, and
// each path runs from its start on a fresh build of the model. Two paths merge only where their objects are isomorphic.
import type { Edge, Exploration, Node, Report } from './graph.js';
import { key, keyOfConstants } from './key.js';

const HOST = Symbol.for('everypath.host');
const DISCARD = Symbol('an empty choice');

export class ChangedConstant extends Error {}

type Path = { initial: number; steps: { action: number; picks: number[] }[] };

/** Runs a path on a fresh build. A step that is short of picks takes first values, and tells `onFork` of the others. */
function run(model, params, { initial, steps }: Path, onFork = (_picks: number[]) => {}) {
  const spec = model.build({ ...model.defaults, ...params });
  const [actions, checks] = [spec.actions.flat(Infinity), (spec.invariants ?? []).flat(Infinity)];
  const classes = checks.filter((check) => HOST in check);
  const state = (spec.states ?? [spec.state])[initial];
  const nothing = () => ({ reports: [] as Report[], labels: new Set<string>(), events: [], choices: [] });
  let last = nothing();
  for (const invariant of classes) {
    const report = (message) => last.reports.push({ invariant: invariant.name, message });
    invariant[HOST] = { readModel: () => state, report, cover: (label) => last.labels.add(label) };
  }
  const fire = (point, ...args) => {
    for (const invariant of classes) invariant[`${point}_cb`]?.(...args);
  };
  fire('path_start', state);
  for (const { action, picks } of steps) {
    last = nothing();
    const choose = (values) => {
      const list = [...values];
      if (list.length === 0) throw DISCARD;
      if (last.choices.length === picks.length) {
        for (let pick = 1; pick < list.length; pick++) onFork([...picks, pick]);
        picks.push(0);
      }
      last.choices.push(list[picks[last.choices.length]]);
      return last.choices.at(-1);
    };
    const emit = (point, ...args) => void (last.events.push(point) && fire(point, ...args));
    fire('transition_start', state, actions[action].name);
    actions[action].run(state, { choose, emit });
    fire('transition_end', state, actions[action].name);
  }
  const end = () => {
    last = nothing();
    fire('path_end', state, false);
    return last;
  };
  const world = { state, memory: classes.map((invariant) => invariant.state) };
  return { world, constants: spec.constants ?? {}, actions, checks, last, end };
}

/**
 * Searches past violations. Gives up, with `complete` false, once it holds more than `maxStates`.
 * `model.build` must make everything anew, and list what its state may share with its variables as `constants`.
 */
export function explore(model, { params = {}, maxStates = Infinity } = {}): Exploration {
  const [first, second] = [0, 1].map(() => model.build({ ...model.defaults, ...params }));
  const initialStates = first.states ?? [first.state];
  if (initialStates[0] === (second.states ?? [second.state])[0]) throw new Error('two builds share their state');
  const untouched = keyOfConstants(first.constants ?? {});

  const nodes: Node[] = [];
  const arrivals: (ReturnType<typeof run> & Path)[] = [];
  const seen = new Map<string, number>();
  function visit(path: Path, onFork?) {
    const arrival = run(model, params, path, onFork);
    const { world, constants, last } = arrival;
    if (keyOfConstants(constants) !== untouched) throw new ChangedConstant();
    const identity = key(world, constants);
    if (!seen.has(identity)) {
      seen.set(identity, nodes.length);
      nodes.push({ world, constants, depth: path.steps.length, edges: [], reports: [], holds: {}, premises: {} });
      arrivals.push({ ...arrival, ...path });
    }
    return { ...last, to: seen.get(identity) as number };
  }

  function branches({ initial, steps, actions }, action: number): Edge[] {
    const [edges, queue]: [Edge[], number[][]] = [[], [[]]];
    for (const picks of queue) {
      try {
        const taken = visit({ initial, steps: [...steps, { action, picks }] }, (other) => queue.push(other));
        edges.push({ ...taken, action: actions[action].name, picks });
      } catch (thrown) {
        if (thrown !== DISCARD) throw thrown;
      }
    }
    return edges;
  }

  const starts = initialStates.map((_, initial) => visit({ initial, steps: [] }));
  const named = (kind) => arrivals[0].checks.filter((check) => check.kind === kind).map(({ name }) => name);
  for (const [at, node] of nodes.entries()) {
    if (nodes.length > maxStates) return { nodes, starts, unmet: [], complete: false };
    const { actions, checks } = arrivals[at];
    const { state } = node.world;
    node.edges = actions.flatMap(({ when }, action) => (!when || when(state) ? branches(arrivals[at], action) : []));
    const isTerminal = node.edges.length === 0;
    for (const property of checks.filter(({ kind }) => kind && (isTerminal || kind !== 'noDeadlock'))) {
      node.holds[property.name] = Boolean(property(state));
      node.premises[property.name] = Boolean(property.premise?.(state));
    }
    const due = [...named('always'), ...(isTerminal ? named('noDeadlock') : [])];
    node.reports = due.filter((name) => !node.holds[name]).map((invariant) => ({ invariant }));
    if (!isTerminal || !checks.some((check) => check.path_end_cb)) continue;
    const { reports, labels } = run(model, params, arrivals[at]).end();
    node.reports.push(...reports);
    node.labels = labels;
  }
  const unmet = named('sometimes').filter((name) => !nodes.some(({ holds }) => holds[name]));
  return { nodes, starts, unmet, complete: true };
}
