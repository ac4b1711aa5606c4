import { isDeepStrictEqual } from 'node:util';
import type { Interpreter, Transition } from '../execute/interpreter.js';
import { ModelError } from '../support/errors.js';
import type { Term } from '../values/terms/term.js';
import { stateOf, type Walk } from './narrate.js';

// Effort is counted in runs of user code, never in time, so the same trace always shrinks to the same result.
const RUNS_TO_SEARCH = 10_000;
const RUNS_TO_EDIT = 60_000;

/** How to tell that a path still shows what the original did. */
export interface Symptom {
  /** Whether a path may end with this step. It is asked of every step, so it is cheap. */
  follows(transition: Transition): boolean;
  /** Whether the walk as a whole shows it, which is only asked where no step did. */
  ends(walk: Walk): boolean;
}

/** A path that breaks the model in another way is simply not a candidate. */
function unlessBroken<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof ModelError) return undefined;
    throw error;
  }
}

/** Every candidate is run on the user's own code, so whatever comes out is a real path that shows the symptom. */
class Shrinker {
  #runsLeft = RUNS_TO_SEARCH;

  constructor(
    readonly interpreter: Interpreter,
    readonly symptom: Symptom,
    public best: Walk,
  ) {}

  get #length(): number {
    return this.best.transitions.length;
  }

  shrink(): void {
    const isLasso = this.best.loop !== undefined;
    if (!isLasso && this.#searchNearStart()) return;
    this.#runsLeft = RUNS_TO_EDIT;
    // It may show the symptom before its end.
    if (!isLasso) this.#adopt(this.best);
    for (let before = Infinity; this.#length < before && this.#runsLeft > 0; ) {
      before = this.#length;
      if (isLasso) this.#rollLoopBack();
      else this.#dropDetours();
      this.#dropChunks();
      if (!isLasso) this.#takeShortcuts();
    }
  }

  /** A small breadth-first search. True if it settled the matter, as no shorter path is left. */
  #searchNearStart(): boolean {
    let level = this.interpreter.starts.map((_, initial): Walk => ({ initial, transitions: [] }));
    const seen = new Set(this.interpreter.starts.map(({ state }) => state));
    if (this.#length === 0 || level.some((walk) => this.#adopt(walk))) return true;
    for (let depth = 1; depth < this.#length && level.length > 0; depth++) {
      const next: Walk[] = [];
      for (const walk of level) {
        if (this.#runsLeft <= 0) return false;
        for (const transition of this.#successors(stateOf(this.interpreter, walk))) {
          const isNew = !seen.has(transition.state);
          if (!isNew && transition.reports.length === 0) continue;
          const longer = { ...walk, transitions: [...walk.transitions, transition] };
          if (this.#adopt(longer, depth - 1)) return true;
          if (isNew) next.push(longer);
          seen.add(transition.state);
        }
      }
      level = next;
    }
    return true;
  }

  /** Cuts out whatever lies between two visits to one state. The last step stays, as it may be the violation. */
  #dropDetours(): void {
    const lastVisits = this.#lastVisits();
    const transitions: Transition[] = [];
    for (let steps = 0; steps < this.#length; steps++) {
      steps = lastVisits.get(stateOf(this.interpreter, this.best, steps)) ?? steps;
      transitions.push(this.best.transitions[steps]);
    }
    if (transitions.length < this.#length) this.#adopt({ ...this.best, transitions });
  }

  /** Delta debugging: leaves out ever smaller runs of steps, and with them any later step that is then disabled. */
  #dropChunks(): void {
    for (let size = Math.ceil(this.#length / 2); size > 0; size = size > 3 ? Math.ceil(size / 2) : size - 1) {
      for (let end = this.#length; end > 0 && this.#runsLeft > 0; end = Math.min(end - size, this.#length)) {
        const from = Math.max(end - size, 0);
        this.#adopt(this.#without(from, end), from);
      }
    }
  }

  /** Replaces several steps by one that leads to the same state. */
  #takeShortcuts(): void {
    let visits = this.#lastVisits().set(stateOf(this.interpreter, this.best), this.#length);
    for (let steps = 0; steps < this.#length - 1 && this.#runsLeft > 0; steps++) {
      const { transitions } = this.best;
      const jumps = this.#successors(stateOf(this.interpreter, this.best, steps))
        .map((jump) => ({ jump, to: visits.get(jump.state) ?? 0 }))
        .filter(({ to }) => to > steps + 1)
        .sort((left, right) => right.to - left.to);
      const spliced = ({ jump, to }: (typeof jumps)[number]): Walk => ({
        ...this.best,
        transitions: transitions.slice(0, steps).concat(jump, transitions.slice(to)),
      });
      if (!jumps.some((jump) => this.#adopt(spliced(jump), steps))) continue;
      visits = this.#lastVisits().set(stateOf(this.interpreter, this.best), this.#length);
    }
  }

  /** A stem that ends as the loop does can hand those steps over to it. */
  #rollLoopBack(): void {
    const { loop = 0, transitions } = this.best;
    const isSame = (back: number): boolean =>
      stateOf(this.interpreter, this.best, loop - back) === stateOf(this.interpreter, this.best, this.#length - back);
    let back = 0;
    while (back < loop && loop < this.#length && isSame(back + 1)) back++;
    for (; back > 0 && this.#runsLeft > 0; back--) {
      if (this.#adopt({ ...this.best, transitions: transitions.slice(0, -back), loop: loop - back })) return;
    }
  }

  /** By state, how many steps come before the last time that the walk leaves it. */
  #lastVisits(): Map<Term, number> {
    this.#runsLeft -= this.#length >> 6;
    return new Map(this.best.transitions.map((_, steps) => [stateOf(this.interpreter, this.best, steps), steps]));
  }

  #without(from: number, to: number): Walk {
    const { initial, transitions, loop } = this.best;
    const walk: Walk = { initial, transitions: transitions.slice(0, from) };
    if (loop !== undefined) walk.loop = Math.min(loop, from);
    for (let steps = to; steps < transitions.length && this.#runsLeft > 0; steps++) {
      const state = stateOf(this.interpreter, walk);
      const isOnTrack = state === stateOf(this.interpreter, this.best, steps);
      const transition = isOnTrack ? transitions[steps] : this.#repeat(state, transitions[steps]);
      if (transition) walk.transitions.push(transition);
      if (loop !== undefined && steps < loop) walk.loop = walk.transitions.length;
    }
    return walk;
  }

  /** The same action in another state: with the same choices if it still offers them, or else the same picks. */
  #repeat(state: Term, { action, picks, choices }: Transition): Transition | undefined {
    const isAlike = (other: Transition): boolean => isDeepStrictEqual(other.choices, choices);
    this.#runsLeft--;
    const picked = unlessBroken(() => this.interpreter.step(state, action, picks));
    if (picks.length === 0 || (picked && isAlike(picked))) return picked;
    const branches = unlessBroken(() => this.interpreter.branches(state, action)) ?? [];
    this.#runsLeft -= branches.length;
    return branches.find(isAlike) ?? picked;
  }

  #successors(state: Term): Transition[] {
    const transitions = unlessBroken(() => this.interpreter.successors(state)) ?? [];
    this.#runsLeft -= this.interpreter.program.actions.length + transitions.length;
    return transitions;
  }

  /** Keeps a walk if it shows the symptom, up to where it first does. Its first `known` steps are known not to. */
  #adopt(walk: Walk, known = 0): boolean {
    const { transitions } = walk;
    this.#runsLeft -= 1 + (walk.loop === undefined ? (transitions.length - known) >> 1 : transitions.length);
    const shown = unlessBroken(() => {
      const last = transitions.findIndex((transition, at) => at >= known && this.symptom.follows(transition));
      if (last >= 0) return { ...walk, transitions: transitions.slice(0, last + 1) };
      return this.symptom.ends(walk) ? walk : undefined;
    });
    if (shown) this.best = shown;
    return shown !== undefined;
  }
}

/** A walk that shows the same symptom, and is as short as a bounded effort can make it. */
export function shrink(interpreter: Interpreter, walk: Walk, symptom: Symptom): Walk {
  const shrinker = new Shrinker(interpreter, symptom, walk);
  shrinker.shrink();
  const { best } = shrinker;
  if (best === walk) return walk;
  // A replay asks each state on the way what it violates, so none of them may break the model.
  const survives = (_: unknown, steps: number) =>
    unlessBroken(() => interpreter.violationsIn(stateOf(interpreter, best, steps)));
  return best.transitions.every(survives) ? best : walk;
}
