import type { AnyMachineSnapshot, StateValue } from 'xstate';
import { isView } from '../values/draft-of.js';
import type { Actor } from './actor.js';
import type { Chart } from './chart.js';
import { changesOf, lazyContext } from './lazy-context.js';
import type { ActorRecord } from './records.js';
import type { System } from './system.js';

// Between an actor's record and XState's snapshot, reading and writing as little of the record as will do.

type Fields = Record<string, unknown>;

const mapValues = <From, To>(record: Record<string, From>, map: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));

export function loadContext(system: System, record: ActorRecord, asCopy: boolean): Fields {
  const stored = record.context as Fields;
  if (asCopy || !isView(stored)) return system.decode(stored);
  const decoded: Fields = {};
  for (const key of record.encoded) decoded[key] = system.decode(stored[key]);
  return lazyContext(stored, decoded);
}

export function loadSnapshot(system: System, chart: Chart, record: ActorRecord, asCopy: boolean): AnyMachineSnapshot {
  const template = chart.template(record.value as StateValue);
  const snapshot = {
    ...template,
    status: record.status,
    output: system.decode(record.output),
    context: loadContext(system, record, asCopy),
    children: mapValues(record.children, (address) => system.actorAt(address).ref),
    historyValue: mapValues(record.history, (ids) => ids.map((id) => chart.node(id))),
  };
  if (record.entered.length > 0) {
    const last = record.entered.map((id) => chart.node(id));
    snapshot._nodes = [...template._nodes.filter((node) => !last.includes(node)), ...last];
  }
  return snapshot as AnyMachineSnapshot;
}

function storeContext(system: System, record: ActorRecord, context: Fields, isNew: boolean): void {
  const { codec } = system.blueprint;
  const stored = isNew ? {} : (record.context as Fields);
  const changes = changesOf(context);
  const encoded: string[] = [];
  const fields: Fields = {};
  for (const [key, value] of Object.entries(changes ?? context)) {
    // Storing a field that `{ ...context }` only passed along would read all of it.
    if (isView(value) && value === stored[key]) continue;
    const { marks } = codec;
    fields[key] = system.encode(value);
    if (codec.marks !== marks) encoded.push(key);
  }
  if (isNew) record.context = fields;
  else Object.assign(stored, fields);
  if (!changes) for (const key of Object.keys(stored)) if (!Object.hasOwn(context, key)) delete stored[key];
  if (encoded.length > 0 || record.encoded.length > 0) record.encoded = encoded.sort();
}

/** `loaded` is the snapshot that the record held, if it held one. */
export function storeSnapshot(actor: Actor, snapshot: AnyMachineSnapshot, loaded?: AnyMachineSnapshot): void {
  const { system, record, chart } = actor;
  if (snapshot._nodes !== loaded?._nodes) {
    record.value = snapshot.value;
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
  if (snapshot.status === 'done') record.output = system.encode(snapshot.output);
  storeContext(system, record, snapshot.context, loaded === undefined);
}
