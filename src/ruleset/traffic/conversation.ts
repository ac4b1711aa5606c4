import type { Delivery, Outcome, Shot } from '../kernel/wire.js';
import { TCP_FLAGS } from '../rules/expressions.js';
import type { Flow, Tuple } from './flow.js';

/** The client sends, or the server replies. */
export type Move = 'send' | 'reply';

export interface Event extends Outcome {
  stage: number;
  move: Move;
  /** The place of such a packet in a new flow: 1 opens it, 2 answers, and 3 and 4 are later ones each way. */
  level: number;
  sent: Tuple;
  /** For a reply, whether it came back to the client as one. */
  arrived: boolean;
}

export const ENDS = ['src', 'sport', 'dst', 'dport'] as const;
const reversed = ({ src, sport, dst, dport }: Tuple): Tuple => ({ src: dst, sport: dport, dst: src, dport: sport });

const [SYN, ACK] = [Number(TCP_FLAGS.syn), Number(TCP_FLAGS.ack)];
const [CLIENT, SERVER] = [1000, 5000];
const SEGMENTS = [
  { flags: SYN, seq: CLIENT, ack: 0 },
  { flags: SYN | ACK, seq: SERVER, ack: CLIENT + 1 },
  { flags: ACK, seq: CLIENT + 1, ack: SERVER + 1 },
  { flags: ACK, seq: SERVER + 1, ack: CLIENT + 1 },
];

/** Both ends of one flow. Each sends what its state allows, and the server answers whatever it saw last. */
export class Conversation {
  readonly events: Event[] = [];
  /** The level of the furthest packet that arrived. */
  reach = 0;
  seen: Delivery | undefined;

  constructor(
    readonly flow: Flow,
    /** The moves to make at each stage. */
    readonly plan: readonly (readonly Move[])[],
  ) {}

  #level(move: Move): number {
    if (move === 'send') return this.reach >= 2 ? 3 : 1;
    return this.reach >= 3 ? 4 : 2;
  }

  /** Undefined if the server has nothing to answer. */
  shot(move: Move, zone: number): Shot | undefined {
    const { flow, seen } = this;
    const segment = SEGMENTS[this.#level(move) - 1];
    if (move === 'send') return { flow, from: flow.in, tuple: flow, zone, segment };
    return seen && { flow, from: seen.at, tuple: reversed(seen), zone, segment };
  }

  record(stage: number, move: Move, { tuple }: Shot, outcome: Outcome): void {
    const { delivery } = outcome;
    const [level, expected] = [this.#level(move), reversed(this.flow)];
    const isBack = delivery?.at === this.flow.in && ENDS.every((end) => delivery[end] === expected[end]);
    const arrived = move === 'send' ? delivery !== undefined : isBack;
    this.events.push({ ...outcome, stage, move, level, sent: tuple, arrived });
    if (!arrived) return;
    this.reach = Math.max(this.reach, level);
    if (move === 'send') this.seen = delivery;
  }
}
