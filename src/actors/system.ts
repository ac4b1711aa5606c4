// Builds the spec of a set of actors.
import { FAIRNESS } from '../model/liveness.js';
import type { Action, Fairness, Spec, Step } from '../model/spec.js';
import { ModelError } from '../support/errors.js';
import { didYouMean } from '../support/spelling.js';
import { BOOLEAN, COUNT, checkFields, LIST, OBJECT, TEXT } from '../support/validate.js';
import { ValueSet } from '../values/collections.js';
import { value } from '../values/value.js';
import { type AnyActor, checkActor, checkHandled, checkStarted, selfOf, type World } from './actor.js';
import { abandoned, type History } from './history.js';
import {
  byId,
  emptyNetwork,
  inFlight,
  type Links,
  type NetworkOptions,
  networkActions,
  type Unordered,
} from './network.js';

export interface CrashOptions {
  /** Those that may crash; by default, all. */
  actors?: readonly string[];
  /** How many may be down at one time; by default 1. */
  atOnce?: number;
  /** How many crashes a path may have; by default, any number. */
  total?: number;
  /** Whether one that crashed may start again; by default, yes. */
  restart?: boolean;
}

type Actors = Readonly<Record<string, AnyActor>>;

export interface SystemOptions<Given extends Actors = Actors, Network extends NetworkOptions = NetworkOptions> {
  name?: string;
  /** By id. */
  actors: Given;
  /** By default, each message arrives once, in any order. */
  network?: Network;
  /** By default, there are none. */
  crashes?: CrashOptions;
  /** For liveness: the fairness of each delivery, timer and restart. Faults never have to happen. */
  fair?: Fairness;
}

type MessageOf<Given extends AnyActor> = Given extends {
  onMessage?(state: never, message: infer Message, ...rest: never): void;
}
  ? Message
  : never;
type NetworkOf<Message, Ordered> = Ordered extends true ? Links<Message> : Unordered<Message>;

/** The state of a system. Each record has every actor's id. */
export interface ActorState<Given extends Actors = Actors, Network extends NetworkOptions = Record<never, never>> {
  /** One that has crashed keeps its last state here until it restarts. */
  actors: { -readonly [Id in keyof Given]: ReturnType<Given[Id]['onStart']> };
  network: NetworkOf<MessageOf<Given[keyof Given]>, 'ordered' extends keyof Network ? Network['ordered'] : false>;
  timers: Record<keyof Given, ValueSet<unknown>>;
  crashed: Record<keyof Given, boolean>;
  saved: Record<keyof Given, unknown>;
  history: History;
  /** How many there were, if `crashes.total` bounds that. */
  crashes?: number;
}

const MOST_INITIAL_STATES = 100_000;

function checkOptions(options: SystemOptions): void {
  const rules = { name: TEXT, actors: OBJECT, network: OBJECT, crashes: OBJECT, fair: FAIRNESS };
  checkFields('actorSystem', options, rules, ['actors']);
  const { actors, network = {}, crashes = {} } = options;
  checkFields('the network', network, { ordered: BOOLEAN, lossy: BOOLEAN, duplicating: BOOLEAN });
  checkFields('"crashes"', crashes, { actors: LIST, atOnce: COUNT, total: COUNT, restart: BOOLEAN });
  const ids = Object.keys(actors);
  if (ids.length === 0) throw new ModelError('actorSystem: "actors" must hold an actor under each id, and has none');
  for (const id of ids) checkActor(id, actors[id]);
  for (const id of crashes.actors ?? []) {
    if (!ids.includes(id)) throw new ModelError(`"crashes" names the unknown actor "${id}"${didYouMean(`${id}`, ids)}`);
  }
}

