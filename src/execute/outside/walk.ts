import { EventEmitter } from 'node:events';
import { types } from 'node:util';
import { isInvariant } from '../../model/invariant.js';
import { behindStandIn, holdsInitialState } from '../../model/stand-ins.js';
import { isValueCollection } from '../../values/collections.js';
import { isValue } from '../../values/value.js';
import { isShim } from './ambient.js';
import { countersOf, countsCoverage } from './code/counters.js';
import { analysisOf, isAssigned, sourceOf, type Use } from './code/free-variables.js';
import { type FunctionFacts, Functions } from './code/functions.js';
import { capturedThis, internalsOf } from './inspector.js';
import { classesOf, hasNativePrivateFields, isImmutable, isObject, membersOf, ownValue, suffixOf } from './members.js';
import { Names, shortened } from './names.js';
import { findBuiltIns, isBuiltInGlobal, isBuiltInNamespace, isModule, memberOf } from './namespaces.js';
import { isIterator, isWeakCollection, watchersOf } from './watch/contents.js';
import { watchPlaceInPool, watchPrivateFields, watchVariables } from './watch/hidden.js';
import { Property, Shape, watchNamespace } from './watch/properties.js';
import type { Subject } from './watch/watch.js';
import { Reading, type Watcher } from './watch/watcher.js';
import { givenToXState, isUnrunLogic } from './xstate.js';

// How a thing was reached, most direct first. Each is walked to its end before the next, so that a name never comes
// from a library's cache while the user's code has one.
/** By a variable of the user's code: named and watched. */
const HELD = 0;
/** Behind a stand-in that holds initial state, as a pack's does. It is held, unless it is of that state. */
const GIVEN = 1;
/** As a part of the initial state: state, if nothing else reaches it. */
const INITIAL = 2;
/** By a variable of a library: named, and free to change. */
const LIBRARY = 3;
type Route = typeof HELD | typeof GIVEN | typeof INITIAL | typeof LIBRARY;

interface Visit {
  thing: object;
  name: string;
  route: Route;
  /** The function whose variable led here. */
  via?: object;
  /** The nearest object on the way that has a class, or that is the model's own. */
  holder?: object;
  isPrototype?: boolean;
  inInvariant?: boolean;
}

type Context = Omit<Visit, 'thing' | 'name'>;

export interface Roots {
  /** The functions that the engine calls, each with its `this`. */
  functions: { name: string; fn: object; self?: object }[];
  objects: [name: string, object: object][];
  states: [name: string, state: unknown][];
}

const WHOLE: readonly Use[] = [{ path: [], writes: false }];
const ANYHOW: readonly Use[] = [{ path: [], writes: true }];
const COLLECTION_PROTOTYPES: readonly object[] = [Map.prototype, Set.prototype];
const COLLECTION_PARTS = new Set<unknown>(
  COLLECTION_PROTOTYPES.flatMap((prototype) => [
    prototype,
    ...membersOf(prototype, true).flatMap(([suffix, value]) =>
      isObject(value) && suffix !== '.constructor' ? value : [],
    ),
  ]),
);
const TAKES_FROM_PROTOTYPE =
  /\b(Map|Set)\.prototype\b|(getPrototypeOf\([^)]*\)|__proto__|constructor\.prototype)\.(get|set|has|add|delete|clear|forEach|keys|values|entries)\b/;
const NAMES_PROTOTYPE = /(?<!\b(Object|Array))\.prototype\b|getPrototypeOf|__proto__/;

function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  // Those of another realm count too.
  return (
    prototype === null || Object.hasOwn(prototype, 'isPrototypeOf') || Object.hasOwn(prototype, Symbol.unscopables)
  );
}

