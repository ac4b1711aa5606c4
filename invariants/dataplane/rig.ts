import { type Step, value } from 'everypath';
import type { Family } from './addresses.js';
import type { Config } from './config.js';
import { type BuildOptions, buildPacket, type Headers, type Protocol, parsePacket } from './headers.js';
import { type DataplaneTestPoints, Exchange, showEnds } from './points.js';
import { EMPTY_SLOT, type Setting, type Settings } from './setting.js';
import type { Marks, Packet, Subject } from './subject.js';
import type { Suite } from './suites/suite.js';

/** One use of the subject. A script yields these, so that a search can make them at once and an adapter await them. */
export type Call = (subject: Subject, state: unknown) => unknown;
export type Script<Result = void> = Generator<Call, Result, unknown>;

/** What the rig keeps between steps. */
export interface Memory {
  /** The name of the piece in each slot. */
  pieces: string[];
  /** Null until the first configuration takes effect. */
  family: Family | null;
  protocol: Protocol;
  /** The pieces of an update that was prepared. */
  pending: string[] | null;
  updates: number;
  /** A packet between `receive` and `process`, with its bytes in hexadecimal and the subject's own marks. */
  held: { sent: [string, Marks]; received: [string, Marks] } | null;
}

export const freshMemory = (pieces: readonly string[] = []): Memory => ({
  pieces: [...pieces],
  family: null,
  protocol: 'udp',
  pending: null,
  updates: 0,
  held: null,
});

const copyOf = (marks: Marks): Marks => ({ ...marks, asks: [...marks.asks] });
const stored = ({ bytes, marks }: Packet): [string, Marks] => [Buffer.from(bytes).toString('hex'), marks];
const restored = ([hex, marks]: [string, Marks]): Packet => ({ bytes: Buffer.from(hex, 'hex'), marks });

function returned(method: string, result: unknown): Packet {
  const { bytes, marks } = (result ?? {}) as Partial<Packet>;
  if (bytes instanceof Uint8Array && typeof marks === 'object' && marks !== null) return { bytes, marks };
  throw new TypeError(`the subject's ${method} must return a packet, { bytes, marks }, even one that it drops`);
}

/** Configures a subject, sends it packets, and fires the test points. It lasts for one step. */
export class Rig {
  #setting: Setting | undefined;

  constructor(
    readonly suite: Suite,
    private readonly settings: Settings,
    readonly memory: Memory,
    readonly emit: Step<DataplaneTestPoints>['emit'],
  ) {}

  get setting(): Setting {
    this.#setting ??= this.#settingOf(this.memory.pieces);
    return this.#setting;
  }

  get config(): Config {
    return this.setting.config;
  }

  /** The present pieces, with one slot changed. */
  piecesWith(slot: number, piece: string): string[] {
    const { pieces } = this.memory;
    const changed = Array.from({ length: this.suite.slots }, (_, at) =>
      at === slot ? piece : (pieces[at] ?? EMPTY_SLOT),
    );
    return changed.slice(0, changed.findLastIndex((name) => name !== EMPTY_SLOT) + 1);
  }

  *configure(pieces: readonly string[]): Script {
    const setting = this.#settingOf(pieces);
    this.memory.pieces = [...setting.pieces];
    this.#setting = setting;
    yield (subject, state) => subject.configure?.(setting.config, state);
    this.emit('configured', setting);
  }

  *prepare(pieces: string[]): Script {
    const next = this.#settingOf(pieces);
    this.memory.pending = pieces;
    yield (subject, state) => subject.prepare?.(next.config, state);
    this.emit('update_prepared', next);
  }

  *tick(): Script {
    yield (subject, state) => subject.tick?.(this.config, state);
    this.emit('clock_ticked', this.setting);
  }

  /** Sends a packet, and fires no test point. */
  *exchange(headers: Headers, marks: Marks, options: BuildOptions & Exchange['context'] = {}): Script<Exchange> {
    const bytes = buildPacket(headers, options);
    const out = yield* this.#process(yield* this.#receive({ bytes, marks }));
    return new Exchange(this.setting, { ...headers, bytes, marks }, out, options);
  }

  *send(headers: Headers, marks: Marks, options: BuildOptions & Exchange['context'] = {}): Script<Exchange> {
    const exchange = yield* this.exchange(headers, marks, options);
    this.emit('packet_processed', exchange);
    return exchange;
  }

  /** Takes a packet half way; `release` takes it the rest. */
  *hold(headers: Headers, marks: Marks): Script {
    const sent = { bytes: buildPacket(headers, { isAnswer: true }), marks: value(marks) as Marks };
    this.memory.held = { sent: stored(sent), received: stored(yield* this.#receive(sent)) };
    this.emit('packet_held', showEnds(headers));
  }

  *release(): Script {
    const { held } = this.memory;
    if (!held) return;
    const [sent, received] = [restored(held.sent), restored(held.received)];
    this.memory.held = null;
    const out = yield* this.#process(received);
    const exchange = new Exchange(this.setting, { ...sent, ...parsePacket(sent.bytes) }, out, { wasHeld: true });
    this.emit('packet_processed', exchange);
  }

  *#receive({ bytes, marks }: Packet): Script<Packet> {
    const copy = { bytes: Buffer.from(bytes), marks: copyOf(marks) };
    return returned(
      'receive',
      yield (subject, state) => (subject.receive ? subject.receive(copy, this.config, state) : copy),
    );
  }

  *#process(packet: Packet): Script<Packet> {
    return returned('process', yield (subject, state) => subject.process(packet, this.config, state));
  }

  #settingOf(pieces: readonly string[]): Setting {
    return this.settings(this.memory.family ?? 4, pieces);
  }
}
