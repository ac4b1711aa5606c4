import { createActor, fromPromise } from 'xstate';
import { EVENTS, ITEMS } from './generate.js';

const addressOf = (ref) => (ref._parent ? `${addressOf(ref._parent)}/${ref.id}` : 'top');
const sorted = (value) =>
  typeof value === 'object'
    ? Object.entries(value)
        .map(([key, item]) => [key, sorted(item)])
        .sort()
    : value;

/** With its order, and with what it shares with the objects in `met`. */
function describeObject(object, met) {
  if (typeof object !== 'object' || object === null) return object;
  if (met.includes(object)) return `#${met.indexOf(object)}`;
  met.push(object);
  const entries = object instanceof Map || object instanceof Set ? [...object.entries()] : Object.entries(object);
  return [Object.isFrozen(object), entries.map(([key, item]) => [key, describeObject(item, met)])];
}

/** All that can be seen of a snapshot, ours or XState's, and of its children's. */
export function describeSnapshot({ status, value, context, children }, met = [...ITEMS]) {
  if (value === undefined) return status;
  const objects = [context.a, context.b].map((object) => describeObject(object, met));
  const living = status === 'active' ? Object.keys(children).sort() : [];
  const inner = living.map((id) => [id, describeSnapshot(children[id].getSnapshot(), met)]);
  const marks = [0, 1].filter((mark) => context.marks.has(mark));
  return JSON.stringify([status, sorted(value), context.n, marks, objects, inner]);
}

/** XState's own actors, with a clock and promises that the test drives. */
export class RealSystem {
  now = 0;
  timers = new Set();
  promises = new Set();
  work = fromPromise(({ self, signal }) => {
    const promise = { address: addressOf(self) };
    this.promises.add(promise);
    signal.addEventListener('abort', () => this.promises.delete(promise));
    return new Promise((resolve, reject) => Object.assign(promise, { resolve, reject }));
  });
  #held = [];
  #choices = [];
  #passesNext = false;

  /** With `holdsMessages`, a message between machines waits until a step of a trace delivers it. */
  start(machine, holdsMessages) {
    this.timers.clear();
    this.promises.clear();
    this.#held = [];
    this.#passesNext = false;
    let label = {};
    const clock = {
      setTimeout: (fire, delay) => [...this.timers.add({ ...label, fire, deadline: this.now + delay })].at(-1),
      clearTimeout: (timer) => this.timers.delete(timer),
    };
    const inspect = ({ type, actorRef }) => holdsMessages && type === '@xstate.actor' && this.#watchStop(actorRef);
    this.actor = createActor(machine, { clock, inspect });
    const { system } = this.actor;
    const { schedule } = system.scheduler;
    system.scheduler.schedule = (source, target, event, ...rest) => {
      label = { address: addressOf(source), type: event.type };
      schedule(source, target, event, ...rest);
    };
    if (holdsMessages) {
      system._relay = (source, target, event) => {
        const passes = this.#passesNext || !source?.logic.root;
        this.#passesNext = false;
        if (passes) target._send(event);
        else this.#held.push({ from: addressOf(source), to: addressOf(target), target, event });
      };
    }
    this.actor.start();
  }

  #waiting = () => this.#held.filter(({ target }) => target._processingStatus !== 2);

  /** The trace says which messages a child hears before it stops. */
  #watchStop(ref) {
    const stop = ref._stop.bind(ref);
    ref._stop = () => {
      const isInside = ({ to }) => `${to}/`.startsWith(`${addressOf(ref)}/`);
      while (this.#waiting().some((message) => isInside(message) && message.target._processingStatus === 1)) {
        const { from, to, stop: stopsNow } = this.#choices.shift();
        if (stopsNow) this.#held = this.#held.filter((message) => !isInside(message));
        else this.#deliver(from, to);
      }
      return stop();
    };
  }

  #deliver(from, to) {
    const message = this.#waiting().find((each) => each.from === from && each.to === to);
    const { type } = this.#choices.shift();
    if (message?.event.type !== type) throw new Error(`${from} has no ${type} for ${to}`);
    this.#held.splice(this.#held.indexOf(message), 1);
    message.target._send(message.event);
  }

  /** Timers fire by deadline, however late. */
  get due() {
    const earliest = Math.min(...[...this.timers].map(({ deadline }) => deadline));
    return [...this.timers].filter(({ deadline }) => deadline === earliest);
  }

  fire(timer) {
    this.now = Math.max(this.now, timer.deadline);
    this.timers.delete(timer);
    this.#passesNext = true;
    timer.fire();
  }

  async settle(promise, outcome) {
    this.promises.delete(promise);
    if ('output' in outcome) promise.resolve(outcome.output);
    else promise.reject(outcome.error);
    for (let turn = 0; turn < 4; turn++) await null;
  }

  async perform({ action, choices }) {
    const [, move, address] = /^(\w+)\((.*)\)$/.exec(action) ?? [];
    this.#choices = [...choices];
    if (!move) {
      const { by } = action === 'C' ? this.#choices.shift() : {};
      return this.actor.send(EVENTS.find((event) => event.type === action && event.by === by));
    }
    const choice = this.#choices.shift();
    if (move === 'deliver') return this.#deliver(choice, address);
    if (move === 'settle')
      return this.settle(
        [...this.promises].find((each) => each.address === address),
        choice,
      );
    const type = choice.event?.type ?? choice;
    return this.fire([...this.timers].find((timer) => timer.address === address && timer.type === type));
  }
}
