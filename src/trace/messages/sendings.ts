// Which sending each delivery and loss in a trace belongs to.
import type { Envelope } from '../../model/spec.js';
import { isObject } from '../../support/validate.js';
import { type Json, valueToJson } from '../../values/json.js';
import { canonical } from '../describes.js';
import { printable, showJson } from '../text.js';
import type { MessageEvent, StepStory } from '../types.js';

type Sending = Omit<MessageEvent, 'kind'>;

const KINDS: readonly string[] = ['sent', 'delivered', 'lost'];

const isEnvelope = (thing: unknown): thing is Envelope<Json> =>
  isObject(thing) && typeof thing.from === 'string' && typeof thing.to === 'string' && 'message' in thing;

export const isMessageEvent = ({ name, args }: StepStory['events'][number]): boolean =>
  KINDS.includes(name) && isEnvelope(args[0]);

/** Copies of one message cannot be told apart, so the oldest is the one that arrives. */
export function withMessages(story: readonly StepStory[], atStart: Iterable<Envelope>): StepStory[] {
  const waiting = new Map<string, Sending[]>();
  let count = 0;
  const copiesOf = ({ from, to, message }: Envelope<Json>): Sending[] => {
    const key = canonical([from, to, message]);
    if (!waiting.has(key)) waiting.set(key, []);
    return waiting.get(key) as Sending[];
  };
  const send = ({ from, to, message }: Envelope<Json>, sentAt: number): Sending => {
    const sending = { from, to, message, sending: count++, sentAt };
    copiesOf(sending).push(sending);
    return sending;
  };
  for (const envelope of atStart) send({ ...envelope, message: valueToJson(envelope.message) }, 0);

  return story.map((step, index) => ({
    ...step,
    messages: step.events.filter(isMessageEvent).flatMap(({ name, args }) => {
      const [envelope, stays] = args as unknown as [Envelope<Json>, unknown];
      const copies = copiesOf(envelope);
      const sending = name === 'sent' ? send(envelope, index + 1) : stays === true ? copies[0] : copies.shift();
      return sending ? { kind: name as MessageEvent['kind'], ...sending } : [];
    }),
  }));
}

/** The actors of these steps, in the order in which they first appear. */
export function lanesOf(steps: readonly StepStory[]): string[] {
  const lanes = steps.flatMap(({ process, messages = [] }) =>
    messages.length > 0 ? messages.flatMap(({ from, to }) => [from, to]) : process,
  );
  return [...new Set(lanes)];
}

/** The message that a step took from the network, if it took one. */
export const takenIn = ({ messages }: StepStory): MessageEvent | undefined =>
  messages?.find(({ kind }) => kind !== 'sent');

/** A record that says its `type` or `kind` goes by that word. */
export function showMessage(message: Json): { name: string; whole: string } {
  const tag = ['type', 'kind'].find((field) => isObject(message) && typeof message[field] === 'string');
  if (tag === undefined) return { name: showJson(message), whole: showJson(message) };
  const { [tag]: word, ...rest } = message as Record<string, Json>;
  const name = showJson(word);
  return { name, whole: Object.keys(rest).length > 0 ? `${name} ${showJson(rest)}` : name };
}

export function sentence({ kind, from, to, message }: MessageEvent): string {
  const [sender, receiver, what] = [printable(from), printable(to), showMessage(message).whole];
  if (kind === 'sent') return `${sender} sends ${what} to ${receiver}`;
  return kind === 'lost' ? `${what} from ${sender} to ${receiver} is lost` : `${receiver} gets ${what} from ${sender}`;
}