/** One for each way in which the actors can choose as they start. */
function initialStates({ actors, network = {}, crashes }: SystemOptions): World[] {
  const ids = Object.keys(actors);
  const worlds: World[] = [];
  const pending: number[][] = [[]];
  for (let picks = pending.pop(); picks; picks = pending.pop()) {
    const taken = picks;
    let depth = 0;
    const choose = (values: Iterable<unknown>): unknown => {
      const list = typeof values === 'string' ? [] : [...values];
      if (list.length === 0) throw new Error('at the first start, an actor must choose from a list that is not empty');
      if (depth === taken.length) {
        for (let pick = list.length - 1; pick > 0; pick--) pending.push([...taken, pick]);
        taken.push(0);
      }
      return list[taken[depth++]];
    };
    const step = { choose, emit: () => {} } as Step;
    const world: World = {
      actors: byId(ids, () => ({})),
      network: emptyNetwork(ids, network),
      timers: byId(ids, () => new ValueSet()),
      crashed: byId(ids, () => false),
      saved: byId(ids, () => undefined),
      history: value({}),
      ...(crashes?.total !== undefined && { crashes: 0 }),
    };
    for (const id of ids) start(actors, id, world, step);
    if (worlds.push(world) > MOST_INITIAL_STATES) {
      throw new ModelError(`the choices in onStart give more than ${MOST_INITIAL_STATES} initial states`);
    }
  }
  return worlds;
}

function start(actors: Actors, id: string, world: World, step: Step): void {
  world.actors[id] = checkStarted(id, actors[id].onStart(selfOf(actors, id, world, step)));
}

function timerAction(actors: Actors, id: string): Action<World> {
  return {
    name: `timer(${id})`,
    process: id,
    optional: true,
    when: (s) => s.timers[id].size > 0,
    run: (s, step) => {
      const timer = step.choose(s.timers[id] as ValueSet<string>);
      s.timers[id].delete(timer);
      const state = s.actors[id];
      checkHandled(`onTimer of ${id}`, state, actors[id].onTimer?.(state, timer, selfOf(actors, id, s, step)));
    },
  };
}

function crashActions(actors: Actors, options: CrashOptions): { crashes: Action<World>[]; restarts: Action<World>[] } {
  const { atOnce = 1, total, restart = true } = options;
  const ids = atOnce === 0 || total === 0 ? [] : [...new Set(options.actors ?? Object.keys(actors))];
  const crashOf = (id: string): Action<World> => ({
    name: `crash(${id})`,
    process: id,
    when: (s) =>
      !s.crashed[id] &&
      (total === undefined || (s.crashes as number) < total) &&
      (atOnce >= ids.length || ids.filter((other) => s.crashed[other]).length < atOnce),
    run: (s) => {
      s.crashed[id] = true;
      s.timers[id].clear();
      s.history = abandoned(s.history, id);
      if (total !== undefined) (s.crashes as number)++;
    },
  });
  const restartOf = (id: string): Action<World> => ({
    name: `restart(${id})`,
    process: id,
    when: (s) => s.crashed[id],
    run: (s, step) => {
      s.crashed[id] = false;
      start(actors, id, s, step);
    },
  });
  return { crashes: ids.map(crashOf), restarts: restart ? ids.map(restartOf) : [] };
}

/** An ordinary spec, with no invariants yet. Spread it into `defineModel`, and add them. */
export function actorSystem<Given extends Actors, const Network extends NetworkOptions = Record<never, never>>(
  options: SystemOptions<Given, Network>,
): Spec<ActorState<Given, Network>> {
  checkOptions(options);
  const { name, network = {}, crashes: crashOptions = { actors: [] }, fair } = options;
  const actors: Actors = Object.freeze({ ...options.actors });
  const ids = Object.keys(actors);
  const { deliveries, faults } = networkActions<World>(ids, network, {
    isUp: (s, id) => !s.crashed[id],
    receive(s, { from, to, message }, step) {
      const state = s.actors[to];
      checkHandled(
        `onMessage of ${to}`,
        state,
        actors[to].onMessage?.(state, message, from, selfOf(actors, to, s, step)),
      );
    },
  });
  const timers = ids.filter((id) => actors[id].onTimer).map((id) => timerAction(actors, id));
  const { crashes, restarts } = crashActions(actors, crashOptions);
  const progress = [...deliveries, ...timers, ...restarts];
  const states = initialStates(options);
  const spec: Spec<World> = {
    name: name ?? 'actors',
    ...(states.length === 1 ? { state: states[0] } : { states }),
    actions: [...progress, ...faults, ...crashes],
    inFlight,
    // Without stuttering, a path would have to take a fault where nothing else is enabled.
    ...(fair && { stutter: true, fairness: progress.map((action) => ({ actions: [action.name], kind: fair })) }),
  };
  return spec as unknown as Spec<ActorState<Given, Network>>;
}
