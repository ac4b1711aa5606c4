// Whether calling a function can change anything that the run which made it could see later. The answer errs towards yes.

import { types } from 'node:util';
import type { AnyNode, CallExpression } from 'acorn';
import type { Node } from 'estree';
import { isValueCollection, tableOf } from '../../values/collections.js';
import { equals } from '../../values/content.js';
import { draftOf } from '../../values/draft-of.js';
import type { Constants } from '../../values/types/constants.js';
import { isValue, value } from '../../values/value.js';
import { analysisOf, isAssigned, isWritten, parentsIn, parse } from '../outside/code/free-variables.js';
import { internalsOf, scopeWith } from '../outside/inspector.js';
import { isObject, ownValue } from '../outside/members.js';
import { isBuiltInNamespace, isModule, memberOf } from '../outside/namespaces.js';

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const NOT_FOLLOWED = words(`ThisExpression Super AwaitExpression YieldExpression TaggedTemplateExpression
  ImportExpression ClassExpression ClassDeclaration WithStatement`);
const TAKES_CALLBACK = words(`some every filter find findIndex findLast findLastIndex map flatMap reduce forEach
  toSorted`);
const READS = words(`has get count at includes indexOf lastIndexOf slice concat join keys values entries flat with
  toReversed startsWith endsWith charAt charCodeAt split substring trim toLowerCase toUpperCase toString`);
const PURE = new Set<unknown>([
  ...[value, equals, Boolean, Number, String, BigInt, Set, Map, Array.isArray, JSON.stringify],
  ...[Object.is, Object.keys, Object.values, Object.entries, Object.hasOwn, Number.isInteger, Number.isNaN],
  ...[Math.abs, Math.min, Math.max, Math.floor, Math.ceil, Math.round, Math.sign, Math.trunc],
]);
const MOST_OBJECTS = 2000;

/** A variable, and the members taken from it. */
type Path = string[];

function pathOf(node: AnyNode): Path | undefined {
  if (node.type === 'Identifier') return [node.name];
  if (node.type !== 'MemberExpression' || node.computed || node.property.type !== 'Identifier') return undefined;
  return pathOf(node.object)?.concat(node.property.name);
}

/** False if the call may do anything. Otherwise, the path of the function that must be pure, if it has one. */
function judgeCall({ callee: given, arguments: args }: CallExpression): Path | boolean {
  // Compilers to CommonJS write `(0, module.name)(…)`.
  const callee = given.type === 'SequenceExpression' ? (given.expressions.at(-1) as AnyNode) : given;
  if (callee.type === 'Identifier' || callee.type.endsWith('FunctionExpression')) return true;
  if (callee.type !== 'MemberExpression' || callee.computed || callee.property.type !== 'Identifier') return false;
  const { name } = callee.property;
  if (!TAKES_CALLBACK.has(name)) return READS.has(name) || (pathOf(callee) ?? false);
  // As in `list.forEach(seen.add, seen)`.
  return (
    args.length <= (name === 'reduce' ? 2 : 1) &&
    /^(Identifier|\w*FunctionExpression)$/.test(args[0]?.type ?? 'Identifier')
  );
}

/** The methods that a text calls and whose names do not show them to be pure. Nothing if it writes to any object. */
function methodsCalledIn(source: string): Path[] | undefined {
  const parsed = parse(source);
  if (!parsed) return undefined;
  const parents = parentsIn(parsed.tree);
  const methods: Path[] = [];
  for (const node of parents.keys() as Iterable<AnyNode>) {
    if (NOT_FOLLOWED.has(node.type) || ('async' in node && (node.async || node.generator))) return undefined;
    if (node.type === 'MemberExpression' && isWritten(node as Node, parents)) return undefined;
    if (node.type === 'NewExpression' && node.callee.type !== 'Identifier') return undefined;
    const verdict = node.type !== 'CallExpression' || judgeCall(node);
    if (verdict === false) return undefined;
    if (verdict !== true) methods.push(verdict);
  }
  return methods;
}

const isNamespace = (thing: object): boolean =>
  typeof thing === 'function' || (!types.isProxy(thing) && (isBuiltInNamespace(thing) || isModule(thing)));

