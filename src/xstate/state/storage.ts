import type { AnyMachineSnapshot, StateValue } from 'xstate';
import type { Actor } from '../actors/actor.js';
import type { System } from '../actors/system.js';
import type { Chart } from '../chart/chart.js';
import { viewing } from '../ignore/ignored-fields.js';
import { loadContext, storeContext } from './lazy-context.js';
import { type ActorRecord, mapChildren, mapValues, sortedValue } from './records.js';

// Between an actor's record and XState's snapshot, reading and writing as little of the record as will do.

export function loadSnapshot(system: System, chart: Chart, record: ActorRecord): AnyMachineSnapshot {
  const template = chart.template(record.value as StateValue);
  const snapshot = {
    ...template,
    status: record.status,
    [record.status === 'error' ? 'error' : 'output']: record.output,
    context: viewing(loadContext(record), system.blueprint.options.ignore ?? []),
    children: mapChildren(record, (address) => system.actorAt(address).ref),
    historyValue: mapValues(record.history, (ids) => ids.map((id) => chart.node(id))),
  };
  if (record.entered.length > 0) {
    const last = record.entered.map((id) => chart.node(id));
    snapshot._nodes = [...template._nodes.filter((node) => !last.includes(node)), ...last];
  }
  return snapshot as AnyMachineSnapshot;
}

/** `loaded` is the snapshot that the record held, if it held one. */
export function storeSnapshot(actor: Actor, snapshot: AnyMachineSnapshot, loaded?: AnyMachineSnapshot): void {
  const { system, record, chart } = actor;
  if (snapshot._nodes !== loaded?._nodes) {
    record.value = sortedValue(snapshot.value);
    record.entered = chart.entryOrder(snapshot);
  }
  if (snapshot.historyValue !== loaded?.historyValue) {
    record.history = mapValues(snapshot.historyValue, (nodes) => nodes.map((node) => node.id).sort());
  }
  const children = Object.entries(snapshot.children as Record<string, object | undefined>);
  if (children.length > 0 || snapshot.children !== loaded?.children) {
    const living = children.flatMap(([key, ref]) => {
      const child = ref && system.actorBehind(ref);
      return child && !child.isStopped ? [[key, child.address]] : [];
    });
    record.children = Object.fromEntries(living);
  }
  storeContext(record, snapshot.context);
}
