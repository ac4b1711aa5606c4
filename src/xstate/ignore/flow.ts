// Where a value that a function gets at some place in its text can go. A number carries no mark, so the text must tell.
import { createRequire } from 'node:module';
import type * as Ast from 'acorn';

type Node = Ast.AnyNode;

/** The fields of the context that a value can reach. Undefined if it can go anywhere else, or decide anything. */
export type Fields = string[] | undefined;

/** Calls that take a value out of the context's reach. */
const LEAVES = /\b(spawn|spawnChild|send|sendTo|sendParent|raise|emit|enqueue)$/;
const MAY_LEAVE = /\b(spawn|send|self|system)\b/;

const isFunction = (node: Node): node is Ast.FunctionExpression => /Function/.test(node.type);

function keyOf(node: Ast.Property | Ast.AssignmentProperty | Ast.MemberExpression): string | undefined {
  const key = node.type === 'Property' ? node.key : node.property;
  if (key.type === 'Literal') return String(key.value);
  return key.type === 'Identifier' && !node.computed ? key.name : undefined;
}

const isContext = (node: Node): boolean =>
  node.type === 'Identifier' ? node.name === 'context' : node.type === 'MemberExpression' && keyOf(node) === 'context';

/** `log`, for `context.log.push(…)` or `context.log[0]`. */
function fieldBehind(node: Node): Fields {
  if (node.type === 'ChainExpression') return fieldBehind(node.expression);
  if (node.type === 'CallExpression') return fieldBehind(node.callee);
  if (node.type !== 'MemberExpression') return undefined;
  if (node.object.type === 'Identifier' && node.object.name === 'console') return [];
  if (!isContext(node.object)) return fieldBehind(node.object);
  const key = keyOf(node);
  return key === undefined ? undefined : [key];
}

/** V8 places the first thing that a `return` or an object does at its start, and a spread at its dots. */
function firstValueIn(node: Node): Node {
  if (node.type === 'ReturnStatement' && node.argument) return firstValueIn(node.argument);
  const first = node.type === 'ObjectExpression' ? node.properties[0] : node;
  return first?.type === 'SpreadElement' ? first.argument : node;
}

class Flow {
  readonly #parents = new Map<Node, Node>();
  readonly #root: Ast.FunctionExpression | undefined;
  readonly #text: string;
  readonly #start: number;

