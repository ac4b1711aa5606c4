// What an execution did, for people. Only a few executions have one, since stacks are dear.
import { inspect, types } from 'node:util';
import type { TraceStep } from '../../trace/types.js';
import { type Json, valueToJson } from '../../values/json.js';
import { here, lineOf } from '../host/callers.js';
import { outside } from '../host/shims.js';
import type { TimedStory } from '../types.js';
import { Awaits } from './awaits.js';
import type { Execution } from './execution.js';
import type { Move } from './moves.js';
import type { Request } from './operation.js';
import type { Scheduled } from './timers.js';

const LONGEST_VALUE = 100;
/** A very long execution has lines for its first calls only. */
const MOST_SITES = 2000;
const TICKS_SHOWN = 3;

interface Note {
  text: string;
  /** What must be the same each time, if the note is of a call. Arguments may hold ids from a counter. */
  call?: string;
  sites?: (Error | undefined)[];
}

interface Step {
  action: string;
  lane: string;
  time: number;
  notes: Note[];
  choices: Json[];
  picks: number[];
}

export function showValue(value: unknown): string {
  const text = outside(() => {
    if (types.isNativeError(value)) return `${value.name}: ${value.message}`;
    if (typeof value === 'object' && value && Reflect.get(value, Symbol.toStringTag) === 'Response')
      return `Response ${(value as Response).status}`;
    return inspect(value, { depth: 2, breakLength: Infinity, compact: true, maxArrayLength: 10 });
  }).replace(/\n\s*/g, ' ');
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…` : text;
}

const atLine = (line: string | undefined): string => (line ? ` at ${line}` : '');

export class Timeline {
  readonly awaits = new Awaits();
  readonly #steps: Step[] = [];
  readonly #counts = new Map<string, number>();
  readonly #names = new Set<string>();
  readonly #timerSites = new Map<Scheduled, Error | undefined>();
  #sites = 0;
  /** The timer that was still firing at the end, and where it was set. */
  #ticking: { name: string; site?: Error } | undefined = undefined;

  /** The second `read` is `read#2`. */
  nameFor(name: string): string {
    let ordinal = this.#counts.get(name) ?? 0;
    let unique: string;
    do unique = ++ordinal === 1 ? name : `${name}#${ordinal}`;
    while (this.#names.has(unique));
    this.#counts.set(name, ordinal);
    this.#names.add(unique);
    return unique;
  }

  beginStep({ label, task }: Move): void {
    if (this.#steps.length === 0) this.awaits.start();
    this.#steps.push({ action: label, lane: task.lane, time: 0, notes: [], choices: [], picks: [] });
  }

  endStep(time: number): void {
    (this.#steps.at(-1) as Step).time = time;
  }

  close(execution: Execution): void {
    this.awaits.stop(execution);
    const [timer] = execution.loop.timers;
    if (timer) this.#ticking = { name: timer.label.replace(/ fires$/, ''), site: this.#timerSites.get(timer) };
    // A replay goes on by itself where its steps end.
    if (execution.failure?.kind === 'hang') this.#steps.length -= Math.max(0, execution.idleTicks - 1 - TICKS_SHOWN);
  }

  note(text: string, call?: string, ...sites: Note['sites'] & {}): void {
    this.#steps.at(-1)?.notes.push({ text, call, sites });
  }

  show(verb: string, value: unknown): void {
    this.note(`${verb} ${showValue(value)}`);
  }

  called(name: string, { isSpawn, args, wrappedAt }: Request): void {
    const call = `${isSpawn ? 'spawns' : 'calls'} ${name}`;
    this.note(args ? `${call}(${args.map(showValue).join(', ')})` : call, call, this.#here(), wrappedAt);
  }

  scheduled(entry: Scheduled, name: string): void {
    const site = this.#here();
    this.#timerSites.set(entry, site);
    this.note(`sets ${name}`, `sets ${name}`, site);
  }

  chose(name: string, value: unknown, pick: number): void {
    this.note(`chooses ${name}: ${showValue(value)}`, `chooses ${name}`, this.#here());
    const step = this.#steps.at(-1);
    step?.choices.push(Object(value) === value || typeof value === 'symbol' ? showValue(value) : valueToJson(value));
    step?.picks.push(pick);
  }

  emitted(point: string, args: unknown[]): void {
    this.note(`» ${point}(${args.map(showValue).join(', ')})`, `emits ${point}`, this.#here());
  }

  #here(): Error | undefined {
    return this.#sites++ < MOST_SITES ? here() : undefined;
  }

  get ticking(): string | undefined {
    return this.#ticking && `${this.#ticking.name}${atLine(lineOf(this.#ticking.site)).replace(' at', ', set at')}`;
  }

  toTrace(): { initial: number; trace: TraceStep[]; story: TimedStory[] } {
    const told = ({ text, sites = [] }: Note): string => text + atLine(lineOf(...sites));
    return {
      initial: 0,
      trace: this.#steps.map(({ action, choices, picks }) => ({ action, choices, ...(picks.length > 0 && { picks }) })),
      story: this.#steps.map(({ lane, time, picks, notes }) => {
        return { process: lane, time, picks, events: [], changes: [], told: notes.map(told) };
      }),
    };
  }

  /** The first call that one of two executions made and the other did not. */
  differenceFrom(other: Timeline): { first?: string; later?: string; site?: Error } | undefined {
    const [mine, theirs] = [this, other].map((timeline) =>
      timeline.#steps
        .flatMap(({ action, notes }) => [{ text: '', call: action } as Note, ...notes])
        .filter(({ call }) => call),
    );
    let index = 0;
    while (index < mine.length && mine[index].call === theirs[index]?.call) index++;
    const pair = [mine[index], theirs[index]];
    if (!pair[0] && !pair[1]) return undefined;
    const [first, later] = pair.map((note) => note?.call && note.call + atLine(lineOf(...(note.sites ?? []))));
    return { first, later, site: pair.flatMap((note) => note?.sites ?? []).find(Boolean) };
  }
}