/** The keys and values of plain data. Nothing for an object that may run code or hide a part. */
function contentsOf(thing: object): unknown[] | undefined {
  if (types.isProxy(thing)) return undefined;
  if (isValueCollection(thing)) {
    const table = tableOf(thing);
    return table.keys().flatMap((key) => [key, table.get(key)]);
  }
  const prototype = Object.getPrototypeOf(thing);
  const isCollection = prototype === Set.prototype || prototype === Map.prototype;
  if (!isCollection && ![Object.prototype, Array.prototype, null].includes(prototype)) return undefined;
  const contents = isCollection ? [...(thing as Map<unknown, unknown>).entries()].flat() : [];
  for (const key of Reflect.ownKeys(thing)) {
    const descriptor = Object.getOwnPropertyDescriptor(thing, key) as PropertyDescriptor;
    if (!('value' in descriptor)) return undefined;
    contents.push(key, descriptor.value);
  }
  return contents;
}

/**
 * Gives a test of whether any of the objects has changed since. A pure text may still hand one to code that the state,
 * a member or a constant holds, such as a method of the user's that is named `has`.
 */
export function watchLocals(locals: readonly object[]): () => boolean {
  const contents = (): unknown[] => locals.flatMap((local) => [local, ...(contentsOf(local) ?? [])]);
  const before = contents();
  return () => {
    const now = contents();
    return now.length !== before.length || now.some((item, at) => !Object.is(item, before[at]));
  };
}

/**
 * Judges a function by its text and by what it has captured. The state needs no judging, as its drafts see every write,
 * and nor do constants, which no step may change.
 */
export class Purity {
  readonly #methods = new Map<string, Path[] | undefined>();
  readonly #ofConstants = new WeakMap<object, boolean>();
  #seen = new Set<object>();
  #locals: object[] = [];

  constructor(readonly constants: Constants) {}

  /** The objects of the run that a function has captured, or nothing if it is not pure. */
  localsOf(fn: object): object[] | undefined {
    this.#seen = new Set();
    this.#locals = [];
    return this.#isInert(fn) ? this.#locals : undefined;
  }

  #isInert(thing: unknown): boolean {
    if (!isObject(thing) || isValue(thing) || PURE.has(thing) || this.#seen.has(thing)) return true;
    if (this.#seen.add(thing).size > MOST_OBJECTS) return false;
    const isConstant = this.constants.nameOf(thing) !== undefined;
    if (typeof thing === 'function') {
      if (!isConstant) return this.#isPureFunction(thing);
      // Its answer is kept, so it must not rest on a function whose own answer is still open.
      if (!this.#ofConstants.has(thing)) this.#ofConstants.set(thing, this.#judgeAfresh(thing));
      return this.#ofConstants.get(thing) as boolean;
    }
    if (isConstant || draftOf(thing)) return true;
    const contents = contentsOf(thing);
    this.#locals.push(thing);
    return contents?.every((item) => this.#isInert(item)) === true;
  }

  #judgeAfresh(fn: object): boolean {
    const seen = this.#seen;
    this.#seen = new Set([fn]);
    // Functions that call each other are taken for impure.
    this.#ofConstants.set(fn, false);
    const isPure = this.#isPureFunction(fn);
    this.#seen = seen;
    return isPure;
  }

  #isPureFunction(fn: object): boolean {
    const analysis = analysisOf(fn);
    if (!analysis || [...analysis.free.values()].some(isAssigned)) return false;
    const { source, free } = analysis;
    if (!this.#methods.has(source)) this.#methods.set(source, methodsCalledIn(source));
    const methods = this.#methods.get(source);
    if (!methods || methods.some(([name]) => !free.has(name))) return false;
    if (free.size === 0) return true;
    const scopes = internalsOf(fn).Scopes;
    if (!scopes?.length) return false;
    const variable = (name: string): unknown => memberOf(scopeWith(scopes, name).object, name);
    for (const [name, ...members] of methods) {
      let method = variable(name);
      for (const key of members) {
        if (!isObject(method) || types.isProxy(method)) return false;
        method = isNamespace(method) ? memberOf(method, key) : ownValue(method, key);
      }
      if (typeof method !== 'function' || !this.#isInert(method)) return false;
    }
    return [...free].every(([name, uses]) =>
      uses.every(({ path }) => {
        let used = variable(name);
        for (let at = 0; at < path.length && isObject(used) && isNamespace(used); at++) used = memberOf(used, path[at]);
        return this.#isInert(used);
      }),
    );
  }
}
