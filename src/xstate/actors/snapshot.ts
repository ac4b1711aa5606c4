import type { StateValue } from 'xstate';
import type { Blueprint } from '../chart/blueprint.js';
import { viewing } from '../ignore/ignored-fields.js';
import { giveOutContext } from '../state/lazy-context.js';
import { type ActorRecord, isSettled, mapChildren, orderedAs, recordAt, type SystemState } from '../state/records.js';
import type { MachineEvent, Snapshot } from '../types.js';
import { System } from './system.js';

/** Each part is read when it is asked for, so that a property depends on no more than it uses. */
export class LazySnapshot implements Snapshot {
  readonly #blueprint: Blueprint;
  readonly #state: SystemState;
  readonly #address: string;

  constructor(blueprint: Blueprint, state: SystemState, address = blueprint.address) {
    this.#blueprint = blueprint;
    this.#state = state;
    this.#address = address;
  }

  static isLivelocked(snapshot: object): boolean {
    return (snapshot as LazySnapshot).#state.livelock !== null;
  }

  get #record(): ActorRecord {
    return recordAt(this.#state, this.#address) as ActorRecord;
  }

  /** From here on, the refs in this state answer for it. */
  #enter(): System {
    return new System(this.#blueprint, this.#state);
  }

  /** An actor that is not a machine has none. */
  get #template() {
    const { source, value } = this.#record;
    return value === null ? undefined : this.#blueprint.chartAt(source).template(value);
  }

  get value(): StateValue {
    return structuredClone(this.#template?.value);
  }

  get context(): unknown {
    this.#enter();
    const context = giveOutContext(this.#record);
    return context && viewing(context, this.#blueprint.options.ignore ?? [], true);
  }

  get status(): Snapshot['status'] {
    const { status } = this.#record;
    return status === 'done' || status === 'error' ? status : 'active';
  }

  get output(): unknown {
    this.#enter();
    return this.status === 'done' ? this.#record.output : undefined;
  }

  get children(): Snapshot['children'] {
    const record = this.#record;
    const children = mapChildren(record, (address) => new LazySnapshot(this.#blueprint, this.#state, address));
    return orderedAs(record.children, children);
  }

  get settled(): boolean {
    return isSettled(this.#state);
  }

  // These are fields, so that a predicate may take them out of the snapshot.
  readonly matches = (sought: StateValue): boolean => {
    const { source, value } = this.#record;
    if (value === null) return false;
    const chart = this.#blueprint.chartAt(source);
    this.#blueprint.namesOf(chart).requireState(sought);
    return chart.matches(value, sought);
  };
  readonly hasTag = (tag: string): boolean => {
    const template = this.#template;
    if (template) this.#blueprint.namesOf(this.#blueprint.chartAt(this.#record.source)).requireTag(tag);
    return template?.hasTag(tag) ?? false;
  };
  readonly getSnapshot = (): Snapshot => this;
  readonly can = (event: MachineEvent): boolean =>
    this.status === 'active' && !this.#record.awaits && this.#enter().actorAt(this.#address).snapshot.can(event);

  toJSON(): object {
    return { status: this.status, value: this.value, context: this.context, output: this.output };
  }
}