/** Finds, names and snapshots all that a model's code can reach. */
export class Walk {
  readonly names = new Names();
  readonly eachRun: [Watcher, Subject][] = [];
  readonly atEnd: [Watcher, Subject][] = [];
  /** Labels and values, alternating, of all that was seen. */
  readonly seen: unknown[] = [];
  /** The functions and namespaces of Node and the language that the user's code holds. */
  readonly builtIns = new Map<unknown, { name: string; via?: object }>();
  /** The objects of the initial state, and where it holds them. */
  readonly places = new Map<object, string>();
  readonly functions: Functions;
  /** The names of the captured variables that some code assigns, and whether any may be imported under another name. */
  readonly assigned = { names: new Set<string>(), mayBeRenamed: false };
  readonly #queues: Visit[][] = [[], [], [], []];
  readonly #positions = [0, 0, 0, 0];
  readonly #routes = new Map<object, Route>();
  readonly #weakMaps: (Visit & { keys: Set<object> })[] = [];
  readonly #watchedMembers = new Map<object, Set<string>>();
  readonly #ofLibraries = new Map<object, FunctionFacts>();
  /** The objects that some code might change, as far as its text shows. */
  readonly #exposed = new Set<object>();
  readonly #prototypes: Visit[] = [];
  #namesPrototype = false;

