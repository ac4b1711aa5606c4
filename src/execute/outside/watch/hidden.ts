// Variables and native #private fields, which only the inspector can read and nothing can put back.
import { internalsOf, type Scope, scopeWith } from '../inspector.js';
import { suffixOf } from '../members.js';
import { INSPECTOR_COST, Reading, type Watcher } from './watcher.js';

/** The suffixes are the names of the variables. */
export function watchVariables(fn: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => {
    const scopes = internalsOf(fn).Scopes as ArrayLike<Scope>;
    return names.map((name) => scopeWith(scopes, name).object[name]);
  };
  return new Reading(INSPECTOR_COST, read, undefined, names);
}

export function watchPrivateFields(object: object, names: readonly string[]): Watcher {
  const read = (): unknown[] => Object.values(internalsOf(object).privateFields);
  return new Reading(INSPECTOR_COST, read, undefined, names.map(suffixOf));
}
