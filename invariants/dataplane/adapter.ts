import type { Adapter, AdapterStep, Violation } from 'everypath';
import type { Config } from './config.js';
import { Comparison, Exchange, Sweep } from './points.js';
import { freshMemory, type Memory, Rig } from './rig.js';
import { Setting, settingsOf } from './setting.js';
import { actionName, type DataplaneState, movesOf, propertiesOf } from './spec.js';
import type { Packet, Subject } from './subject.js';
import type { Suite } from './suites/suite.js';

type Awaitable<Value> = Value | Promise<Value>;
type Event = AdapterStep['events'][number];

/** A subject that keeps its own state, and may be asynchronous. Paths that need a method that it lacks are refused. */
export interface LiveSubject {
  setup?(): Awaitable<void>;
  /** Forgets every flow. */
  reset(): Awaitable<void>;
  configure(config: Config): Awaitable<void>;
  prepare?(next: Config): Awaitable<void>;
  receive?(packet: Packet, config: Config): Awaitable<Packet>;
  process(packet: Packet, config: Config): Awaitable<Packet>;
  tick?(config: Config): Awaitable<void>;
  teardown?(): Awaitable<void>;
  /** The claims that cannot be seen on this subject, such as `marking`. */
  unobservable?: readonly string[];
}

export interface SubjectAdapter extends Adapter<DataplaneState, Event[], string> {
  /** How many of the real subject's steps each property judged. */
  readonly reached: Map<string, number>;
  /** The distinct configurations that it was given, as JSON. */
  readonly configurations: Set<string>;
}

const NOT_A_SUITE = 'this adapter is for a model made by dataplaneSpec, from the same copy of everypath';
const NEEDS: Record<string, [method: keyof LiveSubject, reason: string]> = {
  clock_ticked: ['tick', "the subject's clock cannot be driven"],
  update_prepared: ['prepare', "the subject's updates cannot be paused"],
  packet_held: ['receive', 'the subject cannot hold a packet'],
};

function exchangesIn({ args: [evidence] }: Event): readonly Exchange[] {
  if (evidence instanceof Sweep) return evidence.exchanges;
  if (evidence instanceof Comparison) return [...evidence.one, ...evidence.other];
  return evidence instanceof Exchange ? [evidence] : [];
}

/** Predicts no translation, yet keeps a real subject that drops everything from meeting every property. */
function fatesIn(events: readonly Event[]): string {
  const exchanges = events.flatMap(exchangesIn);
  const translated = exchanges.filter(({ isChanged }) => isChanged).length;
  const dropped = exchanges.filter(({ isDropped }) => isDropped).length;
  const counts = Object.entries({ translated, passed: exchanges.length - translated - dropped, dropped });
  return counts.flatMap(([fate, count]) => (count > 0 ? `${count} ${fate}` : [])).join(', ') || 'no packet';
}

/** The suite's properties, outside a search: they see what the real subject did, along one path. */
function judgeOf(suite: Suite, { unobservable = [] }: LiveSubject, reached: Map<string, number>) {
  const complaints = new Map<string, string>();
  const covered = new Set<string>();
  const properties = propertiesOf(suite)
    .filter(({ claim }) => !unobservable.includes(claim))
    .map((property) =>
      Object.assign(property, {
        cover: (label: string) => covered.add(label),
        reportViolation({ message }: Violation) {
          if (!complaints.has(property.name)) complaints.set(property.name, `${property.name}: ${message}`);
        },
      }),
    );
  return (events: readonly Event[]): string => {
    for (const { name, args } of events) {
      for (const property of properties) Reflect.get(property, `${name}_cb`)?.apply(property, args);
    }
    for (const label of covered) reached.set(label, (reached.get(label) ?? 0) + 1);
    covered.clear();
    return [...complaints.values()].join('; ');
  };
}

/** An adapter for any model made by `dataplaneSpec`: it makes the same moves on a live subject, and judges those. */
export function subjectAdapter(subject: LiveSubject): SubjectAdapter {
  const reached = new Map<string, number>();
  const configurations = new Set<string>();
  let path: { suite: Suite; memory: Memory; judge: ReturnType<typeof judgeOf> } | undefined;

  return {
    reached,
    configurations,
    setup: () => subject.setup?.(),
    teardown: () => subject.teardown?.(),
    refuse({ state, steps }) {
      if (typeof state.suite !== 'string') throw new Error(NOT_A_SUITE);
      const needs = steps.flatMap(({ events }) => events.map(({ name }) => NEEDS[name]));
      return needs.find((need) => need && !subject[need[0]])?.[1];
    },
    reset() {
      path = undefined;
      return subject.reset();
    },
    async apply({ action, choices, events: predicted }) {
      // Nothing reaches the subject before the first configuration, which names its suite and its pieces.
      const setting = predicted[0]?.args[0];
      if (setting instanceof Setting)
        path ??= {
          suite: setting.suite,
          memory: freshMemory(setting.pieces),
          judge: judgeOf(setting.suite, subject, reached),
        };
      if (!path && action.startsWith('add(')) return [];
      // Going on would send no packet and expect none, which any subject would pass.
      if (!path) throw new Error(NOT_A_SUITE);
      const { suite, memory } = path;
      const move = movesOf(suite).find((each) => actionName(suite, each) === action);
      if (!move) throw new Error(`"${action}" is no move of the suite "${suite.name}"`);
      const events: Event[] = [];
      const script = move.run(
        new Rig(suite, settingsOf(suite), memory, (name, ...args) => events.push({ name, args })),
        ...(choices as never[]),
      );
      for (let call = script.next(); !call.done; ) call = script.next(await call.value(subject as Subject, undefined));
      for (const { name, args } of events)
        if (name === 'configured') configurations.add(JSON.stringify((args[0] as Setting).config));
      return events;
    },
    observe: (events) => path?.judge(events) || fatesIn(events),
    expect: (_state, { events }) => fatesIn(events),
  };
}
