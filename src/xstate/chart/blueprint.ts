import type { AnyStateMachine } from 'xstate';
import { didYouMean } from '../../support/spelling.js';
import { isObject } from '../../support/validate.js';
import { showValue } from '../../values/field-names.js';
import { Refusal } from '../errors.js';
import { isMachine } from '../machine.js';
import { addressOf } from '../state/records.js';
import type { MachineOptions, Outcome } from '../types.js';
import { Chart } from './chart.js';
import { Names } from './names.js';

export function checkedOutcomes(key: string, outcomes: unknown): readonly Outcome[] {
  const isOutcome = (outcome: unknown): boolean =>
    isObject(outcome) && ['output', 'error'].includes(Object.keys(outcome).join());
  if (Array.isArray(outcomes) && outcomes.every(isOutcome)) return outcomes;
  throw new Refusal(`the outcomes of "${key}" must be a list of { output } and { error }, not ${showValue(outcomes)}`);
}

/** All that stays the same from one step to the next: the machines, and what the user declared about them. */
export class Blueprint {
  readonly root: Chart;
  /** The machines that are invoked or named in advance, the root first. */
  readonly known: Chart[] = [];
  readonly #names = new Map<Chart, Names>();
  readonly #charts = new Map<AnyStateMachine, Chart>();
  /** Machines that were spawned as values and not by name. */
  readonly #inline = new Map<string, AnyStateMachine>();

  constructor(
    /** The root actor's address. */
    readonly address: string,
    machine: AnyStateMachine,
    readonly options: MachineOptions,
  ) {
    this.root = this.#learn(machine, address);
    for (const [key, outcomes] of Object.entries(options.outcomes ?? {})) {
      if (typeof outcomes !== 'function') checkedOutcomes(key, outcomes);
    }
  }

  #learn(machine: AnyStateMachine, address: string): Chart {
    const chart = new Chart(machine, this.options, address);
    this.#charts.set(machine, chart);
    this.known.push(chart);
    const invoked = chart.nodes.flatMap((node) => node.invoke).map(({ id, src }) => [id, src as string]);
    const others = Object.keys(machine.implementations.actors).filter(
      (name) => !invoked.some(([, src]) => src === name),
    );
    for (const [id, source] of [...invoked, ...others.map((name) => [name, name])]) {
      const child = chart.childMachine(source);
      const isRun = ![id, source].some((name) => Object.hasOwn(this.options.outcomes ?? {}, name));
      if (child && isRun && !this.#charts.has(child)) this.#learn(child, addressOf(address, id));
    }
    return chart;
  }

  /** A property may well ask each child for a state that only some children have. */
  namesOf(chart: Chart): Names {
    if (!this.#names.has(chart))
      this.#names.set(chart, new Names(chart === this.root ? [chart] : [chart, ...this.known.slice(1)]));
    return this.#names.get(chart) as Names;
  }

  #chartOf(machine: AnyStateMachine): Chart {
    let chart = this.#charts.get(machine);
    if (!chart) {
      chart = new Chart(machine, this.options);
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
