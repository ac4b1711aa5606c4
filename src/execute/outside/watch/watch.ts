import { INSPECTOR_COST, type Watcher } from './watcher.js';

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

/** After every run, the smallest things are compared up to this many values, and this many through the inspector. */
const VALUES_EACH_RUN = 4096;
const INSPECTIONS_EACH_RUN = 16;
/** The rest is compared in turn: all of it after each run while the allowance lasts, then this much for each run. */
const FIRST_ALLOWANCE = 50_000_000;
const ALLOWANCE_EACH_RUN = 256;

/** Decides which watchers compare when. */
export class Watch {
  readonly #subjects = new Map<Watcher, Subject>();
  readonly #eachRun: Watcher[] = [];
  readonly #inTurn: Watcher[] = [];
  #turn = 0;
  #allowance = FIRST_ALLOWANCE;
  #hasSkipped = false;

  constructor(eachRun: readonly [Watcher, Subject][], atEnd: readonly [Watcher, Subject][]) {
    let values = 0;
    let inspections = 0;
    for (const [watcher, { isOnlyRead }] of eachRun.toSorted(([left], [right]) => left.cost - right.cost)) {
      const inspects = watcher.cost === INSPECTOR_COST;
      if (inspects) inspections++;
      else values += watcher.cost;
      const fits = inspects ? inspections <= INSPECTIONS_EACH_RUN : values <= VALUES_EACH_RUN;
      if (fits) this.#eachRun.push(watcher);
      else if (!isOnlyRead) this.#inTurn.push(watcher);
    }
    for (const [watcher, subject] of [...eachRun, ...atEnd]) this.#subjects.set(watcher, subject);
  }

  /** The largest thing that was not compared after every run, if any. */
  get sampled(): Subject | undefined {
    return this.#hasSkipped ? this.#subjects.get(this.#inTurn.at(-1) as Watcher) : undefined;
  }

  /** False if something has changed. */
  afterRun(): boolean {
    const watchers = this.#eachRun;
    for (let index = 0; index < watchers.length; index++) if (!watchers[index].isSame()) return false;
    return this.#inTurn.length === 0 || this.#takeTurns();
  }

  #takeTurns(): boolean {
    const watchers = this.#inTurn;
    this.#allowance += ALLOWANCE_EACH_RUN;
    for (let left = watchers.length; left > 0; left--) {
      if (this.#allowance <= 0) {
        this.#hasSkipped = true;
        break;
      }
      const watcher = watchers[this.#turn];
      if (!watcher.isSame()) return false;
      this.#allowance -= watcher.cost;
      this.#turn = (this.#turn + 1) % watchers.length;
    }
    return true;
  }

  /** Compares everything, puts back what it can, and returns the first change. */
  undo(): (Change & { isFresh: boolean }) | undefined {
    let first: (Change & { isFresh: boolean }) | undefined;
    for (const [watcher, subject] of this.#subjects) {
      if (watcher.isSame()) continue;
      const change = {
        subject,
        suffix: watcher.undo(),
        isFresh: this.#allowance > 0 || this.#eachRun.includes(watcher),
      };
      first ??= change;
    }
    return first;
  }
}
