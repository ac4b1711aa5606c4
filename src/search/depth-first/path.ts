import type { ReductionContext, Start } from '../reduce/dpor/context.js';
import type { Run } from '../reduce/dpor/footprint.js';
import type { Route } from '../store/parent-links.js';
import { NOTHING, type WorkQueue } from './wakeup-tree.js';

const BUCKETS = 1 << 14;

/** A state on the path. */
export class Frame implements WorkQueue {
  high = 0;
  low = 0;
  /** The nearest earlier frame in the same bucket, or -1. */
  previous = -1;
  transitions: Run[] = [];
  /** The transition that was taken last, and how many were. */
  ordinal = -1;
  taken = 0;
  asleep: Run[] = [];
  inherited = 0;
  pending = NOTHING;

  constructor(readonly vector: Int32Array) {}

  get run(): Run {
    return this.transitions[this.ordinal];
  }

  sleeps({ branch }: Run): boolean {
    return this.asleep.some((sleeper) => sleeper.branch === branch);
  }
}

/** The stack of a search that remembers no state but those on its current path. */
export class Path {
  /** Those from `length` on are spare. */
  readonly frames: Frame[] = [];
  length = 0;
  /** Which of the model's initial states the path starts at. */
  initial = 0;
  readonly #starts: Start[];
  /** By the low bits of a fingerprint: the latest frame that has them. */
  readonly #buckets = new Int32Array(BUCKETS).fill(-1);

  constructor(readonly context: ReductionContext) {
    this.#starts = context.begin().reverse();
  }

  get top(): Frame {
    return this.frames[this.length - 1];
  }

  route(): Route {
    return { initial: this.initial, ordinals: this.frames.slice(0, this.length - 1).map(({ ordinal }) => ordinal) };
  }

  /** Starts an empty path at the next initial state. False if there is none. */
  start(): boolean {
    const start = this.#starts.pop();
    if (!start) return false;
    this.initial = start.initial;
    this.#spare().vector.set(start.vector);
    if (this.#hasRoom()) this.#push(start.high, start.low, []);
    return true;
  }

  /** Whether a state ends the path. One that only an earlier path met must not: other transitions slept then. */
  meets(high: number, low: number): boolean {
    for (let at = this.#buckets[low & (BUCKETS - 1)]; at >= 0; at = this.frames[at].previous) {
      if (this.frames[at].high === high && this.frames[at].low === low) return true;
    }
    return false;
  }

  /** Takes a transition of the top state. False if the path ends there, at one of its own states or at a limit. */
  advance(ordinal: number): boolean {
    const { context, top } = this;
    const { cache, space } = context.known;
    top.ordinal = ordinal;
    top.taken++;
    const { run } = top;
    cache.follow(run, top.vector, 0, top.high, top.low);
    const { high, low } = cache;
    const closesCycle = this.meets(high, low);
    const isTooDeep = this.length > (context.budget.limits.maxDepth ?? Infinity);
    if (isTooDeep && (!closesCycle || space.effectsTable.list[run.note].violated.length > 0)) {
      context.cut = 'max-depth';
      return false;
    }
    if (!closesCycle && !this.#hasRoom()) return false;
    context.take(run, ordinal);
    if (context.halted) return false;
    const { vector } = this.#spare();
    cache.apply(run, top.vector, 0, vector, 0);
    if (closesCycle) context.cutPath(vector, 0);
    else {
      const asleep = top.asleep.filter(({ footprint }) => !footprint.conflictsWith(run.footprint));
      this.#push(high, low, asleep);
    }
    return !closesCycle;
  }

  retreat(): void {
    const { context } = this;
    const { transitions, taken, vector, low, previous } = this.top;
    if (taken < transitions.length) {
      context.figures.pruned += transitions.length - taken;
      if (taken === 0) context.figures.blocked++;
      context.cutPath(vector, 0);
    }
    this.#buckets[low & (BUCKETS - 1)] = previous;
    this.length--;
  }

  #spare(): Frame {
    this.frames[this.length] ??= new Frame(new Int32Array(this.context.known.space.width));
    return this.frames[this.length];
  }

  #hasRoom(): boolean {
    const { context } = this;
    if (context.figures.counts.states >= (context.budget.limits.maxStates ?? Infinity)) context.halt('max-states');
    return !context.halted;
  }

  #push(high: number, low: number, asleep: Run[]): void {
    const { context } = this;
    const { counts } = context.figures;
    const frame = this.frames[this.length];
    frame.high = high;
    frame.low = low;
    frame.ordinal = -1;
    frame.taken = 0;
    frame.asleep = asleep;
    frame.inherited = asleep.length;
    frame.previous = this.#buckets[low & (BUCKETS - 1)];
    this.#buckets[low & (BUCKETS - 1)] = this.length;
    counts.states++;
    counts.depth = Math.max(counts.depth, this.length++);
    context.judgeState(frame.vector, 0);
    if (context.halted) return;
    context.expand(frame.vector, 0);
    frame.transitions = context.expansion.transitions.slice(0, context.expansion.transitionCount);
  }
}
