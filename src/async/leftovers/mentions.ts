// What the text of a function does with the variables around it: whether it only writes to one, as a test does to the
// list that collects its outcomes, or also looks at it.
import type { Node } from 'estree';
import { isWritten, methodOf, parentsIn, parse, scopesOf } from '../../execute/outside/code/free-variables.js';

export interface Mention {
  /** The members taken from the variable, as far as they are written out. */
  path: string[];
  /** `passed` is for an object that is handed on, to who knows what. */
  use: 'written' | 'passed' | 'read';
  /** Whether what the path leads to is given a value. */
  assigns: boolean;
  /** Whether a collection is added to. */
  adds: boolean;
  /** Whether it writes first thing, whenever the function runs. */
  resets: boolean;
  /** Whether it is tested against a small number or for truth, as a count that only paces a measurement is not. */
  decides: boolean;
}

type Parents = Map<Node, Node>;

const ADDING = /^(add|push|set|unshift)$/;
const SMALL = 100;
const MAX_CACHED = 5000;
const cache = new Map<string, Map<string, Mention[]>>();

function rootOf(node: Node): string | undefined {
  if (node.type === 'MemberExpression') return rootOf(node.object);
  if (node.type === 'CallExpression') return rootOf(node.callee);
  if (node.type === 'ChainExpression') return rootOf(node.expression);
  if (node.type === 'AssignmentExpression') return rootOf(node.left);
  return node.type === 'Identifier' ? node.name : undefined;
}

/** Whether all that the node does is to change the variable. */
function onlyUpdates(node: Node | null | undefined, name: string): boolean {
  if (!node) return true;
  if (node.type === 'BlockStatement') return node.body.every((statement) => onlyUpdates(statement, name));
  if (node.type === 'ExpressionStatement') return onlyUpdates(node.expression, name);
  if (node.type === 'IfStatement') return onlyUpdates(node.consequent, name) && onlyUpdates(node.alternate, name);
  if (node.type === 'UpdateExpression') return rootOf(node.argument) === name;
  if (node.type === 'CallExpression') return ADDING.test(methodOf(node.callee)) && rootOf(node) === name;
  return node.type === 'AssignmentExpression' && rootOf(node) === name;
}

function isDropped(node: Node, parents: Parents): boolean {
  const parent = parents.get(node) as Node;
  if (parent.type === 'ChainExpression' || parent.type === 'SequenceExpression') return isDropped(parent, parents);
  return parent.type === 'ExpressionStatement' || (parent.type === 'UnaryExpression' && parent.operator === 'void');
}

/** As in `counts.set(key, counts.get(key) + 1)` and `if (!seen.has(key)) seen.add(key)`. */
function feedsOnlyItself(identifier: Node, name: string, parents: Parents): boolean {
  for (let node = identifier; !/Function|Program|Block/.test(node.type); node = parents.get(node) as Node) {
    if (node === identifier || !onlyUpdates(node, name)) continue;
    if (node.type === 'CallExpression' || node.type.endsWith('Statement')) return true;
    // A counter that hands out ids is harmless, unless it is compared.
    const parent = parents.get(node) as Node;
    if (node.type === 'UpdateExpression' && !/^(Binary|Logical|Conditional|Unary|If)/.test(parent.type)) return true;
  }
  return false;
}

function decides(node: Node, parents: Parents): boolean {
  const parent = parents.get(node) as Node;
  if (parent.type === 'UpdateExpression') return decides(parent, parents);
  if (parent.type !== 'BinaryExpression') return /^(Unary|Logical|Conditional|If)/.test(parent.type);
  return [parent.left, parent.right].some((side) => side.type === 'Literal' && Number(side.value) < SMALL);
}

function mentionAt(identifier: Node, name: string, parents: Parents): Mention {
  const path: string[] = [];
  let isStatic = true;
  let node = identifier;
  for (let parent = parents.get(node) as Node; ; node = parent, parent = parents.get(node) as Node) {
    if (parent.type === 'MemberExpression' && parent.object === node) {
      const { property, computed } = parent;
      const key = property.type === 'Literal' ? String(property.value) : !computed && methodOf(parent);
      isStatic &&= key !== false;
      if (isStatic) path.push(key as string);
    } else if (parent.type === 'CallExpression' && parent.callee === node) isStatic = false;
    else break;
  }
  const parent = parents.get(node) as Node;
  const isOverwritten = isWritten(node, parents) && (!('operator' in parent) || /^(=|delete)$/.test(parent.operator));
  const isHandedOn = isStatic && /^(Call|New|Property|Array|Variable|Assignment|Return|Arrow)/.test(parent.type);
  const isSink = isOverwritten || isDropped(node, parents) || feedsOnlyItself(identifier, name, parents);
  const assigns = isStatic && isWritten(node, parents);
  const adds = node.type === 'CallExpression' && ADDING.test(methodOf(node.callee));
  const statement = adds ? parent : (parents.get(parent) as Node);
  const owner = parents.get(parents.get(statement) as Node) as Node;
  const resets = (adds || isOverwritten) && statement.type === 'ExpressionStatement' && owner.type.includes('Function');
  const use = isSink ? 'written' : isHandedOn && !isWritten(node, parents) ? 'passed' : 'read';
  return { path, use, assigns, adds, resets, decides: decides(node, parents) };
}

/** By variable. */
export function mentionsIn(source: string): Map<string, Mention[]> {
  const known = cache.get(source);
  if (known) return known;
  const mentions = new Map<string, Mention[]>();
  const parsed = parse(source);
  if (parsed) {
    const parents = parentsIn(parsed.tree);
    const [, wrapper, outermost] = scopesOf(parsed.tree);
    // A class reaches its static fields by its own name.
    const ofItself = outermost.type === 'class' ? outermost.variables.flatMap(({ references }) => references) : [];
    for (const { identifier } of [...wrapper.through, ...ofItself]) {
      const earlier = mentions.get(identifier.name) ?? [];
      const mention = mentionAt(identifier as Node, identifier.name, parents);
      mention.resets &&= earlier.every(({ use }) => use === 'written');
      mentions.set(identifier.name, [...earlier, mention]);
    }
  }
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(source, mentions);
  return mentions;
}