  constructor(
    source: string,
    /** The field that gets the function's result, if that is not an object of fields. */
    readonly field: string | undefined,
  ) {
    const { parseExpressionAt }: typeof Ast = createRequire(import.meta.url)('acorn');
    const parse = (text: string): Node | undefined => {
      try {
        return parseExpressionAt(text, 0, { ecmaVersion: 'latest', allowImportExportEverywhere: true });
      } catch {
        return undefined;
      }
    };
    const whole = parse(source);
    const isMethod = !whole || !isFunction(whole);
    [this.#text, this.#start] = isMethod ? [`{${source}}`, 1] : [source, 0];
    const root = isMethod ? ((parse(this.#text) as Ast.ObjectExpression)?.properties[0] as Ast.Property)?.value : whole;
    this.#root = root && isFunction(root) ? root : undefined;
    if (this.#root) this.#link(this.#root);
  }

  #link(node: Node): void {
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type !== 'string') continue;
      this.#parents.set(child, node);
      this.#link(child);
    }
  }

  #ancestorsOf(node: Node): Node[] {
    const parent = this.#parents.get(node);
    return parent ? [parent, ...this.#ancestorsOf(parent)] : [];
  }

  /** `read` is the field of the context that was read there, if the value came from one. */
  from(offset: number, read: string | undefined): Fields {
    if (!this.#root) return undefined;
    const at = offset + this.#start;
    if (at < this.#root.body.start) return read === undefined ? undefined : this.#through(this.#root.params, read, []);
    const node = [...this.#parents.keys()].findLast(({ start, end }) => start <= at && at < end);
    return node && this.#onward(firstValueIn(node), read, []);
  }

  #onward(start: Node, read: string | undefined, seen: string[]): Fields {
    let node = start;
    for (const parent of this.#ancestorsOf(start)) {
      if (node.type === 'AssignmentExpression') return fieldBehind(node.left);
      if (node.type === 'UpdateExpression') return fieldBehind(node.argument);
      if (node.type === 'VariableDeclarator') return this.#through([node.id], read, seen);
      if (node.type === 'CallExpression' && LEAVES.test(this.#textOf(node.callee))) return undefined;
      if (parent.type === 'ExpressionStatement') return fieldBehind(node);
      if (this.#isReturned(node)) return this.field === undefined ? fieldBehind(node) : [this.field];
      if (parent.type === 'Property' && parent.value === node && this.#isUpdate(this.#parents.get(parent) as Node)) {
        const key = keyOf(parent);
        return key === undefined ? undefined : [key];
      }
      if (parent.type === 'SpreadElement' && this.#isUpdate(this.#parents.get(parent) as Node)) {
        return read !== undefined && isContext(node) ? [read] : undefined;
      }
      node = parent;
    }
    return undefined;
  }

  /** Follows each use of the variables that these patterns bind, or that they bind to the field `read`. */
  #through(patterns: readonly Node[], read: string | undefined, seen: string[]): Fields {
    const nodes = [...this.#parents.keys()];
    const isIn = (node: Node, holders: readonly Node[]): boolean =>
      holders.some(({ start, end }) => start <= node.start && node.end <= end);
    const picked = nodes.filter((it) => it.type === 'Property' && isIn(it, patterns) && keyOf(it) === read);
    const variables = nodes.filter((node): node is Ast.Identifier => this.#isVariable(node));
    const bound = variables.filter((it) => isIn(it, read !== undefined && picked.length > 0 ? picked : patterns));
    const names = bound.map(({ name }) => name).filter((name) => !seen.includes(name));
    const uses = variables.filter((it) => names.includes(it.name) && !isIn(it, patterns));
    const reached = uses.map((use) => this.#onward(use, undefined, [...seen, ...names]));
    return reached.includes(undefined) ? undefined : [...new Set((reached as string[][]).flat())];
  }

  #isVariable(node: Node): boolean {
    const parent = this.#parents.get(node);
    if (parent?.type === 'MemberExpression' && parent.property === node && !parent.computed) return false;
    if (parent?.type === 'Property' && parent.value !== node && !parent.computed) return false;
    return node.type === 'Identifier';
  }

  #isReturned(node: Node): boolean {
    const isOwn = this.#ancestorsOf(node).find(isFunction) === this.#root;
    const isBody = node === this.#root?.body && node.type !== 'BlockStatement';
    return isBody || (isOwn && this.#parents.get(node)?.type === 'ReturnStatement');
  }

  /** Whether this is an object of new values for the context. */
  #isUpdate(node: Node): boolean {
    const parent = this.#parents.get(node);
    if (node.type === 'ObjectPattern') return false;
    if (parent?.type === 'CallExpression') return /\benqueue\.assign$/.test(this.#textOf(parent.callee));
    if (parent?.type === 'ConditionalExpression' && parent.test !== node) return this.#isUpdate(parent);
    if (parent?.type === 'LogicalExpression' && parent.right === node) return this.#isUpdate(parent);
    if (parent?.type === 'SpreadElement') return this.#isUpdate(this.#parents.get(parent) as Node);
    if (parent?.type === 'SequenceExpression' && parent.expressions.at(-1) === node) return this.#isUpdate(parent);
    return this.field === undefined && this.#isReturned(node);
  }

  #textOf({ start, end }: Node): string {
    return this.#text.slice(start, end);
  }
}

const answers = new Map<string, Fields>();

/** The fields that a function can pass a value on to, which it gets at this offset of its source. */
export function fieldsReached(source: string, offset: number, field?: string, read?: string): Fields {
  const key = JSON.stringify([source, offset, field, read]);
  if (!answers.has(key)) {
    const reached = new Flow(source, field).from(offset, read);
    // A function that only works out one field can decide nothing else.
    const isConfined =
      field !== undefined && !MAY_LEAVE.test(source) && !/\bcontext\.[\w$.]+\s*[-+]?=[^=]/.test(source);
    answers.set(key, reached ?? (isConfined ? [field] : undefined));
  }
  return answers.get(key);
}
