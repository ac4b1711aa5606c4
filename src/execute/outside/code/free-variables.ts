import { createRequire } from 'node:module';
import type { Node, Program } from 'estree';

/** One mention of a variable, with the members taken from it: `a.b.c = 1` has the path `b`, `c` and is a write. */
export interface Use {
  path: string[];
  writes: boolean;
  /** Whether it can neither change nor hand on the object in the variable, as `a[i]` and `a.has(x)` cannot. */
  onlyReads?: boolean;
  /** Whether it counts the variable up or down. */
  counts?: boolean;
  /** Whether the variable's value goes anywhere, other than into a comparison. */
  flows?: boolean;
}

/** What the text of a function or class takes from around it. */
export interface Analysis {
  source: string;
  free: Map<string, Use[]>;
  isArrow: boolean;
  isClass: boolean;
  /** Whether it uses a `this` that comes from its caller or, in an arrow function, from around it. */
  usesThis: boolean;
  /** Whether it mentions its own name. */
  usesItself: boolean;
  /** Whether it assigns a `#private` field outside a constructor. */
  assignsPrivate: boolean;
}

export const isAssigned = (uses: readonly Use[]): boolean =>
  uses.some(({ path, writes }) => writes && path.length === 0);

const load = createRequire(import.meta.url);
const MAX_CACHED = 20_000;
const cache = new Map<string, Analysis>();

/** The text of a function is an expression or a method. */
const WRAPPINGS = [
  ['(function(){(', '\n)})'],
  ['(function(){({', '\n})})'],
  ['(function(){(class{', '\n})})'],
];

export function parse(source: string): { tree: Program; start: number } | undefined {
  const acorn: typeof import('acorn') = load('acorn');
  for (const [before, after] of WRAPPINGS) {
    try {
      const tree = acorn.parse(before + source + after, {
        ecmaVersion: 'latest',
        ranges: true,
        allowImportExportEverywhere: true,
        allowSuperOutsideMethod: true,
        checkPrivateFields: false,
      });
      return { tree: tree as Program, start: before.length };
    } catch {}
  }
  return undefined;
}

export function parentsIn(tree: Node): Map<Node, Node> {
  const parents = new Map<Node, Node>([[tree, tree]]);
  for (const node of parents.keys()) {
    for (const part of Object.values(node)) {
      if (part?.type) parents.set(part, node);
      else if (Array.isArray(part)) for (const child of part) if (child?.type) parents.set(child, node);
    }
  }
  return parents;
}

export function isWritten(node: Node, parents: Map<Node, Node>): boolean {
  const parent = parents.get(node) as Node;
  if ('left' in parent && /^(Assignment|For)/.test(parent.type)) return parent.left === node;
  if (parent.type === 'UnaryExpression') return parent.operator === 'delete';
  if (parent.type === 'Property') return parent.value === node && parents.get(parent)?.type === 'ObjectPattern';
  return parent.type === 'UpdateExpression' || parent.type === 'ArrayPattern' || parent.type === 'RestElement';
}

function useAt(identifier: Node, parents: Map<Node, Node>): Use {
  const path: string[] = [];
  for (let node = identifier; ; node = parents.get(node) as Node) {
    const parent = parents.get(node) as Node;
    if (parent.type !== 'MemberExpression' || parent.object !== node) return { path, writes: isWritten(node, parents) };
    const { property, computed } = parent;
    if (property.type === 'Literal') path.push(String(property.value));
    else if (property.type === 'Identifier' && !computed) path.push(property.name);
    else return { path, writes: false };
  }
}

const READING_METHODS = /^(has|get|at|includes|indexOf|slice|join|keys|values|entries)$/;
export const methodOf = (callee: Node): string =>
  callee.type === 'MemberExpression' && !callee.computed && 'name' in callee.property ? callee.property.name : '';

function onlyReads(identifier: Node, parents: Map<Node, Node>): boolean {
  const parent = parents.get(identifier) as Node;
  if (parent.type === 'CallExpression') return methodOf(parent.callee) === 'choose';
  if (parent.type !== 'MemberExpression') return parent.type === 'SpreadElement' || parent.type === 'ForOfStatement';
  const outer = parents.get(parent) as Node;
  const isCalled = outer.type === 'CallExpression' && outer.callee === parent;
  return isCalled ? READING_METHODS.test(methodOf(parent)) : !isWritten(parent, parents);
}

