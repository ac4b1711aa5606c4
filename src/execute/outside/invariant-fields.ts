import { EventEmitter } from 'node:events';
import { HOST, type Invariant } from '../../model/invariant.js';
import { ModelError } from '../../support/errors.js';
import { fieldSuffix } from '../../values/field-names.js';
import { immutableKindOf } from '../../values/immutables.js';
import { isWatchingAmbient } from './ambient.js';

type Stateful = Invariant & { state?: unknown };

function outsideCallbacks(invariant: Invariant, value: unknown): unknown {
  if (!isWatchingAmbient()) return value;
  const field = `${invariant.name}.state`;
  throw new ModelError(`used ${field}, which only the callbacks of ${invariant.name} may use`, { field });
}

/** Points `this.state` at the explored state during callbacks. Outside a search it is the initial value. */
export function bindState(invariant: Stateful): void {
  if (Object.getOwnPropertyDescriptor(invariant, 'state')?.get) return;
  let initial = invariant.state;
  Object.defineProperty(invariant, 'state', {
    enumerable: true,
    get: () => (invariant[HOST] ? invariant[HOST].readState() : outsideCallbacks(invariant, initial)),
    set: (value: unknown) => {
      if (invariant[HOST]) invariant[HOST].writeState(value);
      else initial = outsideCallbacks(invariant, value);
    },
  });
}

/** The keys and values directly inside an object, alternating. Getters are not run. */
function contentsOf(holder: object): unknown[] {
  if (holder instanceof Map || holder instanceof Set) return [...holder.entries()].flat();
  if (holder instanceof Date) return ['time', holder.getTime()];
  return Object.keys(holder).flatMap((key) => [key, Object.getOwnPropertyDescriptor(holder, key)?.value]);
}

/** `immutable` collections, streams and built-ins keep caches and buffers that mean nothing to a verdict. */
function isData(value: unknown): value is object {
  if (typeof value !== 'object' || value === null || immutableKindOf(value)) return false;
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return true;
  if (value instanceof Map || value instanceof Set || value instanceof Date) return true;
  return (
    Object.prototype.toString.call(value) === '[object Object]' && !(value instanceof EventEmitter) && !(HOST in value)
  );
}

const PRIVATE_FIELD = String.raw`this\.(#[\w$]+)(?:\.[\w$]+|\[[^\]]*\])*?`;
const MUTATION = String.raw`\s*(?:\+\+|--|[-+*/%|&^?]{0,2}=(?!=)|\.(?:push|pop|shift|unshift|splice|clear)\()`;
/** An immutable collection has these methods too, but then the result is used. */
const UPDATE_AS_STATEMENT = String.raw`(?:[;{})]|\belse)\s*${PRIVATE_FIELD}\.(?:add|set|delete)\(`;
const PRIVATE_WRITE = new RegExp(
  String.raw`(?:\+\+|--)${PRIVATE_FIELD}|${PRIVATE_FIELD}${MUTATION}|${UPDATE_AS_STATEMENT}`,
);
const METHOD_CALL = /\bthis\.(#?[\w$]+)\(/g;

function outsideStateError(invariant: Invariant, suffix: string, subject = ''): ModelError {
  const field = invariant.name + suffix;
  const rule = 'What an invariant remembers must go in this.state, which the search restores when it backtracks';
  const advice = 'To count calls use this.cover(label), and keep a log in a variable outside the invariant';
  return new ModelError(`${subject}wrote to ${field}, outside its state. ${rule}. ${advice}`, { field });
}

/** The text from an opening brace to the one that closes it. */
function blockAt(text: string, start: number): string {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return text.slice(start, at + 1);
  }
  return '';
}

/** A private method cannot be looked up, so it is cut from the text of its class. */
function sourceOf(invariant: Invariant, method: string): string {
  for (let holder: object | null = invariant; holder; holder = Object.getPrototypeOf(holder)) {
    if (!method.startsWith('#')) {
      const member = Object.getOwnPropertyDescriptor(holder, method);
      if (member) return typeof member.value === 'function' ? String(member.value) : '';
      continue;
    }
    const text = String(holder.constructor);
    const head = new RegExp(String.raw`(?<!\.)${method.replaceAll('$', '\\$&')}\([^()]*\)\s*\{`).exec(text);
    if (head) return blockAt(text, head.index + head[0].length - 1);
  }
  return '';
}

/** Nothing can watch a `#private` field, so the text of a callback and of the methods it calls is the only evidence. */
export function refusePrivateWrites(invariant: Invariant, callback: string): void {
  const methods = new Set([callback]);
  for (const method of methods) {
    const source = sourceOf(invariant, method);
    const field = PRIVATE_WRITE.exec(source)?.slice(1).find(Boolean);
    if (field) throw outsideStateError(invariant, `.${field}`, `${invariant.name}.${method} `);
    for (const [, called] of source.matchAll(METHOD_CALL)) methods.add(called);
  }
}

const MAX_WATCHED_OBJECTS = 10_000;
const QUICK_CHECK_VALUES = 64;

/** Notices writes to an invariant's other fields, which the search would neither restore nor hash. */
export class FieldWatch {
  readonly #invariant: Invariant;
  readonly #snapshots: { holder: object; field: string; contents: unknown[] }[];
  /** How many of the snapshots are small enough to compare after every callback. */
  readonly #quick: number;

  constructor(invariant: Invariant) {
    this.#invariant = invariant;
    this.#snapshots = [{ holder: invariant, field: '', contents: contentsOf(invariant) }];
    const seen = new Set<unknown>();
    let values = 0;
    let quick = 0;
    for (const { field, contents } of this.#snapshots) {
      values += contents.length / 2;
      if (values <= QUICK_CHECK_VALUES) quick++;
      for (let index = 1; index < contents.length && seen.size < MAX_WATCHED_OBJECTS; index += 2) {
        const holder = contents[index];
        if (!isData(holder) || seen.has(holder)) continue;
        seen.add(holder);
        this.#snapshots.push({
          holder,
          field: field || fieldSuffix(contents[index - 1]),
          contents: contentsOf(holder),
        });
      }
    }
    this.#quick = Math.max(quick, 1);
  }

  check(thorough: boolean): void {
    const count = thorough ? this.#snapshots.length : this.#quick;
    for (let index = 0; index < count; index++) {
      const { holder, field, contents } = this.#snapshots[index];
      if (index === 0 && this.#ownFieldsUnchanged(contents)) continue;
      const now = contentsOf(holder);
      const longer = now.length > contents.length ? now : contents;
      const at = longer.findIndex(
        (_, position) => position >= now.length || !Object.is(now[position], contents[position]),
      );
      if (at >= 0) throw outsideStateError(this.#invariant, field || fieldSuffix(longer[at - (at % 2)]));
    }
  }

  /** The common case, without allocating. */
  #ownFieldsUnchanged(contents: readonly unknown[]): boolean {
    let index = 0;
    for (const key in this.#invariant) {
      if (key !== contents[index]) return false;
      if (key !== 'state' && Reflect.get(this.#invariant, key) !== contents[index + 1]) return false;
      index += 2;
    }
    return index === contents.length;
  }
}
