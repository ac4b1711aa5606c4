import { type CallbackHost, ENGINE_TEST_POINTS, HOST, type Invariant } from '../model/invariant.js';
import type { Program } from '../model/program.js';
import type { ModelError } from '../support/errors.js';
import { bindState } from './outside/invariant-fields.js';
import { slipIn } from './slips.js';

export interface Listener {
  readonly invariant: Invariant;
  /** The invariant's part of the state. */
  readonly owner: number;
  /** Its index in the program's checks. */
  readonly check: number;
  readonly method: string;
  readonly code: object;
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

/** The methods that an invariant has besides those of `Invariant` itself. Getters are not run. */
function ownMethods(invariant: Invariant): [name: string, code: object][] {
  const methods: [string, object][] = [];
  // It may extend the class of another copy of the package, so that is known by its place in the chain.
  const isBase = (holder: object): boolean => Object.getPrototypeOf(Object.getPrototypeOf(holder) ?? holder) === null;
  for (let holder: object = invariant; !isBase(holder); holder = Object.getPrototypeOf(holder)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (typeof value === 'function' && name !== 'constructor') methods.push([name, value]);
    }
  }
  return methods;
}

/** The invariant classes of a program, by the test points that they hook. */
export class Callbacks {
  readonly #listeners = new Map<string, Listener[]>();
  /** By test point: a method that would hook it, had it the suffix. */
  readonly #unsuffixed = new Map<string, { method: string; code: object }>();

  constructor({ invariants, checks }: Program) {
    invariants.forEach((invariant, index) => {
      bindState(invariant);
      const points = hookedPoints(invariant);
      for (const [name, code] of ownMethods(invariant)) {
        for (const point of [name, name.replace(/_?(cb|callback)$/i, '')]) {
          if (!points.includes(point)) this.#unsuffixed.set(point, { method: `${invariant.name}.${name}`, code });
        }
      }
      for (const point of points) {
        const method = `${point}_cb`;
        const code = Reflect.get(invariant, method);
        const listener = { invariant, owner: index + 1, check: checks.indexOf(invariant), method, code };
        this.#listeners.set(point, [...(this.#listeners.get(point) ?? []), listener]);
      }
    });
    const misnamed = ENGINE_TEST_POINTS.map((point) => this.misnamed(point)).find(Boolean);
    if (misnamed) throw misnamed;
  }

  /** The error for a method that was meant to hook this test point and does not, if there is one. */
  misnamed(point: string): ModelError | undefined {
    const found = this.#unsuffixed.get(point);
    if (!found) return undefined;
    const advice = `Name it ${point}_cb, or something else if it is a helper`;
    return slipIn(found.code, `${found.method} does not hook the test point ${point}. ${advice}`);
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
