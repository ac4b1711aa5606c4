// A proxy sees that code got the length of an array, and not what it wanted it for. The text at the call site shows that:
// `queue.push(item);` drops it, and `queue.length > 0` asks only whether there is a first item.
import { callSitesOf } from '../outside/callers.js';
import { sourceOf } from '../outside/inspector.js';
import { isEngineFile } from '../outside/scripts.js';
import { type LengthUse, type Operation, ValueUses } from './value-uses.js';

/**
 * The indices for which the code that called `callee` can tell whether the array has an item, or nothing if it may use the
 * length in any way.
 */
export type LengthUses = (
  operation: 'length' | 'push',
  callee: (...args: never[]) => unknown,
) => readonly number[] | undefined;

interface Script {
  uses: ValueUses;
  bySite: Map<string, LengthUse | undefined>;
}

const MOST_FRAMES = 4;
const MOST_SCRIPTS = 64;

/** By the hash of their text. */
const scripts = new Map<string, Script>();

function useAt(site: NodeJS.CallSite, operation: Operation): LengthUse | undefined {
  const hash = site.getScriptHash();
  // Built-ins have no script.
  if (!hash) return undefined;
  let script = scripts.get(hash);
  if (!script) {
    if (scripts.size === MOST_SCRIPTS) scripts.clear();
    const source = isEngineFile(site.getFileName()) ? '' : sourceOf(hash);
    script = { uses: new ValueUses(source), bySite: new Map() };
    scripts.set(hash, script);
  }
  const position = site.getPosition();
  const name = `${position} ${operation}`;
  if (!script.bySite.has(name)) script.bySite.set(name, script.uses.at(position, operation));
  return script.bySite.get(name);
}

/**
 * The runner tests what a guard returns, and drops what a `run` does. So does the built-in `forEach` with a callback's result,
 * but not with the length that it gets from a getter or a trap.
 */
const atMostTests = (site: NodeJS.CallSite, operation: Operation): boolean =>
  site.getFunctionName() === '#act'
    ? isEngineFile(site.getFileName())
    : operation === 'push' && site.getFunctionName() === 'forEach' && !site.getScriptHash();

export const lengthUses: LengthUses = (operation, callee) => {
  const [first] = callSitesOf(callee, 1);
  let use = first && useAt(first, operation);
  if (!use?.isReturned) return use?.indices;
  const indices = [...use.indices];
  for (const site of callSitesOf(callee, MOST_FRAMES).slice(1)) {
    if (atMostTests(site, operation)) return [...indices, 0];
    // A length may be returned by a getter or a trap, whose caller's position can be mistaken for a call's.
    use = operation === 'push' ? useAt(site, 'call') : undefined;
    if (!use) return undefined;
    indices.push(...use.indices);
    if (!use.isReturned) return indices;
  }
  return undefined;
};
