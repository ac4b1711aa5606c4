// Whether an observation is what the model expects. What cannot be seen into is never taken to be equal.
import { isDeepStrictEqual, types } from 'node:util';
import { hasNativePrivateFields } from '../../execute/outside/outside.js';
import { Bag, isValueCollection, ValueMap, ValueSet } from '../../values/collections.js';
import { fieldSuffix } from '../../values/field-names.js';
import { immutableKindOf } from '../../values/types/immutables.js';

/** The loader turns `#private` members into these calls, which keep them in an own property. */
const LOWERED = /\.(on|addField)\(this\b/g;
/** A `#private` member, or a `this` that is handed on, as to the WeakMap into which compilers turn such members. */
const KEEPS_ELSEWHERE = /\.#[\p{ID_Start}$_]|[(,=]\s*this\s*[,);\n]/u;
const NATIVE = /\[native code\]\s*\}\s*$/;

const isRoot = (prototype: object | null): boolean =>
  prototype === null || (Object.getPrototypeOf(prototype) === null && prototype.constructor?.name === 'Object');

/** Built-ins of another realm, as under Jest, have other prototypes but the same names. */
const isBuiltIn = ({ constructor: maker }: object): boolean =>
  typeof maker === 'function' && NATIVE.test(Function.prototype.toString.call(maker));

const sourcesIn = (prototype: object): string[] =>
  Reflect.ownKeys(prototype)
    .flatMap((key) => Object.values(Object.getOwnPropertyDescriptor(prototype, key) as object))
    .filter((member) => typeof member === 'function')
    .map((member) => Function.prototype.toString.call(member));

/** The whole content of an object of a type that we know, apart from its properties. */
function contentOf(object: object): [kind: string, content: unknown] | undefined {
  if (Array.isArray(object)) return ['Array', Array.from(object)];
  if (types.isSet(object) || object instanceof ValueSet) return ['Set', new Set(object)];
  if (types.isMap(object) || object instanceof ValueMap) return ['Map', new Map(object)];
  if (object instanceof Bag) return ['Bag', new Map(Array.from(object, (each) => [each, object.count(each)]))];
  if (types.isDate(object)) return ['Date', object.getTime()];
  if (types.isRegExp(object) || object instanceof URL || object instanceof URLSearchParams)
    return ['text', `${object}`];
  if (types.isBoxedPrimitive(object)) return ['boxed', object.valueOf()];
  if (types.isNativeError(object)) return ['Error', [object.name, object.message]];
  const hex = (...bytes: [ArrayBufferLike, number?, number?]): string => Buffer.from(...bytes).toString('hex');
  if (types.isAnyArrayBuffer(object)) return ['bytes', hex(object)];
  if (ArrayBuffer.isView(object)) return ['bytes', hex(object.buffer, object.byteOffset, object.byteLength)];
  return undefined;
}

function immutableContentOf(object: object): [kind: string, content: unknown] | undefined {
  const kind = immutableKindOf(object);
  if (!kind) return undefined;
  const items = Array.from(object as Iterable<unknown>);
  return [`immutable ${kind}`, kind === 'Map' || kind === 'Set' ? new Set(items) : items];
}

/** The prototypes of an object that are neither `Object`'s nor those of a type that we know. */
function classesOf(object: object, isKnown: boolean): object[] {
  const ours = [ValueSet, ValueMap, Bag, URL, URLSearchParams, Buffer].map(({ prototype }): object => prototype);
  const classes: object[] = [];
  for (let each = Object.getPrototypeOf(object); !isRoot(each); each = Object.getPrototypeOf(each)) {
    if (isKnown && (ours.includes(each) || isBuiltIn(each))) break;
    classes.push(each);
  }
  return classes;
}

const secretive = new WeakMap<object, boolean>();

function keepsElsewhere(prototype: object): boolean {
  if (!secretive.has(prototype)) {
    const isSecretive = sourcesIn(prototype).some(
      (source) => NATIVE.test(source) || KEEPS_ELSEWHERE.test(source.replace(LOWERED, '')),
    );
    secretive.set(prototype, isSecretive);
  }
  return secretive.get(prototype) as boolean;
}

