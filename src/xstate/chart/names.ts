// A state or tag that no machine has would never match, and so would pass for ever.
import type { AnyStateNode, StateValue } from 'xstate';
import { didYouMean } from '../../support/spelling.js';
import { isObject } from '../../support/validate.js';
import { showValue } from '../../values/field-names.js';
import { Refusal } from '../errors.js';
import type { Chart } from './chart.js';

/** A dot divides a string into keys, unless it is escaped. */
function pathsIn(value: StateValue): string[][] {
  if (typeof value === 'string') return [value.split(/(?<!\\)\./).map((key) => key.replace(/\\(.)/g, '$1'))];
  if (!isObject(value)) throw new Refusal(`gave matches ${showValue(value)}, which is no state`);
  const entries = Object.entries(value as Record<string, StateValue>);
  return entries.length === 0 ? [[]] : entries.flatMap(([key, inner]) => pathsIn(inner).map((path) => [key, ...path]));
}

const canMatch = (node: AnyStateNode): boolean => node.type !== 'history';

function has(node: AnyStateNode, [key, ...rest]: string[]): boolean {
  return key === undefined ? canMatch(node) : Object.hasOwn(node.states, key) && has(node.states[key], rest);
}

/** The names that a property may ask some machines about. */
export class Names {
  readonly #known = new Set<StateValue>();

  constructor(readonly charts: readonly Chart[]) {}

  requireState(sought: StateValue): void {
    if (this.#known.has(sought)) return;
    const missing = pathsIn(sought).find((path) => !this.charts.some(({ machine }) => has(machine.root, path)));
    if (typeof sought === 'string' && !missing) this.#known.add(sought);
    if (!missing) return;
    const paths = this.charts.flatMap(({ nodes }) => nodes.slice(1).filter(canMatch)).map(({ path }) => path);
    const name = missing.join('.');
    // A state that is named without its parents is nearer than any spelling.
    const nested = paths.filter((path) => path.at(-1) === missing.at(-1));
    const candidates = (nested.length > 0 ? nested : paths).map((path) => path.join('.'));
    throw new Refusal(`asked for the state "${name}", which the machine does not have${didYouMean(name, candidates)}`);
  }

  requireTag(tag: string): void {
    if (this.charts.some(({ tags }) => tags.has(tag))) return;
    const tags = this.charts.flatMap((chart) => [...chart.tags]);
    throw new Refusal(`asked for the tag "${tag}", which the machine does not have${didYouMean(String(tag), tags)}`);
  }
}
