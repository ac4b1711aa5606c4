// A watcher holds a snapshot of one thing outside the state, and compares the thing with it.

export interface Watcher {
  /** Roughly the number of values that one comparison reads. */
  readonly cost: number;
  isSame(): boolean;
  /** Puts the thing back or, where that cannot be done, accepts it as it is. Returns the suffix of what had changed. */
  undo(): string;
}

/** `eachRun` notices every change that ordinary code makes, and `atEnd` the rest. */
export interface Watchers {
  eachRun: Watcher[];
  atEnd?: Watcher;
}

/** One question to the inspector takes as long as comparing this many values. */
export const INSPECTOR_COST = 20_000;

export function firstDifference(before: ArrayLike<unknown>, after: ArrayLike<unknown>): number {
  const shared = Math.min(before.length, after.length);
  for (let index = 0; index < shared; index++) if (!Object.is(before[index], after[index])) return index;
  return before.length === after.length ? -1 : shared;
}

/** Watches whatever `read` lists. */
export class Reading implements Watcher {
  #values: readonly unknown[];

  constructor(
    readonly cost: number,
    private readonly read: () => readonly unknown[],
    private readonly restore?: (values: readonly unknown[]) => void,
    private readonly suffixes: readonly string[] = [],
  ) {
    this.#values = read();
  }

  isSame(): boolean {
    return firstDifference(this.#values, this.read()) < 0;
  }

  undo(): string {
    const at = firstDifference(this.#values, this.read());
    this.restore?.(this.#values);
    this.#values = this.read();
    return this.suffixes[at] ?? '';
  }
}