/** Copies values into plain data that shows all that can be seen of them. */
class Exposer {
  /** The places whose content could not be seen. */
  readonly unseen: string[] = [];
  readonly #copies = new Map<object, object>();
  readonly #marks = new Map<unknown, number>();

  /** With `marksUnseen`, what cannot be seen is equal only to itself. Without, it is equal to all of its kind. */
  constructor(readonly marksUnseen: boolean) {}

  expose(value: unknown, path: string): unknown {
    if (Object(value) !== value) return value === 0 ? 0 : value;
    const object = value as object;
    const known = this.#copies.get(object);
    if (known) return known;
    const copy = {};
    this.#copies.set(object, copy);
    return Object.assign(copy, this.#parts(object, path));
  }

  #parts(object: object, path: string): object {
    if (typeof object === 'function') return { kind: 'function', unseen: this.#mark(object, `${path} is a function`) };
    const immutable = immutableContentOf(object);
    if (immutable) return { kind: immutable[0], content: this.#content(immutable[1], path) };
    const [kind, content] = contentOf(object) ?? [];
    const classes = classesOf(object, kind !== undefined);
    const name = object.constructor?.name;
    const isPlain = classes.length === 0 && kind !== 'Error';
    const keys = this.#keysOf(object, kind);
    const shown = keys.filter((key) => !isPlain || Object.prototype.propertyIsEnumerable.call(object, key));
    const isHiding =
      shown.length < keys.length ||
      (classes.length > 0 && kind === undefined && hasNativePrivateFields(object)) ||
      (types.isProxy(object) && kind === undefined && keys.length === 0) ||
      classes.some(keepsElsewhere);
    const what = classes.length > 0 ? `an instance of ${name}` : 'an object';
    return {
      kind,
      name: classes.length > 0 || ['bytes', 'text'].includes(kind ?? '') ? name : undefined,
      content: this.#content(content, path),
      fields: Object.fromEntries(
        shown.map((key) => [key, this.expose(Reflect.get(object, key), path + fieldSuffix(String(key)))]),
      ),
      // Two classes of one name may have captured different variables.
      unseen:
        (isHiding || classes.length > 0) && this.#mark(isHiding ? object : classes[0], `${path} is ${what}`, isHiding),
    };
  }

  #keysOf(object: object, kind: string | undefined): PropertyKey[] {
    if (kind === 'bytes' || kind === 'text' || kind === 'boxed' || isValueCollection(object)) return [];
    const isContent = (key: PropertyKey): boolean =>
      kind === 'Array' ? /^(length|\d+)$/.test(String(key)) : kind === 'Error' && key === 'stack';
    return Reflect.ownKeys(object).filter((key) => !isContent(key));
  }

  #content(content: unknown, path: string): unknown {
    if (Array.isArray(content)) return content.map((item, index) => this.expose(item, `${path}[${index}]`));
    if (!(content instanceof Set || content instanceof Map)) return content;
    return new Set(Array.from(content as Iterable<unknown>, (item) => this.expose(item, `${path}[…]`)));
  }

  #mark(unseen: object, place: string, isCertain = true): number | false {
    if (!this.marksUnseen) return false;
    if (isCertain) this.unseen.unshift(place);
    else this.unseen.push(place);
    if (!this.#marks.has(unseen)) this.#marks.set(unseen, this.#marks.size + 1);
    return this.#marks.get(unseen) as number;
  }
}

/** Structural equality. If the two differ only in what cannot be seen, it gives the words for such a place instead. */
export function compare(observed: unknown, expected: unknown): boolean | string {
  const areEqual = (exposer: Exposer): boolean =>
    isDeepStrictEqual(exposer.expose(expected, 'expected'), exposer.expose(observed, 'observed'));
  const strict = new Exposer(true);
  if (areEqual(strict)) return true;
  return (
    strict.unseen.length > 0 && areEqual(new Exposer(false)) && `${strict.unseen[0]}, whose content cannot be seen`
  );
}
