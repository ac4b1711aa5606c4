import type { Site } from './instrument.js';
import { isFunction } from './syntax.js';
import { type Callable, Twins } from './twins.js';

const MOST_PARTS = 500_000;
const MOST_MS = 3000;

/** One evaluation of one site. */
export interface Part {
  site: Site;
  /** Its place in the order of evaluation, which is the same each time. */
  serial: number;
  value: unknown;
  parts: Part[];
  /** Set on a call that went to a twin. */
  isHelper?: boolean;
  /** On a call of `every` or `some`: the members that it tried. */
  trials?: Trial[];
  quantifier?: Quantifier;
}

type Quantifier = 'every' | 'some';

export interface Trial {
  member: Part;
  /** In an array. */
  index?: number;
  passed: boolean;
  /** The call of the test, if that is the user's. */
  call?: Part;
}

/** Runs the twin of a predicate, and keeps the tree of what it evaluated. Instrumented code calls the public methods. */
export class Evaluation {
  readonly #twins = new Twins(this);
  readonly #deadline = performance.now() + MOST_MS;
  #open: Part[] = [];
  #count = 0;
  #onValue: (part: Part) => void = () => {};

  /** Nothing if the predicate has no twin. Throws what it throws, and when it passes the bounds. */
  run(predicate: object, args: unknown[], onValue: (part: Part) => void): Part | undefined {
    const root = { parts: [] } as unknown as Part;
    [this.#open, this.#count, this.#onValue] = [[root], 0, onValue];
    const value = this.#twins.of(predicate)?.(...args);
    // The predicate may have caught that error.
    this.#checkBounds();
    const call = root.parts.at(-1);
    return call && Object.is(call.value, value) ? call : undefined;
  }

  begin(site: number): Part {
    const part = this.#partAt(this.#twins.sites[site]);
    this.#current.parts.push(part);
    this.#open.push(part);
    return part;
  }

  end(part: Part, value: unknown): unknown {
    part.value = value;
    this.#close(part);
    this.#onValue(part);
    return value;
  }

  /** Ends the call of a function with a block, however it was left. */
  leave(call: Part): void {
    call.value = call.parts.findLast(({ site }) => site.node.type === 'ReturnStatement')?.value;
    this.#close(call);
  }

  callee(fn: Callable): Callable {
    const twin = this.#twins.of(fn);
    this.#current.isHelper = twin !== undefined;
    this.#checkBounds();
    return twin ?? fn;
  }

  method(receiver: Record<PropertyKey, Callable>, key: PropertyKey): Callable {
    const method = this.callee(receiver[key]);
    return (...args) => Reflect.apply(method, receiver, args);
  }

  /** Stands in for the test that is given to `every` or `some`, to hear which members it is tried on. */
  test(quantifier: Quantifier, original: Callable): Callable {
    const call = this.#current;
    if (call.isHelper || typeof original !== 'function') return original;
    const twin = this.#twins.of(original);
    const trials: Trial[] = [];
    Object.assign(call, { quantifier, trials });
    const memberOf = (value: unknown): Part => {
      const member = { ...this.#partAt(call.site), value };
      this.#onValue(member);
      return member;
    };
    return function (this: unknown, ...args) {
      const member = memberOf(args[0]);
      const result = Reflect.apply(twin ?? original, this, args);
      const last = twin && call.parts.at(-1);
      const index = Array.isArray(args[2]) ? (args[1] as number) : undefined;
      trials.push({
        member,
        index,
        passed: Boolean(result),
        call: last && isFunction(last.site.node) ? last : undefined,
      });
      return result;
    };
  }

  get #current(): Part {
    return this.#open[this.#open.length - 1];
  }

  #partAt(site: Site): Part {
    if (++this.#count > MOST_PARTS) this.#checkBounds();
    return { site, serial: this.#count, value: undefined, parts: [] };
  }

  /** A throw that was caught has left the parts inside this one open. */
  #close(part: Part): void {
    this.#open.length = Math.max(this.#open.lastIndexOf(part), 1);
  }

  #checkBounds(): void {
    if (this.#count > MOST_PARTS || performance.now() > this.#deadline) throw new RangeError('too long to explain');
  }
}
