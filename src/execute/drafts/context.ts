import { ModelError } from '../../support/errors.js';
import { fieldName } from '../../values/field-names.js';
import { buildImmutable, withoutNewProperties, withStructuralKeys } from '../../values/immutables.js';
import { intern } from '../../values/intern.js';
import type { TermStore } from '../../values/store.js';
import { type Kind, Term } from '../../values/term.js';
import type { Shape } from '../slots/shape.js';
import { ArrayDraft } from './array.js';
import { MapDraft, SetDraft } from './collection.js';
import { type Draft, type DraftContext, draftOf, type SlotReader } from './draft.js';
import { RecordDraft } from './record.js';

export const NOBODY = -1;
export const MODEL_OWNER = 0;

/** For contexts whose drafts all stand on terms, and so never ask for a slot. */
export const NO_SLOTS = undefined as unknown as SlotReader;

/** Opens drafts for user code, and decides who may write them. */
export class Context implements DraftContext {
  readonly isFrozen: boolean = false;
  /** Whose drafts the running code may change. */
  writer = NOBODY;
  /** The first rule that was broken. */
  fault: ModelError | undefined = undefined;
  wrote = false;
  storedObjectInBranch = false;

  constructor(
    readonly store: TermStore,
    readonly slots: SlotReader,
  ) {}

  beforeWrite(draft: Draft, key: unknown): void {
    this.wrote = true;
    if (draft.owner === this.writer) return;
    const field = fieldName(draft.pathTo(key));
    const rule = 'Only an action may change the model, and only an invariant its own this.state';
    this.fail(new ModelError(`wrote to ${field}, which is read-only there. ${rule}`, { field }));
  }

  fail(error: ModelError): never {
    this.fault ??= error;
    throw error;
  }

  noteObjectInBranch(): void {
    this.storedObjectInBranch = true;
  }

  open(cell: Term | Shape, parent: Draft | undefined): Term | Draft {
    if (cell instanceof Term) return cell.isContainer ? this.draft(cell.kind, parent, cell, undefined) : cell;
    if (cell.kind === undefined) return this.open(this.slots.read(cell.slot), parent);
    return this.draft(cell.kind, parent, cell.children ? undefined : this.slots.peek(cell.slot), cell);
  }

  readOnly(term: Term): unknown {
    if (term.kind !== 'primitive') term.value ??= new FrozenContext(this.store, NO_SLOTS).build(term);
    return term.value;
  }

  protected draft(kind: Kind, parent: Draft | undefined, base: Term | undefined, shape: Shape | undefined): Draft {
    if (kind === 'record') return new RecordDraft(this, parent, base, shape);
    if (kind === 'array') return new ArrayDraft(this, parent, base, shape);
    return kind === 'set' ? new SetDraft(this, parent, base, shape) : new MapDraft(this, parent, base, shape);
  }
}

/** Serves one run after another. The draft of a slot takes over what the run before opened in it. */
export class LastingContext extends Context {
  readonly #earlier: (Draft | undefined)[] = [];

  beginRun(): this {
    this.fault = undefined;
    this.wrote = false;
    this.storedObjectInBranch = false;
    return this;
  }

  override open(cell: Term | Shape, parent: Draft | undefined): Term | Draft {
    const opened = super.open(cell, parent);
    if (cell instanceof Term || opened instanceof Term || cell.children) return opened;
    const earlier = this.#earlier[cell.slot];
    if (earlier) opened.adoptMembers(earlier);
    this.#earlier[cell.slot] = opened;
    return opened;
  }
}

/** Makes the one shared form of a value that cannot change: a `Map` key, or an `immutable` collection and its items. */
class FrozenContext extends Context {
  override readonly isFrozen = true;

  build(term: Term): object {
    if (term.isContainer) return this.draft(term.kind, undefined, term, undefined).facade;
    let collection: object = buildImmutable(term, (item) => this.readOnly(item));
    if (term.keys.some((key) => key.isContainer)) {
      const canonical = (key: unknown): unknown => this.readOnly(intern(this.store, key));
      collection = withStructuralKeys(collection, term.keys === term.items, canonical);
    }
    collection = withoutNewProperties(collection);
    this.store.known.set(collection, term);
    return collection;
  }

  override beforeWrite(): void {
    throw new ModelError('changed a Map key or an item of an immutable collection in place; store a changed copy');
  }

  override open(cell: Term | Shape): Term | Draft {
    const term = cell as Term;
    return term.isContainer ? draftOf(this.readOnly(term) as object) : term;
  }
}
