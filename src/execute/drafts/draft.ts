import type { Drafted } from '../../values/draft-of.js';
import { fieldSuffix } from '../../values/field-names.js';
import type { Place } from '../../values/terms/orders.js';
import { hasOrder, type Kind, NO_TERMS, type Parts, Term } from '../../values/terms/term.js';
import type { Edit, Probe } from '../slots/derivations.js';
import { Shape } from '../slots/shape.js';
import { stripeOf } from '../slots/stripes.js';
import type { Context } from './context.js';

/** What a container holds in place of an object until code asks for it. */
export type Unopened = Term | Shape;

export const isUnopened = (cell: unknown): cell is Unopened =>
  typeof cell === 'object' && (cell instanceof Term || cell instanceof Shape);

/** Gives the term for what a draft holds under a key. */
export type ItemEncoder = (item: unknown, key: unknown) => Term;

export const NO_KEY: unique symbol = Symbol('no key');

/** Where a draft that no other draft holds is. */
export interface Root {
  readonly place: Place;
  /** Who may write it: 0 for the model's actions, the number of an invariant, or ANYONE. */
  readonly owner: number;
  path(): string;
}

/**
 * One object of the state, for the length of a run. User code holds its `facade`, which does what the object would. The
 * draft notes what is read and written.
 */
export abstract class Draft implements Drafted {
  facade = undefined as unknown as object;
  /** What it was at first, unless it is a branch or has stripes. */
  readonly base: Term | undefined;
  /** Set on a branch, and on the container in a slot that guarantees its kind. */
  readonly shape: Shape | undefined;
  readonly kind: Kind;
  readonly parent: Draft | undefined;
  readonly root: Root;
  /** For a slot: that only probes were recorded so far. For a branch: that it still has its keys. */
  isPartial: boolean;
  /** Whether it or something that was opened from it was written. */
  isDirty = false;
  /** The drafts that were opened from this one. */
  opened: Draft[] | undefined = undefined;
  /** The keys that were set or deleted while it was editable. */
  changedKeys: readonly Term[] = NO_TERMS;
  #place: Place | undefined;
  #wasCleared = false;

  constructor(
    readonly context: Context,
    source: Unopened,
    holder: Draft | Root,
    readonly key: unknown,
  ) {
    this.shape = source instanceof Shape ? source : undefined;
    this.base =
      source instanceof Term ? source : source.children || source.stripes ? undefined : context.slots.peek(source.slot);
    this.kind = source.kind as Kind;
    this.isPartial = this.shape !== undefined;
    this.parent = holder instanceof Draft ? holder : undefined;
    this.root = holder instanceof Draft ? holder.root : holder;
    this.#place = this.shape?.place ?? (this.parent ? undefined : this.root.place);
  }

  /** Makes the facade. It is apart from the constructor, as what the object holds may lead back to it. */
  abstract build(): void;
  /** One level as it is now, with no record of the read. Items may be unopened. */
  abstract parts(): Parts;

  /** The writes so far as an edit that suits any value with the same answers to the probes, if there is one. */
  edit(_encode: ItemEncoder): Edit | undefined {
    return undefined;
  }

  /** Looks for writes that no trap has seen. */
  scan(): void {}

  /** Opens all that it holds, with no record of a read. */
  openAll(): void {}

  get place(): Place {
    this.#place ??= (this.parent as Draft).place.child((this.parent as Draft).kind, this.key);
    return this.#place;
  }

  /** Whether `edit` can say what was written. Stripes are never written whole if that can be helped. */
  get isEditable(): boolean {
    return this.shape?.stripes ? !this.#wasCleared : this.isPartial;
  }

  /** Whether its entries are sorted, where JavaScript would have them in some other order. */
  get hasLostOrder(): boolean {
    return this.base !== undefined && hasOrder(this.base) && !this.#wasCleared && !this.place.keeps(this.kind);
  }

  pathTo(key: unknown): string {
    const own = this.parent?.pathTo(this.key) ?? this.root.path();
    return key === NO_KEY ? own : own + fieldSuffix(key);
  }

  read(): Parts {
    this.readWhole();
    this.openAll();
    return this.parts();
  }

  unorderedKeys(): (string | symbol)[] {
    return Reflect.ownKeys(this.facade);
  }

  readWhole(): void {
    if (!this.isPartial || this.context.isPeeking) return;
    this.isPartial = false;
    const { slot, pivots } = this.shape as Shape;
    for (let stripe = 0; stripe <= pivots.length; stripe++) this.context.slots.read(slot + stripe);
  }

  readOrder(): void {
    if (this.base === undefined) return;
    this.readWhole();
    if (this.hasLostOrder) this.context.restartFor(this.place.observed(this.kind));
    this.context.tracer?.readOrder(this);
  }

  /** Marks it as written, with no question of who did. */
  soil(): void {
    for (let draft: Draft | undefined = this; draft && !draft.isDirty; draft = draft.parent) draft.isDirty = true;
  }

  protected probe(probe: Probe): void {
    if (!this.isPartial || this.context.isPeeking) return;
    const shape = this.shape as Shape;
    if (!shape.stripes) this.isPartial = this.context.slots.probe(shape.slot, probe);
    else if (probe instanceof Term) this.context.slots.probe(shape.slot + stripeOf(shape, probe), probe);
    else this.readWhole();
  }

  /** A probe of the size says nothing of the size after an edit. */
  protected probeSize(): void {
    if (this.isDirty) this.readWhole();
    else this.probe('size');
  }

  protected touch(key: unknown = NO_KEY): void {
    this.context.beforeWrite(this, key);
    this.soil();
  }

  /** Comes before a key is set or deleted. */
  protected change(key: Term): void {
    this.touch(key.kind === 'primitive' ? key.value : NO_KEY);
    if (this.isEditable && !this.changedKeys.includes(key)) this.changedKeys = this.changedKeys.concat(key);
  }

  protected cleared(): void {
    this.readWhole();
    this.touch();
    this.#wasCleared = true;
  }

  /** `itemOf` gives a list of the item under a key, or an empty one. */
  protected editOfKeys(encode: ItemEncoder, itemOf: (key: unknown) => unknown[]): Edit {
    const { context } = this;
    const inside = this.opened?.flatMap(({ isDirty, key }) => (isDirty ? (context.termOfAtom(key) as Term) : []));
    const edit = { deleted: [] as Term[], keys: [] as Term[], items: [] as Term[] };
    for (const key of new Set([...this.changedKeys, ...(inside ?? [])])) {
      const found = itemOf(key.value);
      (found.length > 0 ? edit.keys : edit.deleted).push(key);
      if (found.length > 0) edit.items.push(encode(found[0], key.value));
    }
    return edit;
  }
}
