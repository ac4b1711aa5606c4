// The actions by which events come from outside: one for each type of event, which chooses among the payloads.
import { running } from '../../execute/drafts/context.js';
import type { Action, Step } from '../../model/spec.js';
import { didYouMean } from '../../support/spelling.js';
import { showValue } from '../../values/field-names.js';
import { checkedEvent, isWildcard, OTHER, typeMatching, withDefaultEvent } from '../chart/events.js';
import { Refusal } from '../errors.js';
import { isSettled, type SystemState } from '../state/records.js';
import type { MachineEvent, Snapshot } from '../types.js';
import { LazySnapshot } from './snapshot.js';
import type { Steps } from './steps.js';

/** Whether the machine accepted the event. */
type Offer = (state: SystemState, step: Step) => boolean;

const pick = (events: MachineEvent[], step: Step): MachineEvent =>
  events.length === 1 && Object.keys(events[0]).length === 1 ? events[0] : step.choose(events);

function byDefault(steps: Steps): [type: string, Offer][] {
  const types = steps.blueprint.root.descriptors.map(typeMatching);
  return types.map((type) => [
    type,
    (state, step) => withDefaultEvent(type, types, (event) => steps.send(state, event, step)),
  ]);
}

function byList(steps: Steps, events: readonly unknown[]): [type: string, Offer][] {
  const given = [...new Set(events)];
  return [...new Set(given.map((event) => checkedEvent(event).type))].map((type) => {
    const listed = given.filter((event) => checkedEvent(event).type === type);
    // An object stays itself, and a name is a new object each time.
    return [type, (state, step) => steps.send(state, pick(listed.map(checkedEvent), step), step)];
  });
}

/** The types that only wildcards match are not known in advance, so they share one action. */
function byFunction(steps: Steps, eventsIn: (snapshot: Snapshot) => unknown): [type: string, Offer][] {
  const { blueprint } = steps;
  const { descriptors } = blueprint.root;
  const exact = descriptors.filter((descriptor) => !isWildcard(descriptor));
  const listed = (state: SystemState): MachineEvent[] => {
    const given = eventsIn(new LazySnapshot(blueprint, state));
    if (!Array.isArray(given)) throw new Refusal(`got ${showValue(given)} from "events", which must return a list`);
    const events = [...new Set(given)].map(checkedEvent);
    const stray = events.find(({ type }) => !blueprint.root.handles(type));
    if (!stray) return events;
    throw new Refusal(`got "${stray.type}" from "events", which no state handles${didYouMean(stray.type, exact)}`);
  };
  const offer =
    (choose: (events: MachineEvent[], step: Step) => MachineEvent): Offer =>
    (state, step) =>
      steps.send(state, choose(listed(state), step), step);
  return [
    ...exact.map((type): [string, Offer] => [
      type,
      offer((all, step) =>
        pick(
          all.filter((it) => it.type === type),
          step,
        ),
      ),
    ]),
    [OTHER, offer((all, step) => step.choose(all.filter(({ type }) => !exact.includes(type))))],
  ];
}

export function outsideActions(steps: Steps, prefix: string): Action<SystemState>[] {
  const { root, options, address } = steps.blueprint;
  const { events } = options;
  const isFunction = typeof events === 'function';
  const offers = isFunction ? byFunction(steps, events) : events ? byList(steps, events) : byDefault(steps);
  return offers.map(([type, offer]) => ({
    name: prefix + type,
    process: address,
    ...(isFunction && { optional: true }),
    when: (state) =>
      ((isFunction && type === OTHER) || root.listensTo(type, state)) && state.status === 'active' && isSettled(state),
    run: (state, step) => {
      // A guard that refuses the event may still have changed the context.
      if (!offer(state, step) && !running.context?.hasWritten()) step.choose([]);
    },
  }));
}
