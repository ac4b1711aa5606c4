import { always, check } from 'everypath';
import { fromXState } from 'everypath/xstate';
import { standingFor } from '../../dist/src/model/stand-ins.js';

/** Lets a function take notes outside the state, which a model's own code may not. */
export const unwatched = (fn) => standingFor({}, fn);

export const checkMachine = (machine, options = {}, flags = {}) =>
  check(fromXState(machine, options), { all: true, ...flags });

/** Every distinct thing that `look` makes of a reachable snapshot, sorted. The search must pass. */
export async function seen(machine, options, look) {
  const found = new Set();
  const result = await checkMachine(machine, {
    ...options,
    invariants: [
      always(
        'seen',
        unwatched((s) => found.add(look(s)).size > 0),
      ),
    ],
  });
  if (result.verdict !== 'pass') throw new Error(result.error?.message ?? result.verdict);
  return [...found].sort();
}

export const errorOf = async (machine, options = {}) => (await checkMachine(machine, options)).error?.message;

export const actionsOf = ({ trace }) => trace.map(({ action }) => action);
