// What the text of a function does with the variables around it: whether it only writes to one, as a test does to the
// list that collects its outcomes, or also looks at it.
import type { Node } from 'estree';
import { isWritten, methodOf, parentsIn, parse, scopesOf } from '../../execute/outside/code/free-variables.js';

export interface Mention {
  /** The members taken from the variable, as far as they are written out. */
  path: string[];
  /** `passed` is for an object that is handed on, to who knows what. */
  use: 'written' | 'passed' | 'read';
  /** Whether the variable itself is given a value. */
  assigns: boolean;
  /** Whether that happens first thing, whenever the function runs. */
  resets: boolean;
}

type Parents = Map<Node, Node>;

const ADDING = /^(add|push|set|unshift)$/;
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
  const assigns = node === identifier && isWritten(node, parents);
  const block = parents.get(parents.get(parent) as Node) as Node;
  const resets = assigns && isOverwritten && (parents.get(block) as Node).type.includes('Function');
  return {
    path,
    use: isSink ? 'written' : isHandedOn && !isWritten(node, parents) ? 'passed' : 'read',
    assigns,
    resets,
  };
}

/** By variable. */
export function mentionsIn(source: string): Map<string, Mention[]> {
  const known = cache.get(source);
  if (known) return known;
  const mentions = new Map<string, Mention[]>();
  const parsed = parse(source);
  if (parsed) {
    const parents = parentsIn(parsed.tree);
    for (const { identifier } of scopesOf(parsed.tree)[1].through) {
      const earlier = mentions.get(identifier.name) ?? [];
      const mention = mentionAt(identifier as Node, identifier.name, parents);
      mentions.set(identifier.name, [...earlier, { ...mention, resets: mention.resets && earlier.length === 0 }]);
    }
  }
  if (cache.size >= MAX_CACHED) cache.clear();
  cache.set(source, mentions);
  return mentions;
}
