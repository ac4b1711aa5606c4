import { Hasher } from '../../values/terms/hash.js';
import type { TermStore } from '../../values/terms/store.js';
import type { Term } from '../../values/terms/term.js';
import { Arena } from './arena.js';
import { numberSlots, type Shape, ShapeChanged, widen } from './shape.js';
import { entriesOf, shareOf } from './stripes.js';

const SMALL_NUMBERS = 64;
const hasher = new Hasher();

/**
 * XORs the fingerprint key of `term` at `shape` into two words of `keys`. Keys follow the first split, whatever the
 * current one, so a state's fingerprint survives a new split.
 */
export function mixKey(shape: Shape, term: Term, keys: Int32Array, at: number): void {
  const branch = shape.firstSplit;
  if (branch?.children && branch.admits(term)) {
    for (let index = 0; index < term.items.length; index++) mixKey(branch.children[index], term.items[index], keys, at);
    return;
  }
  const { high, low } = shape.seed;
  const byEntry = term.kind === shape.collection && term.type === undefined;
  for (let index = 0; index < (byEntry ? term.keys.length : 1); index++) {
    const part = byEntry ? term.items[index] : term;
    hasher.start(high, low).add(part.high, part.low);
    if (byEntry) hasher.add(term.keys[index].high, term.keys[index].low);
    keys[at] ^= hasher.high;
    keys[at + 1] ^= hasher.low;
  }
}

/** The term that the slots under a shape hold together. */
export function joined(store: TermStore, shape: Shape, valueIn: (slot: number) => Term): Term {
  const { kind, children, stripes } = shape;
  if (!kind || !(children ?? stripes)) return valueIn(shape.slot);
  const { keys, items } = stripes
    ? entriesOf(stripes, valueIn)
    : { keys: shape.keys, items: (children as readonly Shape[]).map((child) => joined(store, child, valueIn)) };
  return store.compose(kind, keys, items, shape.type);
}

/** Turns states into vectors of small integers: one id per slot, for the value that the slot holds. */
export class Layout {
  /** Holds the keys, and all else that the kernel needs to work on these vectors. */
  readonly arena = new Arena();
  readonly leaves: readonly Shape[];
  readonly width: number;
  /** By slot, then by id. */
  readonly values: Term[][];
  /**
   * The fingerprint key of each id of each slot: two words at `keys[slot] + 2 * id`.
   * A state's fingerprint is the XOR of its slots' keys.
   */
  keys: Int32Array;
  #keysEnd: number;
  /** The largest id in any slot. */
  largestId = 0;
  readonly #ids: Map<Term, number>[];
  /** One more than the id, by slot and number. */
  readonly #smallIds: Int32Array;

  constructor(
    readonly store: TermStore,
    readonly root: Shape,
  ) {
    this.leaves = numberSlots(root);
    this.width = this.leaves.length;
    this.values = this.leaves.map(() => []);
    this.keys = this.arena.words(this.width * 16);
    this.arena.kernel.bindKeys(this.keys.byteOffset);
    this.#keysEnd = this.width;
    this.#smallIds = new Int32Array(this.width * SMALL_NUMBERS);
    this.#ids = this.leaves.map(() => new Map());
  }

  /** How many bits hold any id. */
  get idBits(): number {
    return 32 - Math.clz32(this.largestId | 1);
  }

  widened(change: ShapeChanged): Layout {
    return new Layout(this.store, widen(this.root, change));
  }

  idOf(slot: number, term: Term): number {
    return this.#ids[slot].get(term) ?? this.#addValue(slot, term);
  }

  /** As `idOf`, with no lookups for a small whole number. */
  idOfPrimitive(slot: number, value: unknown): number {
    if (typeof value !== 'number' || !Object.is(value & (SMALL_NUMBERS - 1), value))
      return this.idOf(slot, this.store.primitive(value));
    const at = slot * SMALL_NUMBERS + (value as number);
    this.#smallIds[at] ||= this.idOf(slot, this.store.primitive(value)) + 1;
    return this.#smallIds[at] - 1;
  }

  /** Calls `visit` with each slot under `shape` and its share of `term`. Throws `ShapeChanged` if it does not fit. */
  split(shape: Shape, term: Term, visit: (slot: number, id: number) => void): void {
    const { children, stripes } = shape;
    if (!shape.admits(term)) throw new ShapeChanged(shape, term);
    if (stripes)
      for (const [index, { slot }] of stripes.entries())
        visit(slot, this.idOf(slot, shareOf(this.store, shape, index, term)));
    else if (!children) visit(shape.slot, this.idOf(shape.slot, term));
    else for (let index = 0; index < children.length; index++) this.split(children[index], term.items[index], visit);
  }

  encode(state: Term, into: Int32Array = new Int32Array(this.width), base = 0): Int32Array {
    this.split(this.root, state, (slot, id) => {
      into[base + slot] = id;
    });
    return into;
  }

  decode(states: Int32Array, base = 0): Term {
    return this.join(this.root, (slot) => this.values[slot][states[base + slot]]);
  }

  join(shape: Shape, valueIn: (slot: number) => Term): Term {
    return joined(this.store, shape, valueIn);
  }

  /** The two words of a state's fingerprint. */
  fingerprint(states: Int32Array, base = 0): [high: number, low: number] {
    let high = 0;
    let low = 0;
    for (let slot = 0; slot < this.width; slot++) {
      const key = this.keys[slot] + states[base + slot] * 2;
      high ^= this.keys[key];
      low ^= this.keys[key + 1];
    }
    return [high, low];
  }

  #addValue(slot: number, term: Term): number {
    const id = this.values[slot].push(term) - 1;
    this.#ids[slot].set(term, id);
    // A slot's keys move to twice the room whenever their number reaches a power of two.
    if ((id & (id - 1)) === 0) {
      const start = this.#keysEnd;
      this.#keysEnd += Math.max(id * 4, 2);
      if (this.#keysEnd > this.keys.length) {
        this.keys = this.arena.grown(this.keys, this.#keysEnd);
        this.arena.kernel.bindKeys(this.keys.byteOffset);
      }
      this.keys.copyWithin(start, this.keys[slot], this.keys[slot] + id * 2);
      this.keys[slot] = start;
    }
    mixKey(this.leaves[slot], term, this.keys, this.keys[slot] + id * 2);
    if (id > this.largestId) this.largestId = id;
    return id;
  }
}