function countingAt(identifier: Node, parents: Map<Node, Node>): Pick<Use, 'counts' | 'flows'> {
  const parent = parents.get(identifier) as Node;
  const writes = isWritten(identifier, parents);
  const result = writes ? parent : identifier;
  const outer = parents.get(result) as Node;
  const isDropped =
    outer.type === 'ExpressionStatement' ||
    (outer.type === 'SequenceExpression' && outer.expressions.at(-1) !== result) ||
    (outer.type === 'BinaryExpression' && /^([<>]=?|[!=]==?)$/.test(outer.operator));
  return { counts: writes && 'operator' in parent && /^[+-]/.test(parent.operator), flows: !isDropped };
}

/** The nearest node around this one that has a `this` of its own. */
function ownerOfThis(node: Node, parents: Map<Node, Node>): Node {
  let owner = node;
  while (!/^(Function|PropertyDefinition|StaticBlock|Program)/.test(owner.type)) owner = parents.get(owner) as Node;
  return owner;
}

function isInConstructor(node: Node, parents: Map<Node, Node>): boolean {
  let owner = node;
  while (!/Function|Program/.test(owner.type)) owner = parents.get(owner) as Node;
  const member = parents.get(owner);
  return member?.type === 'MethodDefinition' && member.kind === 'constructor';
}

export function scopesOf(tree: Program) {
  const { analyze }: typeof import('eslint-scope') = load('eslint-scope');
  return analyze(tree, { ecmaVersion: 2022, ignoreEval: true, fallback: 'iteration' }).scopes;
}

function analyse(source: string): Analysis {
  const free = new Map<string, Use[]>();
  const flags = { isArrow: false, isClass: false, usesThis: false, usesItself: false, assignsPrivate: false };
  const parsed = parse(source);
  if (!parsed) {
    // Syntax that is newer than the parser: any word may be a variable, and may be assigned.
    for (const word of source.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu) ?? []) {
      free.set(word, [{ path: [], writes: true }]);
    }
    return { source, free, ...flags, usesThis: true, assignsPrivate: true };
  }
  const parents = parentsIn(parsed.tree);
  // The global scope, the wrapper, then the function's own or that of its name.
  const [, wrapper, outermost] = scopesOf(parsed.tree);
  for (const { identifier } of wrapper.through) {
    if (identifier.name === 'undefined') continue;
    const uses = free.get(identifier.name) ?? [];
    const node = identifier as Node;
    uses.push({ ...useAt(node, parents), onlyReads: onlyReads(node, parents), ...countingAt(node, parents) });
    free.set(identifier.name, uses);
  }
  const own = outermost.block as Node;
  flags.isArrow = own.type === 'ArrowFunctionExpression';
  flags.isClass = own.type === 'ClassExpression' && own.range?.[0] === parsed.start;
  flags.usesItself = outermost.functionExpressionScope && outermost.variables[0].references.length > 0;
  for (const node of parents.keys()) {
    if (node.type === 'ThisExpression' || node.type === 'Super') {
      const owner = ownerOfThis(node, parents);
      flags.usesThis ||= owner === own || owner === wrapper.block;
    } else if (node.type === 'MemberExpression' && node.property.type === 'PrivateIdentifier') {
      flags.assignsPrivate ||= isWritten(node, parents) && !isInConstructor(node, parents);
    }
  }
  return { source, free, ...flags };
}

const textOf = Function.prototype.toString;
export const sourceOf = (fn: object): string => textOf.call(fn);

/** Undefined for a built-in or a bound function, which has no text. */
export function analysisOf(fn: object): Analysis | undefined {
  const source = sourceOf(fn);
  let analysis = cache.get(source);
  if (analysis) return analysis;
  if (/\{\s*\[native code\]\s*\}$/.test(source)) return undefined;
  if (cache.size >= MAX_CACHED) cache.clear();
  analysis = analyse(source);
  cache.set(source, analysis);
  return analysis;
}
