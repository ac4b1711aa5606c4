import type { ArrayDraft } from './array.js';
import { draftOf } from './draft.js';
import { IndexIterator, ItemIterator } from './iterators.js';

// The built-in methods work on a draft too, but pay two proxy traps an item. These go straight to the cells.

type Visit = (item: unknown, index: number, array: unknown[]) => unknown;

function whole(array: unknown[]): ArrayDraft {
  const draft = draftOf<ArrayDraft>(array);
  draft.readWhole();
  return draft;
}

/** The first index at which `visit` gives `wanted`, or -1. Later items stay unread. */
function search(array: unknown[], wanted: boolean, visit: Visit, receiver?: unknown): number {
  const draft = whole(array);
  const { length } = draft.cells;
  for (let index = 0; index < length && index < draft.cells.length; index++) {
    if (Boolean(visit.call(receiver, draft.valueAt(index), index, array)) === wanted) return index;
  }
  return -1;
}

/** Resolves a position that may count from the end. */
function clamp(position: unknown, length: number): number {
  const index = Math.trunc(Number(position)) || 0;
  return index < 0 ? Math.max(length + index, 0) : Math.min(index, length);
}

const indexAt = (_draft: ArrayDraft, index: number): number => index;
const entryAt = (draft: ArrayDraft, index: number): [number, unknown] => [index, draft.valueAt(index)];

const methods = {
  push(this: unknown[], ...values: unknown[]): number {
    return draftOf<ArrayDraft>(this).push(values);
  },
  shift(this: unknown[]): unknown {
    return draftOf<ArrayDraft>(this).shift();
  },
  pop(this: unknown[]): unknown {
    const draft = whole(this);
    return draft.splice(Math.max(draft.cells.length - 1, 0), 1, [])[0];
  },
  unshift(this: unknown[], ...values: unknown[]): number {
    whole(this).splice(0, 0, values);
    return this.length;
  },
  splice(this: unknown[], ...args: unknown[]): unknown[] {
    const draft = whole(this);
    const { length } = draft.cells;
    const count = args.length === 1 ? length : Math.max(Math.trunc(Number(args[1])) || 0, 0);
    return draft.splice(clamp(args[0], length), count, args.slice(2));
  },
  reverse(this: unknown[]): unknown[] {
    const draft = whole(this);
    return draft.reorder([...draft.cells.keys()].reverse());
  },
  sort(this: unknown[], compare?: (left: unknown, right: unknown) => number): unknown[] {
    const items = [...this];
    const positions = new Map<unknown, number>(items.map((item, index) => [item, index]));
    return whole(this).reorder(items.sort(compare).map((item) => positions.get(item) as number));
  },
  some(this: unknown[], visit: Visit, receiver?: unknown): boolean {
    return search(this, true, visit, receiver) >= 0;
  },
  every(this: unknown[], visit: Visit, receiver?: unknown): boolean {
    return search(this, false, visit, receiver) < 0;
  },
  findIndex(this: unknown[], visit: Visit, receiver?: unknown): number {
    return search(this, true, visit, receiver);
  },
  includes(this: unknown[], wanted: unknown, from?: number): boolean {
    if (from !== undefined || Number.isNaN(wanted)) return Array.prototype.includes.call(this, wanted, from);
    return search(this, true, (item) => item === wanted) >= 0;
  },
  indexOf(this: unknown[], wanted: unknown, from?: number): number {
    if (from !== undefined) return Array.prototype.indexOf.call(this, wanted, from);
    const draft = whole(this);
    for (let index = 0; index < draft.cells.length; index++) if (draft.valueAt(index) === wanted) return index;
    return -1;
  },
  at(this: unknown[], position: number): unknown {
    const draft = draftOf<ArrayDraft>(this);
    const offset = Math.trunc(+position) || 0;
    const index = offset < 0 ? draft.length() + offset : offset;
    return index >= 0 && index < draft.length() ? draft.item(index) : undefined;
  },
  keys(this: unknown[]): IndexIterator {
    return new IndexIterator(draftOf<ArrayDraft>(this), indexAt);
  },
  entries(this: unknown[]): IndexIterator {
    return new IndexIterator(whole(this), entryAt);
  },
  values(this: unknown[]): ItemIterator {
    return new ItemIterator(whole(this));
  },
  forEach(this: unknown[], visit: Visit, receiver?: unknown): void {
    search(this, true, (item, index) => void visit.call(receiver, item, index, this));
  },
  map(this: unknown[], visit: Visit, receiver?: unknown): unknown[] {
    const draft = whole(this);
    const results: unknown[] = [];
    for (let index = 0, { length } = draft.cells; index < length && index < draft.cells.length; index++) {
      results.push(visit.call(receiver, draft.valueAt(index), index, this));
    }
    return results;
  },
  filter(this: unknown[], visit: Visit, receiver?: unknown): unknown[] {
    const draft = whole(this);
    const results: unknown[] = [];
    for (let index = 0, { length } = draft.cells; index < length && index < draft.cells.length; index++) {
      const item = draft.valueAt(index);
      if (visit.call(receiver, item, index, this)) results.push(item);
    }
    return results;
  },
  find(this: unknown[], visit: Visit, receiver?: unknown): unknown {
    let last: unknown;
    const remember: Visit = (item, index) => {
      last = item;
      return visit.call(receiver, item, index, this);
    };
    return search(this, true, remember) < 0 ? undefined : last;
  },
  reduce(this: unknown[], combine: (total: unknown, ...rest: Parameters<Visit>) => unknown, ...start: unknown[]) {
    if (start.length === 0 && whole(this).cells.length === 0) return [].reduce(combine as never);
    let total = start[0];
    search(this, true, (item, index) => {
      total = index === 0 && start.length === 0 ? item : combine(total, item, index, this);
    });
    return total;
  },
  slice(this: unknown[], from?: number, to?: number): unknown[] {
    const draft = whole(this);
    const { length } = draft.cells;
    const end = to === undefined ? length : clamp(to, length);
    const items: unknown[] = [];
    for (let index = clamp(from, length); index < end; index++) items.push(draft.valueAt(index));
    return items;
  },
  [Symbol.iterator](this: unknown[]): ItemIterator {
    return new ItemIterator(whole(this));
  },
};

export const ARRAY_METHODS: ReadonlyMap<string | symbol, unknown> = new Map(
  Reflect.ownKeys(methods).map((name) => [name, Reflect.get(methods, name)]),
);
