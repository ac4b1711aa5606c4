// A value collection with many distinct contents is spread over several slots, each with one range of its keys. Each
// then has few contents, so that what is known about one of them is of use in many states.
import type { TermStore } from '../../values/terms/store.js';
import { compareTerms, findKey, isSetKind, type Kind, positionFor, type Term } from '../../values/terms/term.js';
import type { Edit } from './derivations.js';
import type { Shape } from './shape.js';

export const MOST_STRIPES = 48;
const MOST_PIECES = 8;
/** A new stripe starts with this share of the contents that would crowd it. */
const SHARE_AT_FIRST = 1 / 8;

export interface Entries {
  keys: readonly Term[];
  items: readonly Term[];
}

/** The index of the stripe that a key belongs to. A pivot is the least key of the stripe after it. */
export function stripeOf({ pivots, kind }: Shape, key: Term): number {
  const position = positionFor(kind as Kind, pivots, key);
  return pivots[position] === key ? position + 1 : position;
}

export function entriesOf(stripes: readonly Shape[], valueIn: (slot: number) => Term): Entries {
  const keys: Term[] = [];
  const items = isSetKind(stripes[0].kind as Kind) ? keys : [];
  for (const { slot } of stripes) {
    const term = valueIn(slot);
    for (let at = 0; at < term.keys.length; at++) {
      keys.push(term.keys[at]);
      if (items !== keys) items.push(term.items[at]);
    }
  }
  return { keys, items };
}

/** What one stripe holds of these entries. */
export function shareOf(store: TermStore, shape: Shape, stripe: number, { keys, items }: Entries): Term {
  const { pivots } = shape;
  const kind = shape.kind as Kind;
  const from = stripe === 0 ? 0 : positionFor(kind, keys, pivots[stripe - 1]);
  const to = stripe === pivots.length ? keys.length : positionFor(kind, keys, pivots[stripe]);
  const own = keys.slice(from, to);
  return store.compose(kind, own, isSetKind(kind) ? own : items.slice(from, to));
}

/** An edit of a leaf, as one for each slot that it changes. */
export function editsOf(shape: Shape, edit: Edit): [slot: number, edit: Edit][] {
  if (!shape.stripes || 'dropped' in edit) return [[shape.slot, edit]];
  const touched = new Set([...edit.deleted, ...edit.keys].map((key) => stripeOf(shape, key)));
  return [...touched].map((stripe) => {
    const isHere = (key: Term): boolean => stripeOf(shape, key) === stripe;
    const items = edit.items.filter((_, at) => isHere(edit.keys[at]));
    return [shape.slot + stripe, { deleted: edit.deleted.filter(isHere), keys: edit.keys.filter(isHere), items }];
  });
}

/** Cuts the sorted keys wherever the contents so far differ in more than `most` ways. */
function pivotsAmong(keys: readonly Term[], contents: readonly Term[], most: number): Term[] {
  const pivots: Term[] = [];
  const refined = (classes: readonly number[], key: Term): number[] => {
    const numbers = new Map<string, number>();
    return contents.map(({ kind, keys: own, items }, at) => {
      const name = `${classes[at]} ${items[findKey(kind, own, key)]?.low}`;
      if (!numbers.has(name)) numbers.set(name, numbers.size);
      return numbers.get(name) as number;
    });
  };
  let classes: number[] = [];
  for (const key of keys) {
    const isFirst = classes.length === 0;
    classes = refined(classes, key);
    if (isFirst || classes.every((number) => number < most)) continue;
    pivots.push(key);
    classes = refined([], key);
  }
  return pivots;
}

/** The pivots that split a stripe with these contents. There are none if it has but one key. */
export function pivotsFor(contents: readonly Term[], crowd: number): Term[] {
  const sample = contents.slice(-2 * crowd);
  const keys = [...new Set(sample.flatMap((term) => term.keys))].sort(compareTerms);
  const pivots = pivotsAmong(keys, sample, Math.max(crowd * SHARE_AT_FIRST, 2));
  const stride = Math.ceil((pivots.length + 1) / MOST_PIECES);
  return pivots.filter((_, at) => (at + 1) % stride === 0);
}
