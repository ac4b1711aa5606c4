import { type CallbackHost, HOST, type Invariant } from '../model/invariant.js';
import type { Program } from '../model/program.js';
import { bindState } from './outside/invariant-fields.js';

export interface Listener {
  readonly invariant: Invariant;
  /** The invariant's part of the state. */
  readonly owner: number;
  /** Its index in the program's checks. */
  readonly check: number;
  readonly method: string;
}

/** The test points that an invariant has a `_cb` method for. */
export function hookedPoints(invariant: Invariant): string[] {
  const names = new Set<string>();
  for (let holder: object | null = invariant; holder; holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) names.add(name);
  }
  const isHook = (name: string): boolean => name.endsWith('_cb') && typeof Reflect.get(invariant, name) === 'function';
  return [...names].filter(isHook).map((name) => name.slice(0, -'_cb'.length));
}

/** The invariant classes of a program, by the test points that they hook. */
export class Callbacks {
  readonly #listeners = new Map<string, Listener[]>();

  constructor({ invariants, checks }: Program) {
    invariants.forEach((invariant, index) => {
      bindState(invariant);
      for (const point of hookedPoints(invariant)) {
        const listener = { invariant, owner: index + 1, check: checks.indexOf(invariant), method: `${point}_cb` };
        this.#listeners.set(point, [...(this.#listeners.get(point) ?? []), listener]);
      }
    });
  }

  listenersOf(point: string): readonly Listener[] | undefined {
    return this.#listeners.get(point);
  }

  call({ invariant, method }: Listener, host: CallbackHost, args: readonly unknown[]): unknown {
    invariant[HOST] = host;
    try {
      return Reflect.get(invariant, method).apply(invariant, args);
    } finally {
      invariant[HOST] = undefined;
    }
  }
}
