import { DRAFT } from '../../values/intern.js';
import type { CollectionDraft, MapDraft, SetDraft } from './collection.js';
import { inspectable } from './draft.js';
import { EntryIterator, MemberIterator, type Reader } from './iterators.js';

const valueAt: Reader<unknown> = (draft, index) => draft.valueAt(index);
const keyAt: Reader<unknown> = (draft, index) => draft.context.readOnly(draft.keys[index]);
const entryAt: Reader<[unknown, unknown]> = (draft, index) => [keyAt(draft, index), draft.valueAt(index)];
const memberTwiceAt: Reader<[unknown, unknown]> = (draft, index) => [draft.valueAt(index), draft.valueAt(index)];

// These inherit from Map.prototype and Set.prototype without being real ones. So `instanceof` holds, and a built-in
// that reaches for the real contents throws where a subclass would let it see an empty collection.

export abstract class CollectionFacade {
  readonly [DRAFT]: CollectionDraft;

  constructor(draft: CollectionDraft) {
    this[DRAFT] = draft;
  }

  abstract entries(): EntryIterator<[unknown, unknown]>;

  get size(): number {
    return this[DRAFT].size();
  }

  has(key: unknown): boolean {
    return this[DRAFT].find(this[DRAFT].keyFor(key)) >= 0;
  }

  delete(key: unknown): boolean {
    return this[DRAFT].remove(this[DRAFT].keyFor(key));
  }

  clear(): void {
    this[DRAFT].clear();
  }

  forEach(visit: (value: unknown, key: unknown, collection: this) => void, receiver?: unknown): void {
    for (const [key, value] of this.entries()) visit.call(receiver, value, key, this);
  }
}

export class MapFacade extends CollectionFacade {
  get(key: unknown): unknown {
    const index = this[DRAFT].find(this[DRAFT].keyFor(key));
    return index < 0 ? undefined : this[DRAFT].valueAt(index);
  }

  set(key: unknown, value: unknown): this {
    (this[DRAFT] as MapDraft).assign(key, value);
    return this;
  }

  keys(): EntryIterator<unknown> {
    return new EntryIterator(this[DRAFT], keyAt);
  }

  values(): EntryIterator<unknown> {
    return new EntryIterator(this[DRAFT], valueAt);
  }

  entries(): EntryIterator<[unknown, unknown]> {
    return new EntryIterator(this[DRAFT], entryAt);
  }

  [Symbol.iterator](): EntryIterator<[unknown, unknown]> {
    return this.entries();
  }
}

export class SetFacade extends CollectionFacade {
  add(value: unknown): this {
    (this[DRAFT] as SetDraft).add(value);
    return this;
  }

  keys(): MemberIterator {
    return this.values();
  }

  values(): MemberIterator {
    return new MemberIterator(this[DRAFT]);
  }

  entries(): EntryIterator<[unknown, unknown]> {
    return new EntryIterator(this[DRAFT], memberTwiceAt);
  }

  [Symbol.iterator](): MemberIterator {
    return this.values();
  }
}

function inherit(facade: { prototype: object }, builtIn: { prototype: object }): void {
  // Only an assignment to a property that no collection has gets this far up the chain.
  const backstop = new Proxy(Object.create(builtIn.prototype), {
    set: (_target, key, _value, receiver: CollectionFacade) =>
      receiver[DRAFT].refuse(`assigning the property "${String(key)}", in place of calling set or add,`),
  });
  const members = Object.getOwnPropertyDescriptors(CollectionFacade.prototype);
  const shared = Object.create(backstop, { ...members, [DRAFT]: { value: undefined, writable: true } });
  Object.setPrototypeOf(inspectable(facade.prototype), shared);
  // `new value.constructor(value)` is how many libraries copy a collection.
  Object.defineProperty(facade.prototype, 'constructor', { value: builtIn });
}
inherit(MapFacade, Map);
inherit(SetFacade, Set);

// Newer engines have `union` and its kin. They get a real set of read-only members.
for (const name of Object.getOwnPropertyNames(Set.prototype)) {
  if (name in CollectionFacade.prototype || Object.hasOwn(SetFacade.prototype, name)) continue;
  function value(this: SetFacade, other: Iterable<unknown>): unknown {
    const draft = this[DRAFT];
    const canonical = (members: Iterable<unknown>): Set<unknown> =>
      new Set(Array.from(members, (member) => draft.context.readOnly(draft.keyFor(member))));
    return Reflect.get(Set.prototype, name).call(canonical(this), canonical((other as Set<unknown>).keys()));
  }
  Object.defineProperty(SetFacade.prototype, name, { value });
}
