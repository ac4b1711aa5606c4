import { ModelError } from '../../support/errors.js';
import { draftOf } from '../../values/draft-of.js';
import { fieldName } from '../../values/field-names.js';
import type { OrderChanged, Orders } from '../../values/terms/orders.js';
import { type TermStore, UnsupportedValue } from '../../values/terms/store.js';
import { Term } from '../../values/terms/term.js';
import { atomOf, isPrimitive, termOfAtom } from '../../values/types/atoms.js';
import { iterationOf, showsOrder } from '../../values/types/immutables.js';
import { isValueKind, type ObjectType, typeNamed } from '../../values/types/registry.js';
import type { Hints } from '../diagnosis/hints.js';
import type { Tracer } from '../diagnosis/tracer.js';
import type { LengthUses } from '../lengths/length-uses.js';
import { patchDuringRuns } from '../outside/patches.js';
import type { Scanner } from '../scans/scanner.js';
import type { Probe } from '../slots/derivations.js';
import type { Layout } from '../slots/layout.js';
import type { Shape } from '../slots/shape.js';
import { ArrayDraft } from './array.js';
import { CollectionDraft } from './collection.js';
import { Draft, type Root, type Unopened } from './draft.js';
import { ObjectDraft } from './object.js';
import { RecordDraft } from './record.js';
import { ValueCollectionDraft } from './value-collection.js';

export const NOBODY = -1;
export const MODEL_OWNER = 0;
/** A shared object may be the model's and an invariant's at once. */
const ANYONE = -2;

/** What all the runs of one search have in common. */
export interface Environment {
  readonly store: TermStore;
  readonly orders: Orders;
  /** Of each part of a state: the model's, then each invariant's. The list of shared objects follows them. */
  readonly paths: readonly string[];
  readonly hints: Hints;
}

/** Where drafts get the values of slots, and thereby leave a record of having read them. */
export interface SlotReader {
  /** The value, with no record. */
  peek(slot: number): Term;
  read(slot: number): Term;
  readAll(shape: Shape): Term;
  /** False if the slot as a whole counts as read from now on. */
  probe(slot: number, probe: Probe): boolean;
  /** Without it, code that gets the length of an array has read that length. */
  readonly lengthUses?: LengthUses;
}

/** For contexts whose drafts all stand on terms, and so never ask for a slot. */
export const NO_SLOTS = undefined as unknown as SlotReader;

/** Reads the state at `base`, and keeps no record. */
export function unrecorded(layout: Layout, states: Int32Array, base: number): SlotReader {
  const read = (slot: number): Term => layout.values[slot][states[base + slot]];
  return { peek: read, read, readAll: (shape) => layout.join(shape, read), probe: () => false };
}

function draftClassFor(
  { kind }: Unopened,
  { constants }: TermStore,
): new (
  ...args: ConstructorParameters<typeof Draft>
) => Draft {
  if (kind === 'record') return RecordDraft;
  if (kind === 'array') return ArrayDraft;
  if ((kind === 'set' || kind === 'map') && !constants.callsBuiltInsDirectly) return CollectionDraft;
  return kind && isValueKind(kind) ? ValueCollectionDraft : ObjectDraft;
}

/** That of the run that is under way. */
export const running: { context: Context | undefined } = { context: undefined };
const watchedPrototypes = new WeakSet<object>();

/** Opens drafts for user code, and decides who may write them. */
export class Context {
  readonly store: TermStore;
  readonly hints: Hints;
  /** Whether every object is opened at once, which a debugger or a failed assertion needs to show it. */
  isEager = false;
  /** Whether a read that goes unseen could matter. */
  recordsReads = true;
  /** Set while the engine itself looks at drafts. */
  isPeeking = false;
  tracer: Tracer | undefined = undefined;
  /** The first rule that was broken. */
  fault: ModelError | undefined = undefined;
  /** Set once the search must start again, whatever user code makes of the throw. */
  restart: OrderChanged | undefined = undefined;
  scanner: Scanner | undefined = undefined;
  wrote = false;
  /** Goes up at each write. */
  writes = 0;
  /** Whether anything but a primitive was stored. Without that, nothing can have come to be shared. */
  storedObject = false;
  readShares = false;
  /** The drafts that can be written unseen. */
  scanned: Draft[] = [];
  /** By their number. */
  readonly sharedDrafts: Draft[] = [];
  /** The context that hears of its faults: that of the run, for the state from which a step started. */
  run: Context = this;
  #writer = NOBODY;
  #hasLostImmutables = false;
  readonly #plainType: ObjectType;

  constructor(
    readonly environment: Environment,
    readonly slots: SlotReader,
    /** The list of shared objects, or its slot. */
    readonly shared?: Unopened,
  ) {
    this.store = environment.store;
    this.hints = environment.hints;
    this.#plainType = typeNamed(undefined, this.store.constants);
  }

