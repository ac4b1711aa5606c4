// A plain search of models whose state is a tree of plain data and value collections. It has collections of its own, and
// shares no code with the engine.

const sorted = (entries) => entries.sort(([left], [right]) => (left < right ? -1 : 1));

/** The text of some data, with the strings in `names` replaced. */
function textOf(data, names = {}): string {
  if (typeof data === 'string') return names[data] ?? data;
  if (typeof data !== 'object' || data === null) return String(data);
  const entries = data instanceof Entries ? [...data.entries.values()] : Object.entries(data);
  return `{${entries.map(([key, item]) => `${textOf(key, names)}:${textOf(item, names)}`).sort()}}`;
}

class Entries {
  entries = new Map();

  /** Members are records with the same keys, whose order is that of their fields by name. */
  get ordered() {
    return sorted([...this.entries]).map(([, entry]) => entry);
  }
  has(key) {
    return this.entries.has(textOf(key));
  }
  get(key) {
    return this.entries.get(textOf(key))?.[1];
  }
  set(key, item) {
    this.entries.set(textOf(key), [key, item]);
  }
  delete(key) {
    return this.entries.delete(textOf(key));
  }
  clear() {
    this.entries.clear();
  }
  get size() {
    return this.entries.size;
  }
}

class ValueMap extends Entries {
  [Symbol.iterator]() {
    return this.ordered.values();
  }
}

class ValueSet extends Entries {
  add(member) {
    this.set(member, 1);
  }
  [Symbol.iterator]() {
    return this.ordered.map(([member]) => member).values();
  }
  some(test) {
    return [...this].some((member) => test(member));
  }
  every(test) {
    return [...this].every((member) => test(member));
  }
  filter(test) {
    return [...this].filter((member) => test(member));
  }
}

class Bag extends ValueSet {
  add(member) {
    this.set(member, (this.get(member) ?? 0) + 1);
  }
  delete(member) {
    if (this.get(member) > 1) this.set(member, this.get(member) - 1);
    else super.delete(member);
  }
  get size() {
    return this.ordered.reduce((sum, [, copies]) => sum + copies, 0);
  }
}

function copyOf(data) {
  if (typeof data !== 'object' || data === null) return data;
  if (data instanceof Entries) return Object.assign(new data.constructor(), { entries: new Map(data.entries) });
  return Array.isArray(data)
    ? [...data]
    : Object.fromEntries(Object.entries(data).map(([key, item]) => [key, copyOf(item)]));
}

const ordersOf = (ids) =>
  ids.length < 2
    ? [ids]
    : ids.flatMap((id) => ordersOf(ids.filter((other) => other !== id)).map((rest) => [id, ...rest]));

const DISCARD = Symbol('discard');

function* branches(state, { when, run }, picks = []) {
  if (when && !when(state)) return;
  const next = copyOf(state);
  let [depth, options] = [0, undefined];
  const choose = ([...values]) => {
    if (depth < picks.length) return values[picks[depth++]];
    options = values.length;
    throw DISCARD;
  };
  try {
    run(next, { choose });
  } catch (thrown) {
    if (thrown !== DISCARD) throw thrown;
  }
  if (options === undefined) yield next;
  for (let pick = 0; pick < options; pick++) yield* branches(state, { run }, [...picks, pick]);
}

const property = (kind) => (name, holds) => ({ kind, name, holds });
const API = {
  ...{ ValueSet, ValueMap, Bag, always: property('always'), alwaysStep: property('step') },
  noDeadlock: () => ({ kind: 'deadlock', name: 'noDeadlock' }),
};

/** Nothing if there are more than `most` states. `shortest` has the length of the shortest trace to each violation. */
export function searchMessages(body: string, { symmetry = false, most = 1500 } = {}) {
  const spec = new Function(...Object.keys(API), body)(...Object.values(API));
  const { view = (state) => state, constraint = () => true, invariants } = spec;
  const ids = symmetry ? spec.symmetry[0].ids : [];
  const renamings = ordersOf(ids).map((order) => Object.fromEntries(ids.map((id, at) => [id, order[at]])));
  const keyOf = (state) => renamings.map((names) => textOf(view(state), names)).sort()[0];
  const found = { states: 0, transitions: 0, depth: 0, terminalStates: 0, cutStates: 0, shortest: {}, throws: false };
  const judge = (kind, length, ...args) => {
    for (const each of invariants) {
      if (each.kind === kind && !each.holds?.(...args)) found.shortest[each.name] ??= length;
    }
  };
  const queue = new Map([[keyOf(spec.state), [spec.state, 0]]]);
  try {
    for (const [state, depth] of queue.values()) {
      if (queue.size > most) return undefined;
      judge('always', depth, state);
      if (!constraint(state)) {
        found.cutStates++;
        continue;
      }
      const { transitions } = Object.assign(found, { states: found.states + 1, depth });
      for (const action of spec.actions.flat()) {
        for (const next of branches(state, action)) {
          found.transitions++;
          judge('step', depth + 1, state, next, action.name);
          const key = keyOf(next);
          if (!queue.has(key)) queue.set(key, [next, depth + 1]);
        }
      }
      if (found.transitions > transitions) continue;
      found.terminalStates++;
      judge('deadlock', depth);
    }
  } catch (error) {
    if (!error.message.includes("reading 'at'")) throw error;
    found.throws = true;
  }
  return found;
}
