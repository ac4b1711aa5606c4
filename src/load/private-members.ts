// What `#names` do at run time, once lower-private.ts has rewritten them. Their values are ordinary data, so they
// survive a copy of the object and can be reached through a proxy of it.

const PRIVATE = Symbol.for('everypath.private');
/** The key under which rewritten code finds `PrivateScope` on `globalThis`. */
export const SCOPE_KEY = 'everypath.privateScope';

type Fields = Record<string, unknown>;
type Method = (...args: unknown[]) => unknown;
export type Declaration = [name: string, kind: 'field' | 'method', isStatic: boolean];

interface Member {
  get(object: unknown): unknown;
  set(object: unknown, value: unknown): void;
}

const isObject = (value: unknown): value is object =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

const fieldsOf = (object: unknown): Fields | undefined =>
  isObject(object) && Object.hasOwn(object, PRIVATE) ? (object as { [PRIVATE]: Fields })[PRIVATE] : undefined;

function ensureFields(object: object): Fields {
  if (!Object.hasOwn(object, PRIVATE)) {
    Object.defineProperty(object, PRIVATE, { value: {}, writable: true, configurable: true });
  }
  return fieldsOf(object) as Fields;
}

/** The names that each class declares for its instances, by prototype. */
const declaredBy = new WeakMap<object, string[]>();
/** Objects that have a class's methods already, and not yet its first field. */
const awaitingField = new WeakMap<object, PrivateName>();
/** Whether the optional chain that is being evaluated has just stopped short. */
let chainStopped = false;
let classCount = 0;

class PrivateName implements Member {
  readonly symbol: symbol;
  owner: { prototype: object } | undefined;
  /** Its key in an instance of the class, and in another object that a base constructor returned. */
  key = '';
  foreignKey = '';
  descriptor: PropertyDescriptor = {};
  /** The name whose entry shows that an object has this one. A method has no entry of its own. */
  witness: PrivateName = this;

  constructor(
    readonly text: string,
    readonly isField: boolean,
    readonly isStatic: boolean,
  ) {
    this.symbol = Symbol(text);
  }

  keyIn(object: object): string {
    const { owner } = this;
    const isOurs = this.isStatic
      ? object === owner
      : owner !== undefined && Object.prototype.isPrototypeOf.call(owner.prototype, object);
    return isOurs ? this.key : this.foreignKey;
  }

  isIn(object: unknown): boolean {
    if (this.isStatic && !this.isField) return object === this.owner;
    const fields = fieldsOf(object);
    if (fields === undefined) return false;
    if (this.witness.keyIn(object as object) in fields) return true;
    return !this.isField && awaitingField.get(object as object) === this.witness;
  }

  add(object: object, value: unknown): Fields {
    const fields = ensureFields(object);
    const key = this.keyIn(object);
    if (key in fields) throw new TypeError(`Cannot initialize ${this.text} twice on the same object`);
    fields[key] = value;
    awaitingField.delete(object);
    return fields;
  }

  get(object: unknown): unknown {
    if (this.isField) {
      const value = fieldsOf(object)?.[this.keyIn(object as object)];
      if (value !== undefined || this.isIn(object)) return value;
    } else if (this.isIn(object)) {
      const { value, get } = this.descriptor;
      if (!value && !get) throw new TypeError(`'${this.text}' was defined without a getter`);
      return value ?? get?.call(object);
    }
    throw new TypeError(`Cannot read private member ${this.text} from an object whose class did not declare it`);
  }

  set(object: unknown, value: unknown): void {
    if (!this.isIn(object)) {
      throw new TypeError(`Cannot write private member ${this.text} to an object whose class did not declare it`);
    }
    if (this.isField) (fieldsOf(object) as Fields)[this.keyIn(object as object)] = value;
    else if (this.descriptor.set) this.descriptor.set.call(object, value);
    else if (this.descriptor.get) throw new TypeError(`'${this.text}' was defined without a setter`);
    else throw new TypeError(`Private method '${this.text}' is not writable`);
  }
}

/** Stands for `object.#name`, wherever that may be read, written or called. */
class Reference {
  member = undefined as unknown as Member;

  constructor(
    readonly names: Map<string, PrivateName>,
    readonly object: unknown,
  ) {}

