// A condition on the state, in a small part of JavaScript's syntax. Other users of the machine can send one, so it is
// never run as code: its tree is turned into closures of ours, which can only read the state.
import { type CallExpression, type Expression, type MemberExpression, type Node, parseExpressionAt } from 'acorn';
import { messageOf, UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';
import { equals, PRIVATE_FIELDS } from '../../values/content.js';
import { isPrimitive } from '../../values/types/atoms.js';

/** The values of the names that the condition has bound, and of the whole state under `ROOTS`. */
type Scope = ReadonlyMap<string | symbol, unknown>;
type Reader = (scope: Scope) => unknown;
type Items = Iterable<unknown>;

const ROOTS = Symbol('the forms of the state');
const CONSTANTS = new Map(Object.entries({ undefined, NaN: Number.NaN, Infinity: Number.POSITIVE_INFINITY }));
const NAMES_OF_STATE = ['s', 'state'];
/** These lead from data to code. */
const NO_FIELDS = ['constructor', 'prototype', '__proto__'];

const isSame = (left: unknown, right: unknown): boolean =>
  isPrimitive(left) || isPrimitive(right) ? left === right : equals(left, right);

/** Objects are not converted, since that would call them. */
const ordering = (test: (left: number, right: number) => boolean) => (left: unknown, right: unknown) =>
  isPrimitive(left) && isPrimitive(right) && test(left as number, right as number);
const numeric = (apply: (left: number, right: number) => number) => (left: unknown, right: unknown) =>
  typeof left === 'number' && typeof right === 'number' ? apply(left, right) : Number.NaN;

const OPERATORS = new Map<string, (left: unknown, right: unknown) => unknown>([
  ['==', isSame],
  ['===', isSame],
  ['!=', (left, right) => !isSame(left, right)],
  ['!==', (left, right) => !isSame(left, right)],
  ['<', ordering((left, right) => left < right)],
  ['<=', ordering((left, right) => left <= right)],
  ['>', ordering((left, right) => left > right)],
  ['>=', ordering((left, right) => left >= right)],
  ['+', numeric((left, right) => left + right)],
  ['-', numeric((left, right) => left - right)],
  ['*', numeric((left, right) => left * right)],
  ['/', numeric((left, right) => left / right)],
  ['%', numeric((left, right) => left % right)],
]);

const hasMethod = <Name extends string | symbol>(
  thing: unknown,
  name: Name,
): thing is Record<Name, (...args: unknown[]) => unknown> =>
  !isPrimitive(thing) && typeof (thing as Record<Name, unknown>)[name] === 'function';

const isMap = (thing: unknown): thing is Map<unknown, unknown> => hasMethod(thing, 'get') && hasMethod(thing, 'has');

/** The members of a collection, and the values of a map or a record. */
function itemsOf(thing: unknown): unknown[] {
  if (isPrimitive(thing)) return [];
  if (hasMethod(thing, 'values')) return [...(thing.values() as Items)];
  return hasMethod(thing, Symbol.iterator) ? [...(thing as unknown as Items)] : Object.values(thing as object);
}

/** Undefined if there is none. */
function fieldOf(thing: unknown, key: unknown): { value: unknown } | undefined {
  if (typeof thing === 'string' && key === 'length') return { value: thing.length };
  if (isPrimitive(thing) || !isPrimitive(key) || NO_FIELDS.includes(String(key))) return undefined;
  const hidden = String(key).startsWith('#') && (thing as Record<symbol, unknown>)[PRIVATE_FIELDS];
  if (hidden) return fieldOf(hidden, key);
  const names = key === 'length' || key === 'size' ? [key, 'size', 'length'] : [String(key)];
  for (const name of names) {
    const value = (thing as Record<string, unknown>)[name];
    if (typeof value !== 'function' && (value !== undefined || name in (thing as object))) return { value };
  }
  return isMap(thing) && thing.has(key) ? { value: thing.get(key) } : undefined;
}

function includes(thing: unknown, sought: unknown): boolean {
  if (typeof thing === 'string') return typeof sought === 'string' && thing.includes(sought);
  if (isPrimitive(sought) && hasMethod(thing, 'has')) return Boolean(thing.has(sought));
  return (isMap(thing) ? [...thing.keys()] : itemsOf(thing)).some((item) => isSame(item, sought));
}

const METHODS = new Map<string, (thing: unknown, argument: unknown) => unknown>([
  ['includes', includes],
  ['has', includes],
  ['get', (thing, key) => fieldOf(thing, key)?.value],
  ['matches', (thing, value) => hasMethod(thing, 'getSnapshot') && hasMethod(thing, 'matches') && thing.matches(value)],
  ['hasTag', (thing, tag) => hasMethod(thing, 'getSnapshot') && hasMethod(thing, 'hasTag') && thing.hasTag(tag)],
]);
const QUANTIFIERS = ['some', 'every', 'filter'] as const;

export class Condition {
  readonly #read: Reader;
  /** The fields that were looked for, by their text, and whether any state had them. */
  readonly #found = new Map<string, boolean>();
  /** The names that are taken for fields of the state itself. */
  readonly #fields = new Set<string>();

  constructor(readonly text: string) {
    let tree: Expression;
    try {
      tree = parseExpressionAt(text, 0, { ecmaVersion: 2022, preserveParens: true, checkPrivateFields: false });
    } catch (error) {
      throw new UserError(`the condition cannot be read: ${messageOf(error)}`);
    }
    const rest = text.slice(tree.end).trim();
    if (rest !== '') throw new UserError(`the condition cannot be read from "${rest}" on; join parts with && or ||`);
    this.#read = this.#compile(tree, []);
  }

  /** `roots` are the state and what its properties get, if that is something else. */
  holds(...roots: unknown[]): boolean {
    return Boolean(this.#read(new Map([[ROOTS, roots]])));
  }

  /** A misspelt field would be false everywhere, and its negation true. */
  refuseUnknownFields(state: object, ...roots: unknown[]): void {
    for (const name of this.#fields) {
      if ([state, ...roots].some((root) => fieldOf(root, name))) continue;
      const hint = didYouMean(name, Object.keys(state)) || '.';
      throw new UserError(`the state has no field "${name}"${hint} Text needs quotes, as in '${name}'`);
    }
  }

  /** The fields that no state has had so far. */
  get missing(): string[] {
    return [...this.#found].flatMap(([name, isFound]) => (isFound ? [] : name));
  }

  #refuse({ start, end }: Node, advice = ''): UserError {
    return new UserError(`a condition cannot have "${this.text.slice(start, end)}"${advice && `: ${advice}`}`);
  }

  #compile(given: Node, bound: readonly string[]): Reader {
    const node = given as Expression;
    const compile = (part: Node): Reader => this.#compile(part, bound);
    switch (node.type) {
      case 'Literal':
        if (node.regex) break;
        return () => node.value;
      case 'Identifier':
        return this.#name(node.name, bound);
      case 'ParenthesizedExpression':
      case 'ChainExpression':
        return compile(node.expression);
      case 'MemberExpression':
        return this.#member(node, bound);
      case 'CallExpression':
        return this.#call(node, bound);
      case 'ArrayExpression': {
        const items = node.elements.map((item) => (item ? compile(item) : () => undefined));
        return (scope) => items.map((item) => item(scope));
      }
      case 'ObjectExpression': {
        const fields = node.properties.map((field): [string, Reader] => {
          if (field.type !== 'Property' || field.computed) throw this.#refuse(field);
          const { name, value } = field.key as { name?: string; value?: unknown };
          return [String(name ?? value), compile(field.value)];
        });
        return (scope) => Object.fromEntries(fields.map(([name, value]) => [name, value(scope)]));
      }
      case 'UnaryExpression': {
        if (node.operator !== '!' && node.operator !== '-') break;
        const operand = compile(node.argument);
        return node.operator === '!' ? (scope) => !operand(scope) : (scope) => OPERATORS.get('*')?.(-1, operand(scope));
      }
      case 'LogicalExpression': {
        const [left, right] = [node.left, node.right].map(compile);
        if (node.operator === '??') return (scope) => left(scope) ?? right(scope);
        return node.operator === '&&' ? (scope) => left(scope) && right(scope) : (scope) => left(scope) || right(scope);
      }
      case 'BinaryExpression': {
        const apply = OPERATORS.get(node.operator);
        if (!apply) break;
        const [left, right] = [node.left, node.right].map(compile);
        return (scope) => apply(left(scope), right(scope));
      }
      case 'AssignmentExpression':
        throw this.#refuse(node, 'compare with ==');
    }
    throw this.#refuse(node);
  }

  #name(name: string, bound: readonly string[]): Reader {
    if (bound.includes(name)) return (scope) => scope.get(name);
    if (CONSTANTS.has(name)) return () => CONSTANTS.get(name);
    const isState = NAMES_OF_STATE.includes(name);
    if (!isState) this.#fields.add(name);
    return (scope) => {
      const roots = scope.get(ROOTS) as unknown[];
      for (const root of roots) {
        const field = fieldOf(root, name);
        if (field) return field.value;
      }
      return isState ? roots[0] : undefined;
    };
  }

  #member(node: MemberExpression, bound: readonly string[]): Reader {
    const holder = this.#compile(node.object, bound);
    const { type, name } = node.property as { type: string; name: string };
    const key = node.computed ? this.#compile(node.property, bound) : () => (type === 'Identifier' ? name : `#${name}`);
    const text = this.text.slice(node.start, node.end);
    return (scope) => {
      const field = fieldOf(holder(scope), key(scope));
      if (!this.#found.get(text)) this.#found.set(text, field !== undefined);
      return field?.value;
    };
  }

  #call(node: CallExpression, bound: readonly string[]): Reader {
    const { callee, arguments: given } = node;
    const isMethod = callee.type === 'MemberExpression' && !callee.computed;
    const { name = '' } = (isMethod ? callee.property : callee) as { name?: string };
    const [method, quantifier] = [METHODS.get(name), QUANTIFIERS.find((each) => each === name)];
    if (given.length !== 1 || !(method || quantifier)) {
      throw this.#refuse(node, `it can call ${[...METHODS.keys(), ...QUANTIFIERS].join(', ')}, each with one argument`);
    }
    const holder: Reader = isMethod ? this.#compile(callee.object, bound) : (scope) => (scope.get(ROOTS) as []).at(-1);
    const [argument] = given;
    if (method) {
      const value = this.#compile(argument, bound);
      return (scope) => method(holder(scope), value(scope));
    }
    const [parameter, ...others] = argument.type === 'ArrowFunctionExpression' ? argument.params : [];
    if (parameter?.type !== 'Identifier' || others.length > 0) throw this.#refuse(node, `write ${name}(x => …)`);
    const test = this.#compile((argument as { body: Node }).body, [...bound, parameter.name]);
    return (scope) => {
      const passes = (item: unknown): unknown => test(new Map(scope).set(parameter.name, item));
      return itemsOf(holder(scope))[quantifier as 'some'](passes);
    };
  }
}
