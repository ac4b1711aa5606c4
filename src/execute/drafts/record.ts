import type { Parts, Term } from '../../values/terms/term.js';
import { defineField } from '../../values/types/registry.js';
import type { Edit } from '../slots/derivations.js';
import type { Shape } from '../slots/shape.js';
import type { ItemEncoder } from './draft.js';
import { type Key, ProxyDraft } from './proxy.js';

type Fields = Record<string, unknown>;

/** A plain object, or an instance of a class. */
export class RecordDraft extends ProxyDraft<Fields> {
  get #source(): Term | Shape {
    return this.base ?? (this.shape as Shape);
  }

  build(): void {
    const { context } = this;
    const { keys } = this.#source;
    const cells = this.base?.items ?? (this.shape?.children as readonly Shape[]);
    const type = context.typeNamed(this.#source.type);
    const target: Fields = type.prototype === undefined ? {} : Object.create(type.prototype);
    for (let index = 0; index < keys.length; index++) {
      const name = keys[index].value as string;
      const cell = context.cellFor(cells[index]);
      if (name in target) defineField(target, name, cell);
      else target[name] = cell;
    }
    this.start(target, type);
  }

  override edit(encode: ItemEncoder): Edit {
    const { target } = this;
    return this.editOfKeys(encode, (name) => (Object.hasOwn(target, name as string) ? [target[name as string]] : []));
  }

  override deleteProperty(target: Fields, key: Key): boolean {
    if (typeof key === 'symbol' || !this.isRegular) return super.deleteProperty(target, key);
    if (this.base) this.change(this.context.store.primitive(key));
    else if (Object.hasOwn(target, key)) this.reshape(key);
    return delete target[key];
  }

  protected note(key: Key): void {
    if (!this.isPartial) return;
    if (this.base) this.probe(this.context.store.primitive(key));
    else this.noteChild((this.shape as Shape).indexOf(key));
  }

  protected beforeSet(key: string): void {
    const index = this.base || !this.isPartial ? -1 : (this.shape as Shape).indexOf(key);
    if (index >= 0) this.assignChild(index, key);
    else if (this.base && this.isPartial) this.change(this.context.store.primitive(key));
    else this.reshape(key);
  }

  protected regularParts(): Parts {
    const { target } = this;
    return { kind: 'record', type: this.#source.type, keys: Object.keys(target), items: Object.values(target) };
  }

  protected cellKeys(): string[] {
    return Object.keys(this.target);
  }
}
