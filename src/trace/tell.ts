import type { Transition } from '../execute/interpreter.js';
import type { Spec } from '../model/spec.js';
import { ModelError, messageOf } from '../support/errors.js';

/** The sentences that the model's `narrate` has for the test points of one step, if it has any. */
export function tell({ narrate = {} }: Spec<unknown>, events: Transition['events']): { told?: string[] } {
  const told = events.flatMap(({ name, args }) => {
    try {
      return (Object.hasOwn(narrate, name) && narrate[name]?.(...args)) || [];
    } catch (cause) {
      throw new ModelError(`narrate.${name} threw: ${messageOf(cause)}`, { cause });
    }
  });
  return told.length > 0 ? { told: told.map(String) } : {};
}