  /** Whose drafts the running code may change. */
  get writer(): number {
    return this.#writer;
  }

  /** What the last writer did unseen is found here, while it is known who that was. */
  set writer(next: number) {
    if (this.scanned.length > 0) this.#scan();
    this.#writer = next;
  }

  /** As `wrote`, but also looks for what was written unseen. */
  hasWritten(): boolean {
    this.#scan();
    return this.wrote;
  }

  #scan(): void {
    try {
      for (let index = 0; index < this.scanned.length; index++) this.scanned[index].scan();
    } catch (error) {
      if (!(error instanceof ModelError)) throw error;
    }
  }

  beforeWrite(draft: Draft, key: unknown): void {
    this.wrote = true;
    this.writes++;
    const { owner } = draft.root;
    if (owner === this.#writer || (owner === ANYONE && this.#writer !== NOBODY)) return;
    const field = fieldName(draft.pathTo(key));
    const rule = 'Only an action may change the model, and only an invariant its own this.state';
    this.fail(new ModelError(`wrote to ${field}, which is read-only there. ${rule}`, { field }));
  }

  noteStore(item: unknown): void {
    if (isPrimitive(item)) return;
    this.storedObject = true;
    this.tracer?.stored(item);
  }

  /** Throws the error, and remembers it in case user code catches it. */
  fail(error: ModelError): never {
    this.run.fault ??= error;
    throw error;
  }

  restartFor(change: OrderChanged): never {
    this.run.restart ??= change;
    throw change;
  }

  typeNamed(type: string | undefined): ObjectType {
    return type === undefined ? this.#plainType : typeNamed(type, this.store.constants);
  }

  /** Nothing for what is no atom, even if it could not be stored. */
  termOfAtom(thing: unknown): Term | undefined {
    if (isPrimitive(thing)) return this.store.primitive(thing);
    try {
      return typeof thing === 'object' && draftOf(thing as object) ? undefined : termOfAtom(this.store, thing);
    } catch (error) {
      if (error instanceof UnsupportedValue) return undefined;
      throw error;
    }
  }

  /** Records the read of a slot that guarantees nothing. */
  readSlot({ slot, shares }: Shape): void {
    if (this.isPeeking) return;
    this.slots.read(slot);
    if (!shares) return;
    this.readShares = true;
    this.slots.read((this.shared as Shape).slot);
  }

  /** What a container holds at first for an item: an atom as itself, anything else unopened. */
  cellFor(item: Unopened): unknown {
    const cell = item.kind === undefined ? this.slots.peek((item as Shape).slot) : item;
    return cell instanceof Term && cell.isAtom ? atomOf(this.store, cell) : cell;
  }

  /** What user code sees for an item. */
  open(cell: Unopened, holder: Draft | Root, key: unknown): unknown {
    if (cell instanceof Term && cell.isAtom) return atomOf(this.store, cell);
    if (cell.kind === 'reference') return this.#openShared((cell as Term).items[0].value as number, holder, key);
    const draft = new (draftClassFor(cell, this.store))(this, cell, holder, key);
    if (holder instanceof Draft) {
      holder.opened ??= [];
      holder.opened.push(draft);
    }
    draft.build();
    return draft.facade;
  }

  /** An `immutable` collection passes a lost order on to those made from it, so any iteration may observe it. */
  lostOrderOf(collection: object): void {
    this.run.#hasLostImmutables = true;
    const { prototype, methods } = iterationOf(collection);
    if (watchedPrototypes.has(prototype)) return;
    watchedPrototypes.add(prototype);
    for (const name of methods) patchDuringRuns(prototype as Record<string, Iteration>, name, watchedIteration);
  }

  iteratedImmutable(): void {
    if (this.#hasLostImmutables) this.restartFor(this.environment.orders.immutables.observed('Map'));
  }

  #openShared(index: number, holder: Draft | Root, key: unknown): object {
    if (this.sharedDrafts[index]) {
      const { facade } = this.sharedDrafts[index];
      return facade ?? this.fail(new ModelError('reached an immutable collection that contains itself'));
    }
    const { orders, paths } = this.environment;
    const list = this.shared instanceof Term ? this.shared : this.slots.peek((this.shared as Shape).slot);
    const place = orders.root.child('array', paths.length).child('array', index);
    const path = (): string => (holder instanceof Draft ? holder.pathTo(key) : holder.path());
    const term = list.items[index];
    const draft = new (draftClassFor(term, this.store))(this, term, { place, owner: ANYONE, path }, key);
    this.sharedDrafts[index] = draft;
    draft.build();
    return draft.facade;
  }
}

type Iteration = (this: object, ...args: unknown[]) => unknown;

const watchedIteration = (iterate: Iteration): Iteration =>
  function (this: object, ...args) {
    if (showsOrder(this)) running.context?.iteratedImmutable();
    return iterate.apply(this, args);
  };