  constructor({ functions, objects, states }: Roots) {
    findBuiltIns();
    const invariants = objects.flatMap(([, object]) => classesOf(object).slice(0, 1));
    this.functions = new Functions([...functions.map(({ fn }) => fn), ...invariants]);
    for (const [name, state] of states) this.#findPlaces(name, state);
    for (const [name, object] of objects) this.#reach(object, name, { route: HELD });
    for (const { name, fn, self } of functions) {
      this.#reach(fn, name, { route: HELD });
      const analysis = analysisOf(fn);
      if (self && analysis?.usesThis && !analysis.isArrow) this.#reach(self, `${name}.this`, { route: HELD, via: fn });
    }
    this.#drain(GIVEN);
    for (const [name, state] of states) this.#reach(state, name, { route: INITIAL });
    do this.#drain(LIBRARY);
    while (this.#followWeakMaps());
    for (const [object, place] of this.places) {
      if (this.#routes.get(object) !== INITIAL) continue;
      const { eachRun, atEnd } = watchersOf(object, false);
      for (const watcher of [...eachRun, atEnd ?? []].flat())
        this.atEnd.push([watcher, { name: place, kind: 'object', place }]);
    }
    for (const [, subject] of this.eachRun) subject.isOnlyRead = subject.object && !this.#exposed.has(subject.object);
    // A counter does not come back, so one look at the end is enough.
    for (const [fn, name, isOfPool] of countersOf(this.#ofLibraries))
      this.atEnd.push([
        isOfPool ? watchPlaceInPool(fn, name) : watchVariables(fn, [name]),
        { name: '', kind: 'variable', via: fn },
      ]);
    // Only code that can get at a prototype can replace a method.
    for (const visit of this.#prototypes) {
      if (this.#namesPrototype || !visit.isPrototype)
        this.eachRun.push([new Shape(visit.thing), this.#subjectOf(visit)]);
    }
  }

  #findPlaces(name: string, state: unknown): void {
    const pending: [string, unknown][] = [[name, state]];
    for (const [place, object] of pending) {
      if (typeof object !== 'object' || object === null || this.places.has(object)) continue;
      if (isValue(object) || types.isProxy(object) || isBuiltInNamespace(object)) continue;
      this.places.set(object, place);
      for (const [suffix, value] of membersOf(object))
        if (isObject(value)) pending.push([shortened(place + suffix), value]);
    }
  }

  #drain(last: Route): void {
    for (let route = 0; route <= last; route++) {
      const [queue, position] = [this.#queues[route], this.#positions[route]];
      if (position === queue.length) continue;
      const layer = queue.slice(position);
      this.#positions[route] = queue.length;
      this.functions.learn(
        layer.flatMap(({ thing }) => (typeof thing === 'function' ? thing : [])),
        route === LIBRARY,
      );
      for (const visit of layer) if (this.#routes.get(visit.thing) === route) this.#visit(visit);
      route = -1;
    }
  }

  #reach(thing: unknown, proposed: string, context: Context, onlyReads = false): void {
    this.seen.push(proposed, thing);
    if (typeof thing === 'symbol') this.names.give(thing, proposed);
    if (!isObject(thing) || isValue(thing) || isUnrunLogic(thing, proposed)) return;
    if (!onlyReads) this.#exposed.add(thing);
    let { route } = context;
    const isOfState = this.places.has(thing);
    if (route === GIVEN && isOfState) return;
    if (route === INITIAL && !isOfState) route = HELD;
    const before = this.#routes.get(thing);
    // What a library holds of the initial state is a constant, such as a sentinel.
    if (route === LIBRARY && isOfState) route = HELD;
    if (before !== undefined && before <= route) return;
    this.#routes.set(thing, route);
    if (COLLECTION_PARTS.has(thing) && !context.isPrototype) this.names.callsBuiltInsDirectly = true;
    if (route !== INITIAL) this.names.give(thing, proposed);
    this.#queues[route].push({ ...context, thing, name: shortened(proposed), route });
  }

  /** Follows a variable, or a member of a namespace, as far as its uses go. */
  #use(value: unknown, name: string, uses: readonly Use[], context: Context, isBuiltIn = false): void {
    if (!isObject(value)) {
      this.#reach(value, name, context);
      return;
    }
    const isImport = isModule(value);
    const isNamespace = isImport || isBuiltIn || isBuiltInNamespace(value);
    const byKey = new Map<string, Use[]>();
    for (const { path, writes } of uses) {
      if (path.length === 0 || !(isNamespace || (typeof value === 'function' && writes))) continue;
      byKey.set(path[0], [...(byKey.get(path[0]) ?? []), { path: path.slice(1), writes }]);
    }
    if (!isNamespace || uses.some(({ path }) => path.length === 0)) {
      if (isBuiltIn && !isBuiltInNamespace(value)) this.#noteBuiltIn(value, name, context);
      else
        this.#reach(
          value,
          name,
          context,
          uses.every(({ onlyReads }) => onlyReads),
        );
    }
    for (const [key, inner] of byKey) {
      const member = isImport && key !== 'default' ? key : name + suffixOf(key);
      if (isAssigned(inner)) this.#watchMember(value, key, member, context);
      if (!isNamespace) continue;
      if (value === globalThis) this.#useGlobal(value, key, inner, context);
      else this.#use(memberOf(value, key), member.replace(/^__vi\w+\./, ''), inner, context, !isImport);
    }
  }

  #useGlobal(global: object, name: string, uses: readonly Use[], context: Context): void {
    const value = memberOf(global, name);
    const isBuiltIn = isBuiltInGlobal(global, name);
    if (isAssigned(uses) || (!isBuiltIn && typeof value !== 'function' && context.route !== LIBRARY)) {
      this.#watchMember(global, name, name, context);
    }
    // The engine replaces these while a search runs, so naming one is not holding it.
    if (uses.some(({ path }) => path[0] === 'prototype') || !['Date', 'structuredClone'].includes(name)) {
      this.#use(value, name, uses, context, isBuiltIn);
    }
  }

  #noteBuiltIn(thing: object, name: string, { route, via }: Context): void {
    this.names.give(thing, name);
    this.seen.push(name, thing);
    if (COLLECTION_PARTS.has(thing)) this.names.callsBuiltInsDirectly = true;
    if (route !== LIBRARY && !this.builtIns.has(thing) && !/^(Math|Date|performance|process)\./.test(name)) {
      this.builtIns.set(thing, { name, via });
    }
  }

  #watchMember(holder: object, key: string, name: string, { route, via }: Context): void {
    const keys = this.#watchedMembers.get(holder) ?? new Set();
    if (route === LIBRARY || keys.has(key)) return;
    this.#watchedMembers.set(holder, keys.add(key));
    this.eachRun.push([new Property(holder, key), { name, kind: 'variable', via }]);
  }

  #subjectOf({ thing, name, via, inInvariant }: Visit): Subject {
    return { name, kind: inInvariant ? 'invariant' : 'object', via, place: this.places.get(thing) };
  }

