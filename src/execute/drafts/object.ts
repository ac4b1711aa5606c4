import { draftsOfRealObjects } from '../../values/draft-of.js';
import { UnsupportedValue } from '../../values/terms/store.js';
import type { Parts, Term } from '../../values/terms/term.js';
import { copyOfImmutable } from '../../values/types/immutables.js';
import { assemble, disassemble, isImmutableKind } from '../../values/types/registry.js';
import { Draft } from './draft.js';

const same = (left: readonly unknown[], right: readonly unknown[]): boolean =>
  left.length === right.length && left.every((part, index) => Object.is(part, right[index]));

/** Any other object. It is real in every way, so it counts as read whole, and a write is found by comparing. */
export class ObjectDraft extends Draft {
  #before: Parts | undefined = undefined;

  build(): void {
    const { context } = this;
    const base = this.base as Term;
    const isImmutable = isImmutableKind(base.kind);
    const type = context.typeNamed(base.type);
    const created = (object: object): void => {
      this.facade = object;
      draftsOfRealObjects.set(object, this);
    };
    if (base.value) created(copyOfImmutable(base.value));
    else assemble(base, type, (part, key) => context.open(part, this, key), created);
    if (!isImmutable) {
      type.restrict(this.facade);
      this.#before = this.parts();
      context.scanned.push(this);
      return;
    }
    if (base.items.every(({ isAtom }) => isAtom) && base.keys.every(({ isAtom }) => isAtom))
      base.value ??= copyOfImmutable(this.facade);
    if (this.hasLostOrder) context.lostOrderOf(this.facade);
  }

  parts(): Parts {
    return disassemble(this.facade, this.context.store.constants);
  }

  override scan(): void {
    const before = this.#before;
    try {
      this.#before = this.parts();
    } catch (error) {
      // The commit meets it again, and knows where it is.
      if (!(error instanceof UnsupportedValue)) throw error;
      this.#before = undefined;
    }
    const now = this.#before;
    if (now === before) return;
    if (now && before && now.type === before.type && same(now.keys, before.keys) && same(now.items, before.items))
      return;
    this.context.noteStore(this.facade);
    this.touch();
  }
}
