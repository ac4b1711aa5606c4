import type { AnyNode, Function as FunctionNode } from 'acorn';
import { analysisOf, isAssigned, parse } from '../../execute/outside/code/free-variables.js';
import { Functions, type Variable } from '../../execute/outside/code/functions.js';
import { instrument, LISTENER, type Site } from './instrument.js';
import { childrenOf, isFunction } from './syntax.js';

export type Callable = (...args: unknown[]) => unknown;

const MOST_TWINS = 200;
/** The loader rewrites `#private` members into text that no user wrote. */
const LOWERED = /\b_private\$\d/;

function isNamespace({ name, value }: Variable): boolean {
  if (/^__vi(te_ssr)?_import_\d+__$/.test(name)) return true;
  const isGenerated = /^_|_\d+$|^exports$/.test(name) && typeof value === 'object' && value !== null;
  return isGenerated && Object.hasOwn(value, '__esModule');
}

function functionFrom(node: AnyNode, start: number): AnyNode | undefined {
  if (isFunction(node) && node.start >= start) return node;
  return childrenOf(node)
    .map((child) => functionFrom(child, start))
    .find(Boolean);
}

/** Makes the twin of a user's function: its instrumented text, on the values of the variables that it captured. */
export class Twins {
  readonly sites: Site[] = [];
  readonly #twins = new Map<unknown, Callable | undefined>();
  /** The first function asked for. Its script is the user's, which spares listing the scripts. */
  #predicate?: object;

  constructor(readonly listener: object) {}

  /** Nothing for what is not the user's, or could mean something else as a twin. */
  of(fn: unknown): Callable | undefined {
    if (typeof fn !== 'function') return undefined;
    if (Function.prototype.toString.call(fn).includes(LISTENER)) return fn as Callable;
    if (!this.#twins.has(fn) && this.#twins.size < MOST_TWINS) this.#twins.set(fn, this.#make(fn));
    return this.#twins.get(fn);
  }

  #make(fn: object): Callable | undefined {
    const analysis = analysisOf(fn);
    if (!analysis || analysis.isClass || (analysis.isArrow && analysis.usesThis)) return undefined;
    const { source, free } = analysis;
    if (free.has('eval') || [...free.values()].some(isAssigned) || LOWERED.test(source)) return undefined;
    this.#predicate ??= fn;
    const functions = new Functions([this.#predicate]);
    if (functions.authorOf(fn) !== 'user') return undefined;
    const { variables } = functions.factsOf(fn);
    const parsed = parse(source);
    const node = parsed && functionFrom(parsed.tree as AnyNode, parsed.start);
    if (!node || (node as FunctionNode).async || (node as FunctionNode).generator) return undefined;

    const known = variables.filter(({ name, global }) => !global || name in global);
    const namesOf = (list: Variable[]): string[] => list.map(({ name }) => name);
    const code = {
      source: ' '.repeat(parsed.start) + source,
      namespaces: new Set(namesOf(known.filter(isNamespace))),
      globals: new Set(namesOf(known.filter(({ global }) => global))),
    };
    // The node of a method starts at its parameters.
    const text = (node.start > parsed.start ? 'function' : '') + instrument(node, code, this.sites);
    try {
      const values = known.map(({ name, global, value }) => (global ? Reflect.get(global, name) : value));
      return new Function(LISTENER, ...namesOf(known), `'use strict'; return (${text});`)(this.listener, ...values);
    } catch {
      // `super`, `import.meta` and native `#private` members compile only where they were written.
      return undefined;
    }
  }
}