  #visit(visit: Visit): void {
    const { thing, name, route } = visit;
    const behind = behindStandIn(thing);
    if (behind) {
      const context: Context = { route: holdsInitialState(thing) ? GIVEN : HELD };
      for (const [label, value] of Object.entries(behind)) this.#reach(value, label, context);
    } else if (isBuiltInNamespace(thing)) this.#visitNamespace(visit);
    else if (isModule(thing)) {
      for (const key of Object.keys(thing))
        this.#reach(memberOf(thing, key), name + suffixOf(key), { route, via: visit.via });
    } else if (isShim(thing)) this.#visitClosedFunction(visit);
    else if (types.isProxy(thing)) {
      const { Target, Handler } = internalsOf(thing);
      this.#reach(Target, name, visit);
      this.#reach(Handler, `${name}.handler`, visit);
    } else {
      const given = givenToXState(thing);
      if (given) for (const [key, value] of given) this.#reach(value, `${name}.${key}`, { route: HELD });
      else if (typeof thing === 'function') this.#visitFunction(visit);
      else this.#visitObject(visit);
    }
  }

  #visitNamespace(visit: Visit): void {
    const { thing, name, route } = visit;
    if (route === LIBRARY) return;
    this.#noteBuiltIn(thing, name, visit);
    if (thing !== globalThis && thing !== process.env) return;
    this.eachRun.push([watchNamespace(thing), { name, kind: 'variable', via: visit.via }]);
  }

  #visitObject(visit: Visit): void {
    const { thing, name, isPrototype = false } = visit;
    if (isInvariant(thing)) visit.inInvariant = true;
    this.seen.push(name, Array.isArray(thing));
    if (!isPlain(thing)) this.#reachPrototype(Object.getPrototypeOf(thing), visit);
    const made = isPrototype ? ownValue(thing, 'constructor') : isPlain(thing) ? undefined : classesOf(thing)[0];
    const isKnown = isInvariant(thing) || isValueCollection(thing) || isImmutable(thing) || Buffer.isBuffer(thing);
    const author = typeof made === 'function' && (isPrototype || !isKnown) ? this.functions.authorOf(made) : undefined;
    const hasMethods = isPrototype ? author === 'user' || author === 'library' : Object.hasOwn(thing, 'constructor');
    if (hasMethods && visit.route !== INITIAL && (isPrototype || visit.route !== LIBRARY)) this.#prototypes.push(visit);
    if (isPrototype && isObject(made) && author !== 'user') {
      if (author !== 'library') return;
      this.#followMembers({ ...visit, route: LIBRARY });
      return;
    }
    if (author === 'engine' || (author === 'opaque' && made !== EventEmitter)) {
      const isUrl = thing instanceof URL || thing instanceof URLSearchParams;
      if (isUrl && visit.route < INITIAL)
        this.eachRun.push([new Reading(50, () => [String(thing)]), this.#subjectOf(visit)]);
      if (isUrl) this.seen.push(name, String(thing));
      if (visit.route < INITIAL) this.#noteBuiltIn(thing, name, visit);
      return;
    }
    if (isWeakCollection(thing)) this.#weakMaps.push({ ...visit, keys: new Set() });
    if (thing instanceof WeakRef) this.#reach(thing.deref(), `${name}.deref()`, visit);
    // A library's collections are its caches.
    if (visit.route === LIBRARY && (types.isMap(thing) || types.isSet(thing))) return;
    this.#watch(visit);
    if (!isPrototype && (isIterator(thing) || isWeakCollection(thing))) return;
    this.#followMembers(visit);
    if (
      !isPrototype &&
      !isPlain(thing) &&
      !isValueCollection(thing) &&
      visit.route < INITIAL &&
      hasNativePrivateFields(thing)
    ) {
      this.#followPrivateFields(visit, internalsOf(thing).privateFields, classesOf(thing));
    }
  }

  #watch(visit: Visit): void {
    if (visit.route >= INITIAL) return;
    const { eachRun, atEnd } = watchersOf(visit.thing, visit.isPrototype === true);
    const subject = { ...this.#subjectOf(visit), object: visit.thing };
    for (const watcher of eachRun) this.eachRun.push([watcher, subject]);
    if (atEnd) this.atEnd.push([atEnd, subject]);
  }

  #followMembers({ thing, name, route, via, holder, isPrototype, inInvariant }: Visit): void {
    const context = { route, via, inInvariant, holder: isPlain(thing) ? holder : thing };
    for (const [suffix, value] of membersOf(thing, isPrototype)) {
      if (suffix === '.prototype' && typeof thing === 'function')
        this.#reach(value, name + suffix, { route, via, isPrototype: true });
      else if (suffix === '.constructor' && isPrototype) this.#reach(value, name.replace(/\.prototype/, ''), { route });
      else this.#reach(value, name + suffix, context);
    }
  }

  #followPrivateFields(visit: Visit, fields: Record<string, unknown>, classes: readonly object[]): void {
    const keys = Object.keys(fields);
    for (const key of keys) this.#reach(fields[key], visit.name + suffixOf(key), { ...visit, holder: visit.thing });
    if (keys.length > 0 && classes.some((made) => analysisOf(made)?.assignsPrivate)) {
      this.eachRun.push([watchPrivateFields(visit.thing, keys), this.#subjectOf(visit)]);
    }
  }

  #reachPrototype(prototype: object | null, { name, route, via, isPrototype }: Visit): void {
    if (prototype === null) return;
    if (isPrototype && COLLECTION_PROTOTYPES.includes(prototype)) this.names.callsBuiltInsDirectly = true;
    const made = ownValue(prototype, 'constructor');
    const className = isObject(made) && ownValue(made, 'name');
    const proposed = className && typeof className === 'string' ? `${className}.prototype` : `${name}.__proto__`;
    this.#reach(prototype, proposed, { route: route === LIBRARY ? LIBRARY : HELD, via, isPrototype: true });
  }

  #visitFunction(visit: Visit): void {
    const { thing: fn, name, route } = visit;
    const { analysis, variables, internals } = this.functions.factsOf(fn);
    if (internals.TargetFunction) {
      this.#reach(internals.TargetFunction, `${name}.target`, visit);
      this.#reach(internals.BoundThis, `${name}.this`, { route, via: fn });
      for (const [index, value] of Array.from(internals.BoundArgs ?? []).entries()) {
        this.#reach(value, `${name}.arguments[${index}]`, { route, via: fn });
      }
      return;
    }
    const author = this.functions.authorOf(fn);
    if (!analysis || author === 'engine' || author === 'opaque') {
      this.#visitClosedFunction(visit);
      return;
    }
    this.seen.push(name, analysis.source);
    if (!this.names.callsBuiltInsDirectly)
      this.names.callsBuiltInsDirectly = TAKES_FROM_PROTOTYPE.test(analysis.source);
    const own: Route = author === 'user' ? HELD : LIBRARY;
    if (author === 'user') this.#namesPrototype ||= NAMES_PROTOTYPE.test(analysis.source);
    else this.#ofLibraries.set(fn, this.functions.factsOf(fn));
    const assigned: string[] = [];
    for (const { name: variable, global, value, isPerCall, isOfModule } of variables) {
      if (countsCoverage(variable, value)) continue;
      const uses = analysis.free.get(variable) ?? ANYHOW;
      if (!global && isAssigned(uses)) {
        this.assigned.names.add(variable);
        this.assigned.mayBeRenamed ||= isOfModule || author === 'user';
      }
      // A closure that a library made for the user is an instance in all but name, apart from its caches.
      const isInstance = isPerCall && route < INITIAL && !(isObject(value) && isWeakCollection(value));
      const context: Context = { route: author === 'user' || isInstance ? HELD : LIBRARY, via: fn };
      if (global) this.#useGlobal(global, variable, uses, context);
      else if (author === 'user' || !this.functions.isReassigned(fn, variable))
        this.#use(value, variable, uses, context);
      else if (isInstance && value !== undefined && typeof value !== 'function') this.#reach(value, variable, context);
      else continue;
      if (!global && context.route === HELD && isAssigned(uses)) assigned.push(variable);
    }
    if (assigned.length > 0) this.eachRun.push([watchVariables(fn, assigned), { name: '', kind: 'variable', via: fn }]);
    if (analysis.isArrow && analysis.usesThis && (author === 'user' || route < INITIAL)) this.#followThis(visit);
    const parent = Object.getPrototypeOf(fn);
    if (analysis.isClass && Object.hasOwn(parent ?? {}, 'prototype'))
      this.#reach(parent, parent.name || `${name}.super`, { route: own });
    const self: Visit = { ...visit, route: own, via: visit.via ?? fn, holder: undefined };
    if (analysis.isClass || analysis.usesItself || visit.via || Object.keys(fn).length > 0) this.#watch(self);
    this.#followMembers(self);
    if (own !== LIBRARY) this.#followPrivateFields(self, internals.privateFields, [fn]);
  }

  /** A function of the language, of Node, of the engine, of `immutable` or of a test runner. */
  #visitClosedFunction(visit: Visit): void {
    const { thing: fn, name, route } = visit;
    if (route !== LIBRARY && !this.builtIns.has(fn)) this.builtIns.set(fn, { name, via: visit.via });
    this.seen.push(name, ownValue(fn, 'name'));
    const prototype = ownValue(fn, 'prototype');
    if (isObject(prototype)) this.#reach(prototype, `${name}.prototype`, { route, isPrototype: true });
    const defaults = this.functions.factsOf(fn).variables.find((variable) => variable.name === 'defaultValues');
    if (defaults && isObject(prototype) && isImmutable(prototype))
      this.#reach(defaults.value, `${name}.defaults`, visit);
    // What a property or a test runner's mock was made from.
    const getImplementation = ownValue(fn, 'getMockImplementation') as (() => unknown) | undefined;
    const inner = ownValue(fn, 'predicate') ?? getImplementation?.();
    if (inner) this.#reach(inner, name, { route });
  }

  #followThis({ thing: arrow, name, holder }: Visit): void {
    const source = sourceOf(arrow);
    const isField = holder && classesOf(holder).some((made) => sourceOf(made).includes(source));
    const self = isField ? holder : capturedThis(arrow);
    const proposed = (isObject(self) && this.places.get(self)) || `${name}.this`;
    this.#use(self, proposed, WHOLE, { route: HELD, via: arrow });
  }

  /** A weak collection gives up what it holds for each key that is known. True if that led anywhere new. */
  #followWeakMaps(): boolean {
    const before = this.#routes.size + this.#queues[HELD].length;
    for (const visit of this.#weakMaps) {
      const weak = visit.thing as WeakMap<object, unknown>;
      for (const [key, route] of [...this.#routes]) {
        if (!weak.has(key) || visit.keys.has(key)) continue;
        // A library keeps the private fields of its instances so, and about anything else only caches.
        if (visit.route === LIBRARY && (route === LIBRARY || typeof key === 'function' || isPlain(key))) continue;
        visit.keys.add(key);
        const context: Context = { route: HELD, via: visit.via };
        this.#reach(key, this.places.get(key) ?? '', context);
        const name = `${visit.name}.get(${this.names.nameOf(key)})`;
        if (!types.isWeakMap(weak)) continue;
        this.#reach(weak.get(key), name, context);
        if (visit.route === LIBRARY)
          this.eachRun.push([new Reading(8, () => [weak.get(key)]), { name, kind: 'object' }]);
      }
    }
    return this.#routes.size + this.#queues[HELD].length > before;
  }
}
