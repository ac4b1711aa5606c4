import type { StateSpace } from '../../../../cache/state-space.js';
import { unrecorded } from '../../../../execute/drafts/context.js';
import { View } from '../../../../execute/view.js';
import { ModelError } from '../../../../support/errors.js';
import { OrderChanged } from '../../../../values/terms/orders.js';
import type { Term } from '../../../../values/terms/term.js';

const STOP = new Error('this run was only a trial; do not catch this');

/**
 * Whether an action waits for the item at an index of a queue: in this state, but with the queue cut off there, its guard
 * is false as soon as it finds an item missing. Such an action can be enabled by a push, and never changed by one.
 *
 * The state may be unreachable, so the run is stopped at any read that shows the answer to be no.
 */
export function waitsFor(
  { interpreter, layout, transitionCache }: StateSpace,
  action: number,
  { slot: queue, index }: { slot: number; index: number },
  states: Int32Array,
  base: number,
): boolean {
  const { runner, recorder } = transitionCache;
  if (!runner.program.actions[action]?.when) return false;
  const state = unrecorded(layout, states, base);
  const shortened = layout.store.sequence('array', state.peek(queue).items.slice(0, index));
  let hasMissed = false;
  let wentOn = false;
  const peek = (slot: number): Term => (slot === queue ? shortened : state.peek(slot));
  const read = (slot: number, isWhole = true): Term => {
    wentOn ||= hasMissed || runner.passedGuard || (isWhole && slot === queue);
    if (wentOn) throw STOP;
    return peek(slot);
  };
  const view = new View(interpreter, layout.root, {
    peek,
    read,
    readAll: (shape) => layout.join(shape, read),
    probe(slot, probe) {
      read(slot, typeof probe !== 'number');
      hasMissed = slot === queue && (probe as number) >= shortened.items.length;
      return true;
    },
    lengthUses: recorder.lengthUses,
  });
  try {
    view.run(runner, action, []);
  } catch (error) {
    if (error instanceof ModelError || error instanceof OrderChanged) return false;
    throw error;
  }
  return hasMissed && !wentOn && !runner.passedGuard;
}
