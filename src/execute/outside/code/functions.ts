import { types } from 'node:util';
import { behindStandIn } from '../../../model/stand-ins.js';
import { type Internals, internalsOfAll, type Scope, scopeWith } from '../inspector.js';
import { type Author, authorOf, isOwnScript } from '../scripts.js';
import { type Analysis, analysisOf, isAssigned, sourceOf } from './free-variables.js';

export interface Variable {
  name: string;
  /** The global object, if the variable is or would be one of its properties. */
  global?: object;
  value: unknown;
  /** Whether it belongs to one call of a function, like the state of a store, and not to a whole module. */
  isPerCall: boolean;
  /** Whether it is at the top of an ES module, from where other code can import it. */
  isOfModule?: boolean;
}

/** What the inspector and the parser know of a function. It keeps no variable that the function does not use. */
export interface FunctionFacts {
  analysis?: Analysis;
  scriptId?: string;
  /** Whether its scopes show it to be the user's: the loader marked them, or there is none but the global one. */
  isUsers: boolean;
  /** Whether its scopes show it to be in an ES module, and so strict. */
  isInModule?: boolean;
  variables: Variable[];
  internals: Omit<Internals, 'Scopes'>;
}

/** A function with this many captured variables wraps a whole library. */
const MODULE_SIZE = 64;
const BATCH = 250;

const isModule = ({ description }: Scope): boolean => description === 'Module';

function isPerCall(scopes: readonly Scope[], scope: Scope): boolean {
  const closure = scopes.slice(scopes.indexOf(scope)).find(({ description }) => description !== 'Block');
  return closure?.description.startsWith('Closure (') === true && Object.keys(closure.object).length < MODULE_SIZE;
}

function factsFrom(fn: object, { Scopes, ...internals }: Internals): FunctionFacts {
  const scopes = Array.from(Scopes ?? []);
  const analysis = analysisOf(fn);
  const variables: Variable[] = [];
  if (analysis && scopes.length > 0) {
    const { free } = analysis;
    const names = free.has('eval') ? scopes.slice(0, -1).flatMap(({ object }) => Object.keys(object)) : free.keys();
    for (const name of names) {
      const scope = scopeWith(scopes, name);
      if (scope === scopes.at(-1)) variables.push({ name, global: scope.object, value: undefined, isPerCall: false });
      else
        variables.push({
          name,
          value: scope.object[name],
          isPerCall: isPerCall(scopes, scope),
          isOfModule: isModule(scope),
        });
    }
  }
  const isUsers = scopes.length < 2 || Object.hasOwn(scopes[scopes.length - 2].object, 'everypath$user');
  const scriptId = internals.FunctionLocation?.scriptId;
  return { analysis, scriptId, isUsers, isInModule: scopes.some(isModule), variables, internals };
}

/** Of the functions of libraries, whose variables are taken to stay as they were first seen. */
const lasting = new WeakMap<object, FunctionFacts>();
/** By script, the variables that its functions assign. */
const reassigned = new Map<string | undefined, Set<string>>();

/** Asks about the functions of one walk, many at a time. */
export class Functions {
  readonly #facts = new Map<object, FunctionFacts>();
  /** The scripts of the model's own functions are the user's, wherever they lie. */
  readonly #ownScripts = new Set<string | undefined>();

  constructor(roots: readonly object[]) {
    const own = roots.filter((fn) => !Object.hasOwn(fn, 'getMockImplementation'));
    this.#ask(own);
    for (const fn of own) this.#ownScripts.add(this.#facts.get(fn)?.scriptId);
  }

  learn(functions: readonly object[], areOfLibraries: boolean): void {
    for (const fn of functions) {
      const facts = lasting.get(fn);
      // The variables of a closure that the user holds are watched, so they are read afresh.
      const isStale = !areOfLibraries && facts?.variables.some((variable) => variable.isPerCall);
      if (facts && !isStale && !this.#ownScripts.has(facts.scriptId)) this.#facts.set(fn, facts);
    }
    for (const fn of this.#ask(functions)) {
      const facts = this.factsOf(fn);
      if (this.authorOf(fn) === 'user') continue;
      lasting.set(fn, facts);
      const names = reassigned.get(facts.scriptId) ?? new Set();
      for (const [name, uses] of facts.analysis?.free ?? []) if (isAssigned(uses)) names.add(name);
      reassigned.set(facts.scriptId, names);
    }
  }

  #ask(functions: readonly object[]): object[] {
    const isNew = (fn: object): boolean => !this.#facts.has(fn) && !behindStandIn(fn) && !types.isProxy(fn);
    const unknown = [...new Set(functions)].filter(isNew);
    // One answer does for all the functions that have the same text and no variables.
    const closed = new Map<string, object>();
    const asked = unknown.filter((fn) => {
      const analysis = analysisOf(fn);
      if (!analysis || analysis.free.size > 0 || analysis.isClass) return true;
      if (!closed.has(analysis.source)) closed.set(analysis.source, fn);
      return closed.get(analysis.source) === fn;
    });
    // In parts, since each answer holds a copy of every scope.
    for (let start = 0; start < asked.length; start += BATCH) {
      const part = asked.slice(start, start + BATCH);
      for (const [at, internals] of internalsOfAll(part).entries())
        this.#facts.set(part[at], factsFrom(part[at], internals));
    }
    for (const fn of unknown) {
      if (!this.#facts.has(fn)) this.#facts.set(fn, this.factsOf(closed.get(sourceOf(fn)) as object));
    }
    return unknown;
  }

  factsOf(fn: object): FunctionFacts {
    if (!this.#facts.has(fn)) this.learn([fn], true);
    return this.#facts.get(fn) ?? { isUsers: false, variables: [], internals: { privateFields: {} } };
  }

  /** Undefined for a built-in or a bound function. */
  authorOf(fn: object): Author | undefined {
    const { analysis, scriptId, isUsers } = this.factsOf(fn);
    if (!analysis || scriptId === undefined) return undefined;
    if (isOwnScript(scriptId)) return 'engine';
    return this.#ownScripts.has(scriptId) || isUsers ? 'user' : authorOf(scriptId);
  }

  /** Whether some function of the same library assigns a variable of that name, which makes it no constant. */
  isReassigned(fn: object, name: string): boolean {
    return reassigned.get(this.factsOf(fn).scriptId)?.has(name) === true;
  }
}
