import type { Watcher } from './watcher.js';

/** What a watcher watches, for the error. */
export interface Subject {
  name: string;
  kind: 'variable' | 'object' | 'invariant';
  /** A function that reaches it. */
  via?: object;
  /** Where the initial state holds it. */
  place?: string;
  object?: object;
  /** Whether the text of the code shows that it only reads the object. */
  isOnlyRead?: boolean;
}

export interface Change {
  subject: Subject;
  suffix: string;
}

/** Data that the code only reads is compared after every run if it is this small, and otherwise at the end. */
const SMALL = 64;
/** Comparing this many values takes a good part of a second. */
const MANY_COMPARED = 1e8;

/** Decides which watchers compare when. */
export class Watch {
  readonly #subjects: Map<Watcher, Subject>;
  readonly #eachRun: Watcher[];
  #runs = 0;

  constructor(eachRun: readonly [Watcher, Subject][], atEnd: readonly [Watcher, Subject][]) {
    this.#eachRun = eachRun.flatMap(([watcher, { isOnlyRead }]) => (isOnlyRead && watcher.cost > SMALL ? [] : watcher));
    this.#subjects = new Map([...eachRun, ...atEnd]);
  }

  /** The variable that cost the most to compare, if the comparisons slowed the search. */
  get costliest(): string | undefined {
    const costs = new Map<string, number>();
    for (const watcher of this.#eachRun) {
      const [name] = (this.#subjects.get(watcher) as Subject).name.split(/[.[]/);
      costs.set(name, (costs.get(name) ?? 0) + watcher.cost);
    }
    const [name, cost = 0] = [...costs].sort(([, left], [, right]) => right - left)[0] ?? [];
    return cost > SMALL && cost * this.#runs > MANY_COMPARED ? name : undefined;
  }

  /** False if something has changed. */
  afterRun(): boolean {
    const watchers = this.#eachRun;
    this.#runs++;
    for (let index = 0; index < watchers.length; index++) if (!watchers[index].isSame()) return false;
    return true;
  }

  /** Compares everything, puts back what it can, and returns the first change. */
  undo(): (Change & { isFresh: boolean }) | undefined {
    let first: (Change & { isFresh: boolean }) | undefined;
    for (const [watcher, subject] of this.#subjects) {
      if (watcher.isSame()) continue;
      const change = { subject, suffix: watcher.undo(), isFresh: this.#eachRun.includes(watcher) };
      first ??= change;
    }
    return first;
  }
}
