import type { Layout } from '../../execute/slots/layout.js';
import { fieldName } from '../../values/field-names.js';
import { isSetKind, type Term } from '../../values/terms/term.js';
import type { Incomplete } from '../result.js';

/**
 * How many different magnitudes show growth, and not a small range that is still being covered. A set gains a member
 * at each step until it is full, so its size and its members need many more than a counter or a queue.
 */
const FEWEST = { count: 6, text: 12, set: 32 };
/** The share of its whole rise that a magnitude must have made lately. A bounded one creeps up to its bound. */
const LATE_SHARE = 1 / 50;
const VALUES_SAMPLED = 256;
const ITEMS_SAMPLED = 16;
const TERMS_PER_VALUE = 128;

/** The magnitudes of one kind that were seen at one place. */
class Range {
  readonly #seen = new Set<number>();
  #least = Infinity;
  #greatestEarly = -Infinity;
  #greatest = -Infinity;

  constructor(readonly fewest: number) {}

  add(magnitude: number, isLate: boolean): void {
    if (!Number.isFinite(magnitude)) return;
    if (this.#seen.size < this.fewest) this.#seen.add(magnitude);
    this.#least = Math.min(this.#least, magnitude);
    this.#greatest = Math.max(this.#greatest, magnitude);
    if (!isLate) this.#greatestEarly = Math.max(this.#greatestEarly, magnitude);
  }

  get grows(): boolean {
    const lateRise = this.#greatest - this.#greatestEarly;
    return this.#seen.size >= this.fewest && lateRise > (this.#greatest - this.#least) * LATE_SHARE;
  }
}

/** A place inside a field. Each has its own ranges, so that a large constant hides no counter beside it. */
class Place {
  readonly #ranges = new Map<number, Range>();
  readonly #inner = new Map<unknown, Place>();

  constructor(readonly isInSet = false) {}

  get grows(): boolean {
    return [...this.#ranges.values(), ...this.#inner.values()].some(({ grows }) => grows);
  }

  /** Looks at no more than `allowance` terms, and gives what is left of it. */
  measure({ kind, value, keys, items }: Term, isLate: boolean, allowance = TERMS_PER_VALUE): number {
    if (typeof value === 'string') this.#add(FEWEST.text, value.length, isLate);
    if (typeof value === 'number' || typeof value === 'bigint')
      this.#add(FEWEST.count, Math.abs(Number(value)), isLate);
    if (kind === 'primitive' || kind === 'constant' || kind === 'reference') return allowance - 1;
    this.#add(keys.length > 0 ? FEWEST.set : FEWEST.count, items.length, isLate);
    const hasFields = (kind === 'record' || kind === 'Record' || kind === 'object') && keys.length <= ITEMS_SAMPLED;
    let left = allowance - 1;
    for (let at = items.length - 1; at >= Math.max(items.length - ITEMS_SAMPLED, 0) && left > 0; at--) {
      left = this.#at(hasFields ? keys[at] : 'items', isSetKind(kind)).measure(items[at], isLate, left);
    }
    return left;
  }

  #at(key: unknown, isInSet: boolean): Place {
    const place = this.#inner.get(key) ?? new Place(this.isInSet || isInSet);
    this.#inner.set(key, place);
    return place;
  }

  #add(fewest: number, magnitude: number, isLate: boolean): void {
    const range = this.#ranges.get(fewest) ?? new Range(this.isInSet ? FEWEST.set : fewest);
    this.#ranges.set(fewest, range);
    range.add(magnitude, isLate);
  }
}

/** Finds the field whose values still get larger late in a search: a number, a length or a size, at any depth. */
export class GrowthWatch {
  /** How many values each slot had, at two earlier moments. */
  #older: number[] | undefined = undefined;
  #newer: number[] | undefined = undefined;
  #sampleAt = 2;

  constructor(readonly layout: Layout) {}

  sample(states: number): void {
    if (states < this.#sampleAt) return;
    this.#older = this.#newer;
    this.#newer = this.layout.values.map((values) => values.length);
    this.#sampleAt = states * 2;
  }

  growing(): Incomplete['growing'] {
    const { values, leaves } = this.layout;
    const early = this.#older ?? this.#newer;
    if (!early) return undefined;
    // One field may lie in several slots.
    const fields = new Map<string, number[]>();
    for (const [slot, { path }] of leaves.entries()) if (!fields.get(path)?.push(slot)) fields.set(path, [slot]);
    let found: Incomplete['growing'];
    for (const [path, slots] of fields) {
      const count = Math.max(...slots.map((slot) => values[slot].length));
      if (count <= (found?.values ?? 0) || slots.every((slot) => values[slot].length === early[slot])) continue;
      const field = new Place();
      for (const slot of slots) {
        for (const term of sampleOf(values[slot], 0, early[slot])) field.measure(term, false);
        for (const term of sampleOf(values[slot], early[slot], values[slot].length)) field.measure(term, true);
      }
      if (field.grows) found = { field: fieldName(path), values: count };
    }
    return found;
  }
}

/** Evenly spaced terms, back from the latest. Primitives cost little, so more of them are taken. */
function* sampleOf(terms: readonly Term[], start: number, end: number): Generator<Term> {
  const most = terms[start]?.kind === 'primitive' ? VALUES_SAMPLED * TERMS_PER_VALUE : VALUES_SAMPLED;
  const stride = Math.ceil((end - start) / most);
  for (let at = end - 1; at >= start; at -= stride) yield terms[at];
}
