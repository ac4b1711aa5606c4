import { url as inspectorUrl } from 'node:inspector';
import { resolve } from 'node:path';
import { locationOf } from '../scripts.js';
import { isAssigned } from './free-variables.js';
import type { Functions } from './functions.js';

type Callable = (...args: never[]) => unknown;
type Factory = (...values: unknown[]) => Callable;

const MOST_COPIES = 2000;
/** What depends on where a function stands, or on whether it is strict; the loader's `#private` members; and computed names. */
const IS_BOUND_TO_ITS_PLACE = /\b(this|super|arguments|eval|import|target|_private\$\d+)\b|^(async\b|class\b|\[|\*)/;

/** By the number in the name of a copy's script. */
const originals: WeakRef<object>[] = [];

/** Gives each frame of a copy the place where its original starts. */
export const withOriginalPlaces = (stack: string | undefined): string | undefined =>
  stack?.replace(/everypath-copy-(\d+):\d+:\d+/g, (frame, number) => {
    const original = originals[number].deref();
    const location = original && locationOf(original);
    return location ? resolve(location) : frame;
  });

/** Whether every mention of a name is a plain call, so that no code can tell which function it is. */
function isOnlyCalled(name: string, source: string): boolean {
  const mentions = source.matchAll(
    new RegExp(`(\\bnew\\s+)?(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])(\\()?`, 'g'),
  );
  return [...mentions].every(([, isNew, isCall]) => isCall && !isNew);
}

/**
 * Compiles the user's functions a second time, on the values of the variables that they captured. V8 optimises code for
 * the objects that it has seen, and code that has seen a draft is up to ten times slower on plain objects too.
 */
export class Copies {
  readonly #copies = new Map<object, Callable>();
  /** Closures of one text share their code, as the originals do. */
  readonly #factories = new Map<string, Factory | undefined>();

  #catches: boolean | undefined = undefined;

  constructor(
    readonly functions: Functions,
    /** Whether any code that the model reaches may assign a variable of this name. */
    readonly mayChange: (name: string) => boolean,
    /** Whether any of that code may catch a throw. */
    readonly mayCatch: () => boolean,
  ) {}

  /** The function itself, if a copy could do anything else. */
  of<Code extends Callable>(original: Code): Code {
    if (!this.#copies.has(original) && this.#copies.size < MOST_COPIES) {
      // Functions that call each other get the original here.
      this.#copies.set(original, original);
      this.#copies.set(original, this.#make(original) ?? original);
    }
    return (this.#copies.get(original) ?? original) as Code;
  }

  #make(original: Callable): Callable | undefined {
    const { analysis, variables, isInModule } = this.functions.factsOf(original);
    // A breakpoint would not be hit in the copy.
    if (!analysis || this.functions.authorOf(original) !== 'user' || inspectorUrl() !== undefined) return undefined;
    // A function of another realm has other globals.
    if (!(original instanceof Function)) return undefined;
    // A copy is strict, and so throws where sloppy code goes on. That gives the run up, unless it is caught.
    this.#catches ??= this.mayCatch();
    if (!isInModule && this.#catches) return undefined;
    const { source, free, usesItself } = analysis;
    if (usesItself || IS_BOUND_TO_ITS_PLACE.test(source) || [...free.values()].some(isAssigned)) return undefined;
    const captured = variables.filter(({ global }) => !global);
    const isUnknown = ({ name, global }: (typeof variables)[number]): boolean =>
      global !== undefined && !(name in global);
    if (variables.length < free.size || variables.some(isUnknown) || captured.some(({ name }) => this.mayChange(name)))
      return undefined;
    const values = captured.map(({ name, value }) =>
      typeof value === 'function' && isOnlyCalled(name, source) ? this.of(value as Callable) : value,
    );
    return this.#factoryFor(captured.map(({ name }) => name).join(), source, original)?.(...values);
  }

  #factoryFor(names: string, source: string, original: object): Factory | undefined {
    const key = `${names} ${source}`;
    // The text of a function is an expression or a method.
    for (const text of this.#factories.has(key) ? [] : [`(${source}\n)`, `Object.values({${source}\n})[0]`]) {
      try {
        this.#factories.set(
          key,
          new Function(
            names,
            `'use strict'; return ${text};\n//# sourceURL=everypath-copy-${originals.length}`,
          ) as Factory,
        );
        originals.push(new WeakRef(original));
        break;
      } catch {
        this.#factories.set(key, undefined);
      }
    }
    return this.#factories.get(key);
  }
}
