// A step on a term costs as much as the containers that it changes, so a state that grows with the log would take
// quadratic time. While the log leaves one way to go on, its steps therefore run in place, on ordinary objects.
import { Context, NO_SLOTS } from '../../execute/drafts/context.js';
import type { Scene } from '../../execute/view.js';
import { ModelError } from '../../support/errors.js';
import { thaw } from '../../values/copy.js';
import type { Term } from '../../values/terms/term.js';
import { difference } from './match.js';
import type { Entry } from './read.js';
import type { Stepper } from './stepper.js';

const LEAST_BETWEEN_SNAPSHOTS = 64;

export class SinglePath {
  /** How many lines it has followed. */
  length = 0;
  /** A step in place cannot be undone, so the way back is to take the steps since this state again. */
  #snapshot: Term;
  #since: { action: number; choices: Entry['choices'] }[] = [];
  #model: unknown;
  #isSpoilt = false;

  constructor(
    readonly stepper: Stepper,
    readonly hidden: readonly number[],
    state: Term,
  ) {
    this.#snapshot = state;
    [this.#model] = thaw(stepper.interpreter.store, state);
  }

  /**
   * Takes a step that explains the entry, if there is no other way to go on or `mayDrop` lets it ignore the others.
   * After it has given false, only `end` may be called.
   */
  follow({ choices, state }: Entry, actions: readonly number[], mayDrop: () => boolean): boolean {
    const { stepper } = this;
    try {
      const enabled = actions.filter((action) => this.#isEnabled(action));
      if (enabled.length !== 1 || (this.hidden.some((action) => this.#isEnabled(action)) && !mayDrop())) return false;
      this.#isSpoilt = true;
      if (!this.#run(enabled[0], choices) || (stepper.interpreter.runner.nextPicks(0) && !mayDrop())) return false;
      if (state !== undefined && difference(state, stepper.present(this.#model), false)) return false;
      this.#since.push({ action: enabled[0], choices });
    } catch {
      // The same step on a term throws again, with its explanation.
      return false;
    }
    this.#isSpoilt = false;
    this.length++;
    // The larger the state, the rarer its snapshots, so that their cost for each line stays the same.
    if (this.#since.length > Math.max(LEAST_BETWEEN_SNAPSHOTS, stepper.sizeOf(this.#snapshot))) this.#takeSnapshot();
    return true;
  }

  /** The state after the last line that it followed. */
  end(): Term {
    if (this.#since.length === 0) return this.#snapshot;
    if (this.#isSpoilt) {
      [this.#model] = thaw(this.stepper.interpreter.store, this.#snapshot);
      for (const { action, choices } of this.#since) this.#run(action, choices);
    }
    this.#takeSnapshot();
    return this.#snapshot;
  }

  #takeSnapshot(): void {
    try {
      [this.#snapshot] = this.stepper.keepOnly([this.stepper.interpreter.stateOf([this.#model])]);
    } catch (error) {
      if (error instanceof ModelError) error.message = error.message.replace('the initial state', 'by now the state');
      throw error;
    }
    this.#since = [];
  }

  #isEnabled(index: number): boolean {
    const action = this.stepper.program.actions[index];
    return action.when === undefined || Boolean(action.when(this.#model));
  }

  #run(action: number, choices: Entry['choices']): boolean {
    const context = new Context(this.stepper.interpreter, NO_SLOTS);
    // No draft sees the writes, and an action that seems to make none is suspected of returning a new state.
    context.wrote = true;
    const nothing = (): void => {};
    const scene: Scene = {
      context,
      read: () => this.#model,
      replace: nothing,
      afterPredicate: nothing,
      beforeCallback: nothing,
      withStep: nothing,
    };
    return this.stepper.run(scene, action, [], choices);
  }
}
