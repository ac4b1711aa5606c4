import { type Spilled, SpillStore } from './spill-store.js';

const CHUNK = 1 << 14;
const LARGE = 255;
/** Each finder of states numbers them in a range of its own. */
const NUMBERS_PER_FINDER = 2 ** 32;

/** A path by position: which initial state, then which transition of each state in turn. */
export interface Route {
  initial: number;
  ordinals: number[];
}

/** The end of a route, and the state that it starts from. A negative one is the complement of an initial index. */
export interface RouteEnd {
  from: number;
  ordinals: number[];
}

/** The links of up to `CHUNK` states, numbered from `first`. */
export interface LinkChunk<Bytes = Uint8Array> {
  first: number;
  count: number;
  /** The parent that the first step counts from. */
  startParent: number;
  /** Positions in `bytes`, each with the value that was too large to go there. */
  large: [number, number][];
  bytes: Bytes;
}

export const finderOf = (state: number): number => Math.floor(state / NUMBERS_PER_FINDER);

/**
 * How each state was first reached, in two bytes. States are numbered in the order found and expanded in the same
 * order, so a state keeps only the small step from the parent of the state before it, and which of its parent's
 * transitions led to it. An initial state's parent is the complement of its index.
 */
export class ParentLinks {
  /** The number of the first state, and of the next. */
  readonly first: number;
  next: number;
  /** By finder: the full chunks of this one, and all those of earlier runs. */
  readonly #spilled = new Map<number, LinkChunk<Spilled>[]>();
  #open: LinkChunk;
  #lastParent = 0;
  #decoded: { chunk: LinkChunk<Spilled>; count: number; links: Float64Array } | undefined = undefined;

  constructor(
    readonly finder = 0,
    readonly spill: SpillStore = new SpillStore(),
  ) {
    this.first = finder * NUMBERS_PER_FINDER;
    this.next = this.first;
    this.#open = this.#newChunk();
  }

  addInitial(index: number): void {
    this.add(~index, 0);
  }

  add(parent: number, ordinal: number): void {
    this.#write(this.#open.count * 2, parent - this.#lastParent);
    this.#write(this.#open.count * 2 + 1, ordinal);
    this.#advance(1, parent);
  }

  /** Adds `count` states. `parents` has two words for each: its parent's number less `first`, and the ordinal. */
  addAll(first: number, parents: Int32Array, count: number): void {
    for (let at = 0; at < count; ) {
      this.add(first + parents[at * 2], parents[at * 2 + 1]);
      const from = ++at;
      const { bytes, count: used } = this.#open;
      // The usual links, whose two numbers are small.
      for (let position = used * 2, stop = Math.min(count, at + CHUNK - used); at < stop; at++, position += 2) {
        const step = parents[at * 2] - parents[at * 2 - 2];
        const ordinal = parents[at * 2 + 1];
        if (step >>> 0 >= LARGE || ordinal >= LARGE) break;
        bytes[position] = step;
        bytes[position + 1] = ordinal;
      }
      this.#advance(at - from, first + parents[at * 2 - 2]);
    }
  }

  /** The parent of a state, and the ordinal of the transition from there. */
  linkOf(state: number): [parent: number, ordinal: number] {
    const isOpen = state >= this.#open.first && state < this.next;
    const chunk = isOpen
      ? this.#open
      : this.#spilled.get(finderOf(state))?.[Math.floor((state % NUMBERS_PER_FINDER) / CHUNK)];
    if (!chunk) throw new Error(`state ${state} has no link here`);
    if (this.#decoded?.chunk !== chunk || this.#decoded.count !== chunk.count) {
      this.#decoded = { chunk, count: chunk.count, links: this.#decode(chunk) };
    }
    const at = (state - chunk.first) * 2;
    return [this.#decoded.links[at], this.#decoded.links[at + 1]];
  }

  /** Goes back from a state for as long as the links are here. */
  traceBack(state: number): RouteEnd {
    const ordinals: number[] = [];
    let from = state;
    while (from >= 0 && (finderOf(from) === this.finder || this.#spilled.has(finderOf(from)))) {
      const [parent, ordinal] = this.linkOf(from);
      if (parent >= 0) ordinals.push(ordinal);
      from = parent;
    }
    return { from, ordinals: ordinals.reverse() };
  }

  /** For a search that has all the links. */
  routeTo(state: number): Route {
    const { from, ordinals } = this.traceBack(state);
    return { initial: ~from, ordinals };
  }

  *chunks(): Generator<LinkChunk> {
    for (const chunks of this.#spilled.values()) {
      for (const chunk of chunks) yield { ...chunk, bytes: this.spill.read(chunk.bytes) };
    }
    if (this.#open.count > 0) yield { ...this.#open, bytes: this.#open.bytes.subarray(0, this.#open.count * 2) };
  }

  /** Keeps a chunk. Each finder's must come in order. */
  keep(chunk: LinkChunk): void {
    const chunks = this.#spilled.get(finderOf(chunk.first)) ?? [];
    chunks.push({ ...chunk, bytes: this.spill.put(chunk.bytes) });
    this.#spilled.set(finderOf(chunk.first), chunks);
  }

  #newChunk(): LinkChunk {
    return { first: this.next, count: 0, startParent: this.#lastParent, large: [], bytes: this.spill.blank(CHUNK * 2) };
  }

  #advance(count: number, lastParent: number): void {
    const chunk = this.#open;
    this.#lastParent = lastParent;
    this.next += count;
    chunk.count += count;
    if (chunk.count < CHUNK) return;
    this.keep(chunk);
    this.#open = this.#newChunk();
  }

  #write(position: number, value: number): void {
    const fits = value >= 0 && value < LARGE;
    this.#open.bytes[position] = fits ? value : LARGE;
    if (!fits) this.#open.large.push([position, value]);
  }

  #decode({ count, startParent, large, bytes }: LinkChunk<Spilled>): Float64Array {
    const links = Float64Array.from(this.spill.read(bytes).subarray(0, count * 2));
    for (const [position, value] of large) links[position] = value;
    for (let at = 0, parent = startParent; at < links.length; at += 2) {
      parent += links[at];
      links[at] = parent;
    }
    return links;
  }
}
