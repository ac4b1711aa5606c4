import { draftOf } from './draft-of.js';
import { type TermStore, UnsupportedValue } from './terms/store.js';
import { type Parts, Term } from './terms/term.js';
import { atomOf, termOfAtom } from './types/atoms.js';
import { assemble, disassemble, typeNamed } from './types/registry.js';

/** Makes ordinary objects. What is shared, or leads back to itself, does so in the copy too. */
class Copier {
  readonly #copies = new Map<unknown, object>();

  constructor(
    readonly store: TermStore,
    readonly shared: readonly Term[],
  ) {}

  readonly copy = (original: unknown): unknown => {
    const known = this.#copies.get(original);
    if (known) return known;
    if (original instanceof Term) {
      if (original.isAtom) return atomOf(this.store, original);
      if (original.kind !== 'reference') return this.#assemble(original, undefined);
      return this.#assemble(this.shared[original.items[0].value as number], original);
    }
    const parts = this.#partsOf(original as object);
    return parts ? this.#assemble(parts, original) : original;
  };

  /** Nothing for an atom, or for what cannot be state. */
  #partsOf(original: object): Parts | undefined {
    if (typeof original !== 'object' || original === null) return undefined;
    try {
      const parts = draftOf(original)?.read();
      return parts ?? (termOfAtom(this.store, original) ? undefined : disassemble(original, this.store.constants));
    } catch (error) {
      if (error instanceof UnsupportedValue) return undefined;
      throw error;
    }
  }

  #assemble(parts: Parts, identity: unknown): object {
    const type = typeNamed(parts.type, this.store.constants);
    const copy = assemble(parts, type, this.copy, (object) => identity && this.#copies.set(identity, object));
    type.restrict(copy);
    return copy;
  }
}

/** A deep copy in which atoms, and whatever cannot be state, stay themselves. */
export const copyOf = (store: TermStore, original: unknown): unknown => new Copier(store, []).copy(original);

/** The parts of a whole state, as ordinary objects. Its last item lists the shared ones. */
export function thaw(store: TermStore, { items }: Term): unknown[] {
  return items.slice(0, -1).map(new Copier(store, items[items.length - 1].items).copy);
}
