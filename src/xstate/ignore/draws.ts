// A machine may draw on the clock or on randomness for an ignored field, or to name a child. A draw that could name one
// gets a value that depends only on a number: the least for which no such name is left anywhere in the state.
import { types } from 'node:util';
import { type AmbientListener, type AmbientUse, isPool } from '../../execute/outside/ambient.js';
import type { ModelError } from '../../support/errors.js';
import { sortedKeys } from '../../values/draft-of.js';
import { showValue } from '../../values/field-names.js';
import type { System } from '../actors/system.js';
import { idOf } from '../state/records.js';
import { currentFields, currentOffset } from './tracking.js';

interface Draw {
  number: number;
  value: unknown;
  /** Matches what an id that was made from the value has of it. */
  mark: RegExp;
  /** Unless it reaches only ignored fields, it must name a child. */
  error: ModelError | undefined;
}

const MAX_DRAWS = 200;
const GOLDEN_RATIO = 0.6180339887498949;

const runsOf = (digits: string, length: number): string[] =>
  Array.from({ length: digits.length - length + 1 }, (_, at) => digits.slice(at, at + length));

/** Bytes that are all alike make one character over and over, in hexadecimal or in a library's alphabet. */
const ALIKE = /(.)\1{6}/;
const byteFor = (number: number): number => (0x11 * (number + 1)) % 0xff;

function standInFor({ name, args }: AmbientUse, number: number): Pick<Draw, 'value' | 'mark'> | undefined {
  if (name === 'crypto.randomUUID') {
    const head = (0xc41d0000 + number).toString(16);
    return { value: `${head}-0123-4567-89ab-cdef01234567`, mark: new RegExp(head) };
  }
  if (name === 'Date.now') {
    const value = 1_234_567_890_000 + number;
    return { value, mark: new RegExp(`${value}|${value.toString(36)}`) };
  }
  if (name === 'Math.random') {
    const value = ((number + 1) * GOLDEN_RATIO) % 1;
    const runs = [36, 16, 10].flatMap((radix) => runsOf(value.toString(radix).slice(2), radix === 36 ? 4 : 6));
    return { value, mark: new RegExp(runs.join('|')) };
  }
  const isSized = name === 'crypto.randomBytes' && args.length === 1;
  if (isSized) return { value: Buffer.alloc(args[0] as number, byteFor(number)), mark: ALIKE };
  return undefined;
}

function someLeaf(thing: unknown, test: (leaf: unknown) => boolean, seen = new Set<unknown>()): boolean {
  if (typeof thing !== 'object' || thing === null) return test(thing);
  if (seen.has(thing)) return false;
  seen.add(thing);
  const parts =
    Symbol.iterator in thing
      ? [...(thing as Iterable<unknown>)]
      : sortedKeys(thing).flatMap((key) => [key, Reflect.get(thing, key)]);
  return parts.some((part) => someLeaf(part, test, seen));
}

/** Answers the draws of one step. */
export class Draws implements AmbientListener {
  readonly #draws: Draw[] = [];
  /** A library's pool of bytes is drawn on several times for one id. By place in the code and children made. */
  readonly #pooled = new Map<string, Draw>();
  readonly #pools = new Map<Uint8Array, Uint8Array>();
  #error: ModelError | undefined;

  constructor(readonly system: System) {}

  hear(use: AmbientUse, real: () => unknown): unknown {
    const error = this.#errorFor(use);
    if (error && this.#draws.length >= MAX_DRAWS) throw error;
    const [bytes] = use.args;
    if (/getRandomValues|randomFillSync/.test(use.name) && types.isUint8Array(bytes))
      return this.#fill(bytes, error, real());
    const number = this.#freeNumber();
    const standIn = use.isCaptured ? undefined : standInFor(use, number);
    if (standIn) this.#draws.push({ ...standIn, number, error });
    else this.#error ??= error;
    return standIn ? standIn.value : real();
  }

  #freeNumber(): number {
    const taken = this.#draws.map(({ number }) => number);
    let number = 0;
    while (taken.includes(number) || number in this.system.state.generatedIds) number++;
    return number;
  }

  /** `result` is the bytes if they were just filled, and otherwise their length. */
  #fill(bytes: Uint8Array, error: ModelError | undefined, result: unknown): unknown {
    const place = `${currentOffset()} ${this.system.made.length}`;
    const draw = this.#pooled.get(place) ?? { number: this.#freeNumber(), value: undefined, mark: ALIKE, error };
    if (!this.#pooled.has(place)) this.#draws.push(draw);
    this.#pooled.set(place, draw);
    if (isPool(bytes) && (result === bytes || !this.#pools.has(bytes))) this.#pools.set(bytes, new Uint8Array(bytes));
    // A Buffer's own method would ask for its length, which is another draw.
    Uint8Array.prototype.fill.call(bytes, byteFor(draw.number));
    return result;
  }

  #errorFor(use: AmbientUse): ModelError | undefined {
    const { ignore = [] } = this.system.blueprint.options;
    const kept = currentFields()?.filter((field) => !ignore.includes(field));
    if (kept?.length === 0) return undefined;
    const list = (kept ? [...ignore, ...kept] : ['FIELD']).map((field) => `'${field}'`).join(', ');
    const line = `fromXState(machine, { ignore: [${list}] })`;
    return use.error(
      kept
        ? `If nothing depends on ${kept.map(showValue).join(' or ')}, leave it out of the state: ${line}`
        : `If it only goes into a field that the assign itself writes out, leave that out of the state: ${line}. ` +
            'Otherwise replace the action or guard with machine.provide',
    );
  }

  /** Comes last in a step, even one that threw. The library gets its own bytes back. */
  finish(): void {
    for (const [pool, bytes] of this.#pools) pool.set(bytes);
    if (this.#error) throw this.#error;
    const { state, made } = this.system;
    const isInState = (test: (leaf: unknown) => boolean): boolean =>
      someLeaf(state, test, new Set([state.generatedIds]));
    for (const { number, value, mark, error } of this.#draws) {
      const unclaimed = made.flatMap(({ address }) => mark.exec(idOf(address))?.[0] ?? []);
      const found = unclaimed.find((text) =>
        sortedKeys(state.generatedIds).every((key) => state.generatedIds[key] !== text),
      );
      if (found !== undefined) state.generatedIds[number] = found;
      // A time that names a child is still a time, if it is kept as a number.
      if (error && (found === undefined || (typeof value === 'number' && isInState((leaf) => leaf === value))))
        throw error;
    }
    for (const number of sortedKeys(state.generatedIds)) {
      const text = state.generatedIds[number];
      if (!isInState((leaf) => typeof leaf === 'string' && leaf.includes(text))) delete state.generatedIds[number];
    }
  }
}