  at(name: string): this {
    this.member = this.names.get(name) as PrivateName;
    return this;
  }

  get value(): unknown {
    return this.member.get(this.object);
  }

  set value(value: unknown) {
    this.member.set(this.object, value);
  }

  get callee(): unknown {
    return bound(this.value, this.object);
  }

  /** An ordinary method, for `object[key]?.().#name`. */
  method(key: PropertyKey): unknown {
    return bound((this.object as Record<PropertyKey, unknown>)[key], this.object);
  }
}

const bound = (method: unknown, object: unknown): unknown =>
  typeof method === 'function' ? (...args: unknown[]) => Reflect.apply(method as Method, object, args) : method;

/** The `#names` of one evaluation of one class. */
export class PrivateScope {
  readonly #names = new Map<string, PrivateName>();
  /** Shows that an instance has the class's methods, if there are any. */
  #witness: PrivateName | undefined;

  constructor(declarations: Declaration[]) {
    for (const [name, kind, isStatic] of declarations) {
      this.#names.set(name, new PrivateName(`#${name}`, kind === 'field', isStatic));
    }
  }

  /** A class's fields define this property again, each in its turn, which keeps their order. */
  get fieldsKey(): symbol {
    return PRIVATE;
  }

  methodKey(name: string): symbol {
    return this.#name(name).symbol;
  }

  /** Runs before the class's static members. */
  bind(owner: Method, inferredName?: string): void {
    if (inferredName && Object.getOwnPropertyDescriptor(owner, 'name')?.value === '') {
      Object.defineProperty(owner, 'name', { value: inferredName });
    }
    const inherited: string[] = [];
    for (let above = owner.prototype; above; above = Object.getPrototypeOf(above)) {
      inherited.push(...(declaredBy.get(above) ?? []));
    }
    const ofInstances = [...this.#names.values()].filter((name) => !name.isStatic);
    declaredBy.set(
      owner.prototype,
      ofInstances.map((name) => name.text),
    );
    const method = ofInstances.find((name) => !name.isField);
    this.#witness = method && (ofInstances.find((name) => name.isField) ?? method);
    classCount++;
    for (const name of this.#names.values()) {
      const repeats = name.isStatic ? 0 : inherited.filter((text) => text === name.text).length;
      name.owner = owner;
      name.key = repeats > 0 ? `${name.text}@${repeats + 1}` : name.text;
      name.foreignKey = `${name.text}@${owner.name}.${classCount}`;
      if (name.isField) continue;
      name.witness = this.#witness ?? name;
      name.descriptor = Object.getOwnPropertyDescriptor(name.isStatic ? owner : owner.prototype, name.symbol) ?? {};
      if (name.descriptor.value) Object.defineProperty(name.descriptor.value, 'name', { value: name.text });
    }
  }

  /** Runs before an instance's fields, which may call its methods. */
  addMethods(object: object): Fields {
    const witness = this.#witness as PrivateName;
    if (!witness.isField) return witness.add(object, true);
    awaitingField.set(object, witness);
    return ensureFields(object);
  }

  addField(object: object, name: string, value: unknown): Fields {
    return this.#name(name).add(object, value);
  }

  /** Runs after an instance's fields, whose definitions made the property enumerable. */
  hideFields(object: object): object {
    return Object.defineProperty(object, PRIVATE, { enumerable: false });
  }

  has(name: string, object: unknown): boolean {
    if (isObject(object)) return this.#name(name).isIn(object);
    throw new TypeError(`Cannot use 'in' operator to search for '#${name}' in ${String(object)}`);
  }

  on(object: unknown): Reference {
    return new Reference(this.#names, object);
  }

  /** Wraps what stands before a `?.`. If the chain stops there, the next code to run is `onChain`. */
  optional(value: unknown): unknown {
    chainStopped = value === undefined || value === null;
    return value;
  }

  /** As `on`, unless the chain has stopped. `goesOn` leaves that known to the next `onChain`. */
  onChain(object: unknown, goesOn = false): Reference | undefined {
    if (!chainStopped) return this.on(object);
    chainStopped = goesOn;
    return undefined;
  }

  #name(name: string): PrivateName {
    return this.#names.get(name) as PrivateName;
  }
}
