import type { StateSpace } from '../../cache/state-space.js';
import { EFFECTS, RECORD_WORDS, WRITES } from '../../cache/successors.js';
import { MODEL_OWNER, NOBODY, unrecorded } from '../../execute/drafts/context.js';
import { View } from '../../execute/view.js';
import type { Program } from '../../model/program.js';
import type { Strategy } from '../../model/spec.js';
import { ModelError, messageOf, UserError } from '../../support/errors.js';
import { didYouMean } from '../../support/spelling.js';
import { counted } from '../../trace/text.js';
import { showValue } from '../../values/field-names.js';
import type { SearchOutcome } from '../outcome.js';
import type { Batch, Section, Stage } from '../pipeline.js';

/** One of a model's strategies, ready to be asked about state vectors. */
export class ActionFilter {
  /** The actions that it has dropped somewhere. */
  readonly dropped = new Set<number>();
  readonly #strategy: Strategy<unknown>;
  readonly #names: string[];
  readonly #indices: Map<unknown, number>;

  constructor(
    { spec: { strategies = {} }, actions }: Program,
    readonly name: string,
  ) {
    if (!Object.hasOwn(strategies, name)) {
      const hint = didYouMean(name, Object.keys(strategies)) || '; this model has none';
      throw new UserError(`unknown strategy "${name}"${hint}`);
    }
    this.#strategy = strategies[name];
    this.#names = actions.map((action) => action.name);
    this.#indices = new Map(this.#names.map((action, index) => [action, index]));
  }

  /** Those of the `enabled` actions that the strategy keeps, in the same order. */
  keep(space: StateSpace, states: Int32Array, base: number, enabled: readonly number[]): number[] {
    const view = new View(space.interpreter, space.layout.root, unrecorded(space.layout, states, base));
    const answer = view.during(() => {
      try {
        const names = enabled.map((action) => this.#names[action]);
        const given: unknown = this.#strategy(view.read(MODEL_OWNER), names);
        const isList = typeof given === 'object' && given !== null && Symbol.iterator in given;
        return isList ? [...(given as Iterable<unknown>)] : given;
      } catch (cause) {
        if (!view.context.fault) throw this.#broken(`threw: ${messageOf(cause)}`, { cause });
      } finally {
        view.context.writer = NOBODY;
      }
    });
    const { fault } = view.context;
    if (fault) throw this.#broken(fault.message, { field: fault.field, cause: fault });
    // An async strategy is refused next, and its later failure must not bring the process down.
    if (answer instanceof Promise) answer.catch(() => {});
    if (!Array.isArray(answer)) throw this.#broken(`returned ${showValue(answer)}, not a list of action names`);
    const kept = new Set(answer.map((name) => this.#indices.get(name) ?? this.#refuseName(name)));
    for (const action of enabled) if (!kept.has(action)) this.dropped.add(action);
    return enabled.filter((action) => kept.has(action));
  }

  #refuseName(name: unknown): never {
    throw this.#broken(`returned the unknown action ${showValue(name)}${didYouMean(String(name), this.#names)}`);
  }

  #broken(problem: string, details?: { field?: string; cause?: unknown }): ModelError {
    return new ModelError(`strategy "${this.name}" ${problem}`, details);
  }
}

/** The action of a transition. */
export function actionAt({ effectsTable }: StateSpace, records: Int32Array, transition: number): number {
  return effectsTable.list[records[transition * RECORD_WORDS + EFFECTS]].routine;
}

/** The actions of transitions `from` to `to` of one state, once each. */
export function enabledIn(space: StateSpace, records: Int32Array, from: number, to: number): number[] {
  const enabled: number[] = [];
  for (let transition = from, last = -1; transition < to; transition++) {
    const action = actionAt(space, records, transition);
    if (action !== last) enabled.push(action);
    last = action;
  }
  return enabled;
}

/**
 * Drops transitions from a breadth-first search. A dropped one keeps its place, as a self-loop whose effects belong to no
 * action. So it leads nowhere and violates nothing, and its state does not become terminal.
 */
export class StrategyStage implements Stage {
  constructor(
    readonly filter: ActionFilter,
    /** Effects that no transition has, and that count for no coverage. */
    readonly droppedEffects: number,
  ) {}

  refine({ space, block, first, count, successors: { records }, ends }: Batch): void {
    for (let index = 0, from = 0; index < count; from = ends[index++]) {
      if (from === ends[index]) continue;
      space.position = first + index;
      const enabled = enabledIn(space, records, from, ends[index]);
      const kept = this.filter.keep(space, block.states, space.position * space.width, enabled);
      for (let transition = from; kept.length < enabled.length && transition < ends[index]; transition++) {
        if (kept.includes(actionAt(space, records, transition))) continue;
        records[transition * RECORD_WORDS + EFFECTS] = this.droppedEffects;
        records[transition * RECORD_WORDS + WRITES] = 0;
      }
    }
  }

  export(): Section[] {
    return [{ head: [...this.filter.dropped] }];
  }

  merge({ head }: Section<number[]>): void {
    for (const action of head) this.filter.dropped.add(action);
  }

  finish(outcome: SearchOutcome): SearchOutcome {
    const { complete, cut } = outcome;
    const dropped = outcome.tally.cover()[this.droppedEffects];
    if (dropped === 0) return outcome;
    const message = `the strategy "${this.filter.name}" dropped ${counted(dropped, 'transition')}`;
    return {
      ...outcome,
      untaken: outcome.untaken ?? this.filter.dropped,
      counts: { ...outcome.counts, transitions: outcome.counts.transitions - dropped },
      findings: outcome.findings.map((finding) => ({ ...finding, shortest: false })),
      witnesses: outcome.witnesses?.map((witness) => ({ ...witness, shortest: false })),
      complete: false,
      cut: complete ? { reason: 'strategy', message } : cut && { ...cut, message: `${cut.message}; ${message}` },
    };
  }
}
