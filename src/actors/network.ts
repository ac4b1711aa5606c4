// How messages wait, and the actions that deliver and lose them.
import type { Action, Envelope, Step } from '../model/spec.js';
import { Bag, ValueSet } from '../values/collections.js';
import { value } from '../values/value.js';

export interface NetworkOptions {
  /** Messages from one actor to another arrive in the order in which they were sent. */
  ordered?: boolean;
  /** Any message may be lost. */
  lossy?: boolean;
  /** Any message may arrive any number of times. */
  duplicating?: boolean;
}

/** An ordered network: by sender, then by receiver, the messages on their way. */
export type Links<Message> = Record<string, Record<string, Message[]>>;
export type Unordered<Message> = Bag<Envelope<Message>> | ValueSet<Envelope<Message>>;

interface Wired {
  network: Links<unknown> | Unordered<unknown>;
}

export interface Receivers<State> {
  isUp(state: State, id: string): boolean;
  receive(state: State, envelope: Envelope, step: Step): void;
}

export interface NetworkActions<State> {
  deliveries: Action<State>[];
  /** What the network may do, and never must. */
  faults: Action<State>[];
}

const isUnordered = (network: Wired['network']): network is Unordered<unknown> =>
  network instanceof Bag || network instanceof ValueSet;

export const byId = <Item>(ids: readonly string[], make: (id: string) => Item): Record<string, Item> =>
  Object.fromEntries(ids.map((id) => [id, make(id)]));

export function emptyNetwork(ids: readonly string[], { ordered, duplicating }: NetworkOptions): Wired['network'] {
  if (ordered) return byId(ids, () => byId(ids, () => []));
  // A message that is never used up needs no count.
  return duplicating ? new ValueSet() : new Bag();
}

export function post({ network }: Wired, envelope: Envelope): void {
  if (isUnordered(network)) network.add(envelope);
  else network[envelope.from][envelope.to].push(envelope.message);
}

/** Every message on its way, once for each copy, in any kind of network. */
export function inFlight<Message>({ network }: { network: Links<Message> | Unordered<Message> }): Envelope<Message>[] {
  if (network instanceof ValueSet) return [...network];
  if (network instanceof Bag) return [...network].flatMap((each) => Array(network.count(each)).fill(each));
  return Object.entries(network).flatMap(([from, links]) =>
    Object.entries(links).flatMap(([to, queue]) => queue.map((message) => ({ from, to, message }))),
  );
}

function unorderedActions<State extends Wired>(
  ids: readonly string[],
  { lossy, duplicating = false }: NetworkOptions,
  receivers: Receivers<State>,
): NetworkActions<State> {
  const deliveries = ids.map(
    (id): Action<State> => ({
      name: `deliver(${id})`,
      process: id,
      optional: true,
      when: (s) => receivers.isUp(s, id),
      run: (s, step) => {
        const network = s.network as Unordered<unknown>;
        const envelope = step.choose<Envelope>(network.filter(({ to }) => to === id));
        if (!duplicating) network.delete(envelope);
        step.emit('delivered', envelope, duplicating);
        receivers.receive(s, envelope, step);
      },
    }),
  );
  const lose: Action<State> = {
    name: 'lose',
    process: 'network',
    run: (s, step) => {
      const network = s.network as Unordered<unknown>;
      const envelope = step.choose<Envelope>(network);
      network.delete(envelope);
      step.emit('lost', envelope);
    },
  };
  return { deliveries, faults: lossy ? [lose] : [] };
}

function orderedActions<State extends Wired>(
  ids: readonly string[],
  { lossy, duplicating }: NetworkOptions,
  receivers: Receivers<State>,
): NetworkActions<State> {
  const onEachLink = (verb: 'deliver' | 'deliverCopy' | 'lose'): Action<State>[] =>
    ids.flatMap((from) =>
      ids.map((to) => ({
        name: `${verb}(${from},${to})`,
        process: verb === 'lose' ? 'network' : to,
        optional: true,
        when: (s) => (s.network as Links<unknown>)[from][to].length > 0 && (verb === 'lose' || receivers.isUp(s, to)),
        run: (s, step) => {
          const queue = (s.network as Links<unknown>)[from][to];
          const stays = verb === 'deliverCopy';
          // A choice of one, so that traces and logs name the message as they do on any other network.
          const envelope = step.choose<Envelope>([value({ from, to, message: stays ? queue[0] : queue.shift() })]);
          if (verb === 'lose') return step.emit('lost', envelope);
          step.emit('delivered', envelope, stays);
          receivers.receive(s, envelope, step);
        },
      })),
    );
  return {
    deliveries: onEachLink('deliver'),
    faults: [...(duplicating ? onEachLink('deliverCopy') : []), ...(lossy ? onEachLink('lose') : [])],
  };
}

export const networkActions = <State extends Wired>(
  ids: readonly string[],
  options: NetworkOptions,
  receivers: Receivers<State>,
): NetworkActions<State> => (options.ordered ? orderedActions : unorderedActions)(ids, options, receivers);
