import { types } from 'node:util';
import { ownValue } from './members.js';

/**
 * What the user gave to XState for a machine, or for one of its own actions or guards. The rest of those is XState's
 * code and memos. Nothing for any other thing.
 */
export function givenToXState(thing: object): [key: string, value: unknown][] | undefined {
  const has = (key: string): boolean => ownValue(thing, key) !== undefined;
  const pick = (keys: string[]): [string, unknown][] => keys.map((key) => [key, ownValue(thing, key)]);
  if (typeof thing !== 'function') {
    return has('implementations') && 'getInitialSnapshot' in thing ? pick(['config', 'implementations']) : undefined;
  }
  const type = ownValue(thing, 'type');
  const isAction = has('resolve') && typeof type === 'string' && type.startsWith('xstate.');
  if (!isAction && !(has('check') && (has('guards') || has('stateValue')))) return undefined;
  return pick(Object.keys(thing).filter((key) => !['resolve', 'retryResolve', 'execute', 'check'].includes(key)));
}

const IN_MACHINE = /\.(invoke(\[\d+\])?\.src|implementations\.actors(\.[\w$]+|\[.*\]))$/;

/** Whether a machine names this as the logic of a promise, a callback or the like, which a search never runs. */
export const isUnrunLogic = (thing: object, path: string): boolean =>
  !types.isProxy(thing) &&
  Object.hasOwn(thing, 'getInitialSnapshot') &&
  !Object.hasOwn(thing, 'implementations') &&
  IN_MACHINE.test(path);
