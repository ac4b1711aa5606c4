import type { StateSpace } from '../../../cache/state-space.js';
import { RECORD_WORDS, WRITES } from '../../../cache/successors.js';
import { ModelError } from '../../../support/errors.js';
import { changesBetween } from '../../../trace/changes.js';
import type { Term } from '../../../values/terms/term.js';
import type { SearchOutcome } from '../../outcome.js';
import type { Batch, Section, Stage } from '../../pipeline.js';
import { type Behaviour, behaviourOf, differenceOf } from './behaviour.js';
import type { CanonicalStage } from './stage.js';

/** How many steps the search without the view may take. */
const STEPS_FOR_FULL_CHECK = 30_000;
const LONGEST_GAP = 64;
const MOST_VIEWS_KEPT = 20_000;
const FIELDS_NAMED = 4;

interface Evidence {
  checked: number;
  isWhole: boolean;
}

interface Example {
  state: Term;
  behaviour?: Behaviour;
}

/**
 * Tests the promise of a view: states with one view must behave alike. A small search with no view compares every state
 * that it meets, which settles the matter if it ends. After that, some of the states that the real search drops are tried.
 */
export class ViewCheck implements Stage {
  readonly #evidence: Evidence = { checked: 0, isWhole: false };
  /** By the fingerprint of a view: the first state that was met with it. */
  readonly #examples = new Map<string, Example>();
  #hasSeeds = false;
  #sampled = 0;
  #gap = 0;

  constructor(
    readonly canonical: CanonicalStage,
    /** Whether the search goes on after a violation. */
    readonly all: boolean,
  ) {}

  seeded(): void {
    this.#hasSeeds = true;
  }

  /** A new shape has this start again, from the initial states. */
  inspect({ space }: Batch): void {
    if (!this.#hasSeeds) return;
    const { layout, interpreter, tuning } = space;
    const states = new Set(interpreter.starts.map(({ state }) => state));
    const invariants = interpreter.program.properties.flatMap(({ kind }, index) => (kind === 'always' ? index : []));
    let [steps, checked] = [tuning.viewSteps ?? STEPS_FOR_FULL_CHECK, 0];
    for (const state of states) {
      if (steps <= 0) break;
      const next: Term[] = [];
      const behaviour = this.#behaviourOf(space, state, (vector, violates) => {
        steps--;
        if (!violates || this.all) next.push(layout.decode(vector));
      });
      this.#compare(space, { state, behaviour });
      checked++;
      if (this.all || invariants.every((index) => behaviour.has(`holds ${index}`)))
        for (const each of next) states.add(each);
    }
    Object.assign(this.#evidence, { checked, isWhole: checked === states.size });
    this.#hasSeeds = false;
  }

  refine({ space, block, first, count, successors, ends }: Batch): void {
    if (this.#evidence.isWhole || this.#gap-- > 0) return;
    this.#gap = Math.min(this.#sampled++ >> 4, LONGEST_GAP);
    // Comparing may drop the trees, which the batch's transitions point into.
    const found: Term[] = [];
    for (let index = 0, transition = 0; index < count; index++) {
      for (; transition < ends[index]; transition++) {
        if (successors.records[transition * RECORD_WORDS + WRITES] === 0) continue;
        const vector = block.states.slice((first + index) * space.width, (first + index + 1) * space.width);
        successors.applyTo(transition, vector, 0);
        found.push(space.layout.decode(vector));
      }
    }
    for (const state of found) this.#compare(space, { state });
    space.expandAll(block, first, first + count);
  }

  export(): Section<Evidence>[] {
    return [{ head: this.#evidence }];
  }

  merge({ head }: Section<Evidence>): void {
    this.#evidence.checked += head.checked;
    this.#evidence.isWhole ||= head.isWhole;
  }

  finish(outcome: SearchOutcome): SearchOutcome {
    const { checked, isWhole } = this.#evidence;
    return { ...outcome, view: { promise: isWhole ? 'checked' : 'sampled', statesChecked: checked } };
  }

  #compare(space: StateSpace, met: Example): void {
    const view = String(this.canonical.identify(space, space.layout.encode(met.state)));
    const example = this.#examples.get(view);
    if (!example) {
      if (this.#examples.size >= MOST_VIEWS_KEPT && !met.behaviour) this.#examples.clear();
      this.#examples.set(view, met);
    }
    if (!example || example.state === met.state) return;
    example.behaviour ??= this.#behaviourOf(space, example.state);
    const behaviour = met.behaviour ?? this.#behaviourOf(space, met.state);
    // The first of the two names the difference, and an error says most.
    const routine = behaviour.has('throws')
      ? differenceOf(behaviour, example.behaviour)
      : differenceOf(example.behaviour, behaviour);
    if (routine === undefined) return;
    const { interpreter } = space;
    const { routines } = interpreter.runner;
    const fields = changesBetween(interpreter, example.state, met.state).map(({ field }) => field);
    throw new ModelError(
      `the view hides something that matters: two states that differ in ${fields.slice(0, FIELDS_NAMED).join(', ')} have ` +
        `one view, but ${routine < 0 ? 'only one of them gives an error' : `${routines.describe(routine)} tells them apart`}. Add to the view what that depends on`,
      { field: fields[0], action: routine < 0 ? undefined : routines.actionName(routine) },
    );
  }

  /** An error is one more way to behave. The real search reports it, with its path. */
  #behaviourOf(space: StateSpace, state: Term, onStep?: (next: Int32Array, violates: boolean) => undefined): Behaviour {
    try {
      return behaviourOf(space, this.canonical.printsFor(space), space.layout.encode(state), onStep);
    } catch (error) {
      if (error instanceof ModelError) return new Map([['throws', -1]]);
      throw error;
    }
  }
}
