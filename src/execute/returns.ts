import type { AnyNode, Function as FunctionNode } from 'acorn';
import type { Program } from '../model/program.js';
import { parse } from './outside/code/free-variables.js';
import { slipIn } from './slips.js';

/** The outermost function in a tree that starts at `start` or later. */
function functionIn(tree: object, start: number): FunctionNode | undefined {
  const parts = [tree as AnyNode];
  for (const part of parts) {
    if (part.type?.includes('Function') && part.start >= start) return part as FunctionNode;
    parts.push(...Object.values(part).filter((child) => typeof child === 'object' && child !== null));
  }
  return undefined;
}

function returnsValue(part: unknown): boolean {
  if (typeof part !== 'object' || part === null) return false;
  const node = part as AnyNode;
  if (node.type === 'ReturnStatement') return Boolean(node.argument);
  return !node.type?.includes('Function') && Object.values(node).some(returnsValue);
}

function lacksReturn(text: string): boolean {
  // Most predicates are expressions, and need no parser. The text of a built-in or bound function does not parse.
  const wrapped = text.endsWith('}') ? parse(text) : undefined;
  const parsed = wrapped && functionIn(wrapped.tree, wrapped.start);
  // Those that are async, generators or sure to throw get errors of their own when they run.
  if (parsed?.body?.type !== 'BlockStatement' || parsed.async || parsed.generator) return false;
  return parsed.body.body.at(-1)?.type !== 'ThrowStatement' && !returnsValue(parsed.body);
}

/** Refuses each predicate that can only give `undefined`. One that gives it from a `return` is merely false. */
export function requireReturns({ actions, properties, stepProperties }: Program): void {
  const predicates = [
    ...actions.map(({ name, when }) => ({ who: `the guard of action "${name}"`, code: when, action: name })),
    ...[...properties, ...stepProperties].map(({ name, predicate }) => ({
      who: `property "${name}"`,
      code: predicate,
      action: undefined,
    })),
  ];
  const seen = new Set<string>();
  for (const { who, code, action } of predicates) {
    const text = code && Function.prototype.toString.call(code);
    if (!text || seen.has(text)) continue;
    seen.add(text);
    if (!lacksReturn(text)) continue;
    const advice = action === undefined ? 'Return the condition, or true after its assertions' : 'Return the condition';
    throw slipIn(code, `${who} has no return, so it is never true. ${advice}`, action);
  }
}
