import { DRAFT } from '../../values/intern.js';
import { inspectable } from './draft.js';
import { KeyedDraft } from './keyed.js';
import { contentHashOf, dataProperty, SHARED_TRAPS } from './proxy-traps.js';

const TARGET: object = inspectable({});
const SCAN_LIMIT = 16;

function readField(this: RecordDraft, _target: object, key: string | symbol): unknown {
  const index = this.indexOf(key);
  if (index >= 0) return this.valueAt(index);
  if (key === DRAFT) return this;
  return Reflect.get(Object.prototype, key, this.facade) ?? contentHashOf(this, key);
}

export class RecordDraft extends KeyedDraft implements ProxyHandler<object> {
  readonly kind = 'record';
  readonly facade: object = new Proxy(TARGET, this);
  /** A proxy looks its trap up at every read, and finds this one soonest as the last own property. */
  readonly get = readField;

  set(_target: object, key: string | symbol, value: unknown): boolean {
    if (typeof key === 'symbol') this.refuse('a symbol key');
    this.put(this.store.primitive(key), this.copy(value, key));
    return true;
  }

  deleteProperty(_target: object, key: string | symbol): boolean {
    if (typeof key === 'string') this.remove(this.store.primitive(key));
    return true;
  }

  has(_target: object, key: string | symbol): boolean {
    return this.indexOf(key) >= 0 || key in Object.prototype;
  }

  ownKeys(): string[] {
    this.readWhole();
    return this.keys.map((key) => key.value as string);
  }

  getOwnPropertyDescriptor(_target: object, key: string | symbol): PropertyDescriptor | undefined {
    const index = this.indexOf(key);
    return index < 0 ? undefined : dataProperty(this.valueAt(index));
  }

  indexOf(name: string | symbol): number {
    if (typeof name === 'symbol') return -1;
    const { keys } = this;
    if (this.partial || keys.length > SCAN_LIMIT) return this.find(this.store.primitive(name));
    for (let index = 0; index < keys.length; index++) if (keys[index].value === name) return index;
    return -1;
  }
}

Object.assign(RecordDraft.prototype, SHARED_TRAPS);
