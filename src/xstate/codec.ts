import { isView } from '../values/draft-of.js';
import { immutableKindOf } from '../values/immutables.js';

// State is plain data, but contexts and events also hold actors, errors, dates and functions. These become marks.

const MARK = '$xstate';

export interface Mark {
  [MARK]: 'actor' | 'stopped' | 'error' | 'date' | 'function';
  [field: string]: unknown;
}

export interface ActorMarks {
  markOf(value: object): Mark | undefined;
  actorOf(mark: Mark): unknown;
}

export const actorMark = (address: string, isStopped: boolean): Mark => ({
  [MARK]: isStopped ? 'stopped' : 'actor',
  address,
});

export const isStoppedMark = (mark: Mark): boolean => mark[MARK] === 'stopped';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isMark = (value: unknown): value is Mark => isObject(value) && MARK in value;
const tagOf = (value: object): string => Object.prototype.toString.call(value).slice(8, -1);

function isRecord(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return (prototype === null || Object.getPrototypeOf(prototype) === null) && !immutableKindOf(value);
}

/** The engine refuses anything deeper, and with it any cycle. */
const DEEPEST = 256;

/** A copy in which `replace` has had its say on every value, outermost first. It returns undefined to go inside. */
function rebuild(value: unknown, replace: (value: object) => unknown, depth = 0): unknown {
  if (!isObject(value) && typeof value !== 'function') return value;
  const replacement = replace(value);
  if (replacement !== undefined) return replacement;
  if (depth > DEEPEST) throw new RangeError(`a context or event contains itself, or is over ${DEEPEST} levels deep`);
  const inner = (item: unknown): unknown => rebuild(item, replace, depth + 1);
  if (Array.isArray(value)) return value.map(inner);
  const tag = tagOf(value);
  if (tag === 'Set') return new Set([...(value as Set<unknown>)].map(inner));
  if (tag === 'Map') return new Map([...(value as Map<unknown, unknown>)].map((entry) => entry.map(inner) as [0, 0]));
  if (typeof value === 'function' || !isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item)]));
}

/** A copy in which the marks of one actor say that it has stopped, or undefined if there were none. */
export function withActorStopped<Value>(value: Value, address: string): Value | undefined {
  let found = false;
  const copy = rebuild(value, (item) => {
    if (!isMark(item) || item[MARK] !== 'actor' || item.address !== address) return undefined;
    found = true;
    return actorMark(address, true);
  });
  return found ? (copy as Value) : undefined;
}

export class Codec {
  /** Goes up with each mark made. */
  marks = 0;
  readonly #functions: unknown[] = [];
  readonly #errorTypes = new Map<string, object>();

  /** Functions have no structure to compare, so only those seen before the search can be told apart. */
  learn(value: unknown): void {
    rebuild(value, (item) => {
      if (typeof item === 'function' && !this.#functions.includes(item)) this.#functions.push(item);
      if (tagOf(item) === 'Error') this.#markError(item as Error, undefined);
      return undefined;
    });
  }

  encode<Value>(value: Value, actors: ActorMarks): Value {
    return rebuild(value, (item) => {
      if (isView(item)) return item;
      const mark = actors.markOf(item) ?? this.#markOf(item, actors);
      if (mark) this.marks++;
      return mark;
    }) as Value;
  }

  /** Always a fresh copy, with no views in it. */
  decode<Value>(value: Value, actors: ActorMarks): Value {
    return rebuild(value, (item) => (isMark(item) ? this.#revive(item, actors) : undefined)) as Value;
  }

  #markOf(value: object, actors: ActorMarks): Mark | undefined {
    if (typeof value === 'function') {
      const index = this.#functions.indexOf(value);
      return index < 0 ? undefined : { [MARK]: 'function', index };
    }
    const tag = tagOf(value);
    if (tag === 'Date') return { [MARK]: 'date', time: (value as Date).getTime() };
    return tag === 'Error' ? this.#markError(value as Error, actors) : undefined;
  }

  #markError(error: Error, actors: ActorMarks | undefined): Mark {
    const type = error.constructor.name;
    this.#errorTypes.set(type, Object.getPrototypeOf(error));
    const fields = { ...error, ...('cause' in error && { cause: error.cause }), message: error.message };
    return { [MARK]: 'error', type, fields: actors ? this.encode(fields, actors) : fields };
  }

  #revive(mark: Mark, actors: ActorMarks): unknown {
    if (mark[MARK] === 'function') return this.#functions[mark.index as number];
    if (mark[MARK] === 'date') return new Date(mark.time as number);
    if (mark[MARK] !== 'error') return actors.actorOf(mark);
    const { message, ...fields } = this.decode(mark.fields as Error, actors);
    const prototype = this.#errorTypes.get(mark.type as string) ?? Error.prototype;
    return Object.assign(Object.setPrototypeOf(new Error(message), prototype), fields);
  }
}
