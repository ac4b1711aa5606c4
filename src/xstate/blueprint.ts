import type { AnyStateMachine } from 'xstate';
import { didYouMean } from '../support/spelling.js';
import { isObject } from '../support/validate.js';
import { showValue } from '../values/field-names.js';
import { Chart } from './chart.js';
import { Refusal } from './errors.js';
import { isMachine } from './machine.js';
import { addressOf } from './records.js';
import type { MachineEvent, MachineOptions, Outcome } from './types.js';

export function checkedOutcomes(key: string, outcomes: unknown): readonly Outcome[] {
  const isOutcome = (outcome: unknown): boolean =>
    isObject(outcome) && ['output', 'error'].includes(Object.keys(outcome).join());
  if (Array.isArray(outcomes) && outcomes.every(isOutcome)) return outcomes;
  throw new Refusal(`the outcomes of "${key}" must be a list of { output } and { error }, not ${showValue(outcomes)}`);
}

export function checkedEvent(given: unknown): MachineEvent {
  const event = typeof given === 'string' ? { type: given } : given;
  if (!isObject(event) || typeof event.type !== 'string' || event.type === '' || event.type === '*') {
    throw new Refusal(`an event is a name or an object with a "type", and ${showValue(given)} is neither`);
  }
  if (event.type.startsWith('xstate.') && event.type !== 'xstate.route') {
    throw new Refusal(`"${event.type}" is XState's own event, and cannot come from outside. The checker adds it`);
  }
  return event as MachineEvent;
}

/** All that stays the same from one step to the next: the machines, and what the user declared about them. */
export class Blueprint {
  readonly root: Chart;
  readonly #charts = new Map<AnyStateMachine, Chart>();
  /** Machines that were spawned as values and not by name. */
  readonly #inline = new Map<string, AnyStateMachine>();

  constructor(
    /** The root actor's address. */
    readonly address: string,
    machine: AnyStateMachine,
    readonly options: MachineOptions,
  ) {
    this.root = this.#chartOf(machine);
    for (const [key, outcomes] of Object.entries(options.outcomes ?? {})) {
      if (typeof outcomes !== 'function') checkedOutcomes(key, outcomes);
    }
  }

  #chartOf(machine: AnyStateMachine): Chart {
    let chart = this.#charts.get(machine);
    if (!chart) {
      chart = new Chart(machine, Object.keys(this.options.outcomes ?? {}));
      this.#charts.set(machine, chart);
    }
    return chart;
  }

  chartAt(sources: readonly string[]): Chart {
    return sources.reduce((chart, source) => {
      const machine = this.#inline.get(source) ?? chart.childMachine(source);
      if (machine) return this.#chartOf(machine);
      throw new Refusal(`the ${source} is not known to this process; name it in setup({ actors })`);
    }, this.root);
  }

  /** The name under which a new actor's machine can be found again. */
  sourceName(source: unknown): string {
    if (!isMachine(source)) return typeof source === 'string' ? source : 'inline logic';
    const name = `inline machine ${source.id} (${Object.keys(source.states).join(', ')})`;
    if ((this.#inline.get(name) ?? source) !== source) {
      throw new Refusal(`two machines are both the ${name}; make each once, and name it in setup({ actors })`);
    }
    this.#inline.set(name, source);
    return name;
  }

  /** The key of an actor's outcomes, or undefined for a machine that is to be run. */
  outcomeKey(id: string, source: string, isAMachine: boolean): string | undefined {
    const { outcomes = {}, events } = this.options;
    const key = [id, source].find((name) => Object.hasOwn(outcomes, name));
    if (key !== undefined || (isAMachine && events)) return key;
    const isNamed = source !== id && !/^(xstate\.invoke\.|inline )/.test(source);
    const actor = `"${id}"${isNamed ? ` (${source})` : ''}`;
    if (isAMachine) {
      throw new Refusal(
        `there is a child machine, ${actor}, so list what comes from outside: fromXState(machine, { events: […] })`,
      );
    }
    const name = isNamed ? source : id;
    const example = `fromXState(machine, { outcomes: { ${showValue(name)}: [{ output: … }, { error: … }] } })`;
    throw new Refusal(
      `the actor ${actor} is not a machine, so list how it can end: ${example}${didYouMean(name, Object.keys(outcomes))}`,
    );
  }

  /** The address of every actor that can be invoked, short of recursion. Refuses those that cannot be modelled. */
  invokedAddresses(chart = this.root, address = this.address, ancestors: readonly Chart[] = []): string[] {
    if (ancestors.includes(chart)) return [];
    return chart.nodes
      .flatMap((node) => node.invoke)
      .flatMap(({ id, src, onSnapshot }) => {
        if (onSnapshot) throw new Refusal(`the onSnapshot of "${id}" cannot be modelled; let the child send events`);
        const machine = chart.childMachine(src as string);
        const child = addressOf(address, id);
        if (this.outcomeKey(id, src as string, machine !== undefined) !== undefined || !machine) return [child];
        return [child, ...this.invokedAddresses(this.#chartOf(machine), child, [...ancestors, chart])];
      });
  }
}
