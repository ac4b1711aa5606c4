import type { Runner } from '../../execute/runner.js';
import type { Code } from '../../execute/view.js';

/** What plain runs call for an action or a property: a copy that has seen no draft, where one means the same. */
export function plainCodeOf({ program, outside, routines }: Runner, routine: number, giveUp: () => never): Code {
  // The original may want the action as its `this`.
  const copy = <Fn extends (...args: never[]) => unknown>(original: Fn, self?: object): Fn => {
    const made = outside.copies.of(original);
    return made === original && self ? (original.bind(self) as Fn) : made;
  };
  const action = program.actions[routine];
  if (action) return { when: action.when && copy(action.when, action), run: copy(action.run, action) };
  const property = program.properties[routine - routines.actionCount];
  return { when: copy((property.predicate as typeof property | undefined) ?? property) as Code['when'], run: giveUp };
}
