import { draftOf } from '../values/draft-of.js';
import { fieldSuffix } from '../values/field-names.js';
import { UnsupportedValue } from '../values/terms/store.js';
import { isSetKind, type Parts, Term } from '../values/terms/term.js';
import { isPrimitive, termOfAtom } from '../values/types/atoms.js';
import { isPooled } from '../values/types/built-ins.js';
import { disassemble } from '../values/types/registry.js';
import type { Context } from './drafts/context.js';
import type { Draft, Root } from './drafts/draft.js';
import { Shape } from './slots/shape.js';

export interface Counted {
  readonly object: object;
  readonly draft: Draft | undefined;
  /** The first route to it. */
  readonly holder: Counted | Root;
  readonly key: unknown;
  routes: number;
  parts: Parts | undefined;
}

const pathOf = (holder: Counted | Root, key: unknown): string => {
  const suffixes: string[] = [];
  let [at, under] = [holder, key];
  for (; 'object' in at; [at, under] = [at.holder, at.key]) if (under !== null) suffixes.push(fieldSuffix(under));
  return at.path() + suffixes.reverse().join('');
};

/** Counts the routes to each object that a run has left in the state, and refuses what cannot be saved. */
export class Census {
  readonly counted = new Map<object, Counted>();
  hasSharing = false;
  readonly #pooled: Buffer[] = [];

  constructor(
    readonly context: Context,
    /** Whether the objects that were shared before count too. If not, the run has left them and their routes alone. */
    readonly isWhole: boolean,
    roots: readonly (readonly [cell: unknown, root: Root])[],
  ) {
    for (const [cell, root] of roots) this.#count(cell, root, undefined);
    for (const each of this.counted.values()) this.#countInside(each);
  }

  isShared(object: unknown): boolean {
    return this.hasSharing && (this.counted.get(object as object)?.routes ?? 0) > 1;
  }

  #count(cell: unknown, holder: Counted | Root, key: unknown): void {
    if (isPrimitive(cell)) return;
    if (cell instanceof Term || cell instanceof Shape) {
      if (this.isWhole) this.#countReferences(cell, holder, key);
      return;
    }
    const object = cell as object;
    const known = this.counted.get(object);
    if (known) {
      known.routes++;
      this.hasSharing = true;
      return;
    }
    const draft = typeof cell === 'object' ? draftOf<Draft>(object) : undefined;
    if (draft && !this.isWhole && !draft.parent && this.context.sharedDrafts.includes(draft)) return;
    try {
      if (draft && draft.context !== this.context) throw new UnsupportedValue('an object kept from an earlier step');
      if (!draft && termOfAtom(this.context.store, cell)) return;
    } catch (error) {
      throw this.#located(error, cell, holder, key);
    }
    this.counted.set(object, { object, draft, holder, key, routes: 1, parts: undefined });
  }

  #countReferences(cell: Term | Shape, holder: Counted | Root, key: unknown): void {
    if (cell instanceof Shape) {
      if (!cell.shares) return;
      for (const part of cell.children ?? [this.context.slots.peek(cell.slot)])
        this.#countReferences(part, holder, key);
    } else if (cell.kind === 'reference') {
      this.#count(this.context.open(cell, rootOf(holder), key), holder, key);
    } else if (cell.hasReferences) {
      for (const part of isSetKind(cell.kind) ? cell.items : [...cell.keys, ...cell.items])
        this.#countReferences(part, holder, key);
    }
  }

  #countInside(each: Counted): void {
    const { object, draft } = each;
    const hasReferences = this.isWhole && (draft?.base?.hasReferences ?? draft?.shape?.shares);
    if (draft && !draft.isDirty && !hasReferences) {
      for (const child of draft.opened ?? []) this.#count(child.facade, each, child.key);
      return;
    }
    try {
      each.parts = draft?.parts() ?? disassemble(object, this.context.store.constants);
      if (isPooled(object)) this.#refuseOverlap(object);
    } catch (error) {
      throw this.#located(error, object, each.holder, each.key);
    }
    const { kind, keys, items } = each.parts;
    for (let index = 0; index < items.length; index++) {
      const key = keys.length > 0 && !isSetKind(kind) && isPrimitive(keys[index]) ? keys[index] : index;
      if (keys.length > 0 && !isSetKind(kind)) this.#count(keys[index], each, index);
      this.#count(items[index], each, key);
    }
  }

  /** Each is saved with bytes of its own, which would part two views of the same ones. */
  #refuseOverlap(view: Buffer): void {
    const overlaps = ({ buffer, byteOffset, length }: Buffer): boolean =>
      buffer === view.buffer && byteOffset < view.byteOffset + view.length && view.byteOffset < byteOffset + length;
    if (this.#pooled.some(overlaps)) {
      throw new UnsupportedValue("a second view of bytes in Node's pool of buffers. Make the first with Buffer.alloc");
    }
    this.#pooled.push(view);
  }

  #located(error: unknown, cell: unknown, holder: Counted | Root, key: unknown): unknown {
    if (!(error instanceof UnsupportedValue)) return error;
    error.path = pathOf(holder, key);
    const stores = this.context.tracer?.stores;
    error.cause = stores?.get(cell);
    for (let at = holder; 'object' in at; at = at.holder) error.cause ??= stores?.get(at.object);
    return error;
  }
}

function rootOf(holder: Counted | Root): Root {
  let at = holder;
  while ('object' in at) at = at.holder;
  return at;
}
