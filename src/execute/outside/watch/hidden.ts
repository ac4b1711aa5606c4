// Variables and native #private fields, which only the inspector can read and nothing can put back.
import { hasHeardPool } from '../ambient.js';
import { internalsOf, type Scope, scopeWith } from '../inspector.js';
import { suffixOf } from '../members.js';
import { locationOf } from '../scripts.js';
import { INSPECTOR_COST, Reading, type Watcher } from './watcher.js';

/** The suffixes are the names of the variables. */
export function watchVariables(fn: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => {
    const scopes = internalsOf(fn).Scopes as ArrayLike<Scope>;
    return names.map((name) => scopeWith(scopes, name).object[name]);
  };
  return new Reading(INSPECTOR_COST, read, undefined, names);
}

/** A library's place in its pool of random bytes, which may move if a listener has answered for the bytes. */
export function watchPlaceInPool(fn: object, name: string): Watcher {
  const watcher = watchVariables(fn, [name]);
  return {
    cost: watcher.cost,
    isSame: () => watcher.isSame() || hasHeardPool(locationOf(fn)),
    undo: () => watcher.undo(),
  };
}

export function watchPrivateFields(object: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => Object.values(internalsOf(object).privateFields);
  return new Reading(INSPECTOR_COST, read, undefined, names.map(suffixOf));
}
