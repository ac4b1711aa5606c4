import { PAGE_BYTES, type Spilled, SpillStore } from './spill-store.js';

// A link is a byte: three bits of step, and five of ordinal. A field with all its bits set says that its number follows, seven
// bits to a byte, lowest first. Such a step is doubled, and a negative one is then complemented.
const LONG_STEP = 7;
const LONG_ORDINAL = 31;
const MOST_LINK_BYTES = 16;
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

/** The links of `count` states, numbered from `first`. */
export interface LinkChunk<Bytes = Uint8Array> {
  first: number;
  count: number;
  /** The parent that the first step counts from. */
  startParent: number;
  bytes: Bytes;
}

export const finderOf = (state: number): number => Math.floor(state / NUMBERS_PER_FINDER);

/**
 * How each state was first reached, mostly in one byte. States are numbered in the order found and expanded in the same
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
  #used = 0;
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
    if (this.#used > PAGE_BYTES - MOST_LINK_BYTES) {
      // The chunk's page may go to disk, and then be filled again.
      this.#decoded = undefined;
      this.keep(this.#open);
      this.#open = this.#newChunk();
      this.#used = 0;
    }
    const step = parent - this.#lastParent;
    const isShort = step >= 0 && step < LONG_STEP;
    this.#open.bytes[this.#used++] = ((isShort ? step : LONG_STEP) << 5) | Math.min(ordinal, LONG_ORDINAL);
    if (!isShort) this.#writeLong(step < 0 ? -step * 2 - 1 : step * 2);
    if (ordinal >= LONG_ORDINAL) this.#writeLong(ordinal);
    this.#advance(1, parent);
  }

  /** Adds `count` states. `parents` has two words for each: its parent's number less `first`, and the ordinal. */
  addAll(first: number, parents: Int32Array, count: number): void {
    for (let at = 0; at < count; ) {
      this.add(first + parents[at * 2], parents[at * 2 + 1]);
      const from = ++at;
      const { bytes } = this.#open;
      // The usual links, whose two numbers are small.
      for (let position = this.#used, stop = Math.min(count, at + PAGE_BYTES - position); at < stop; at++) {
        const step = parents[at * 2] - parents[at * 2 - 2];
        const ordinal = parents[at * 2 + 1];
        if (step >>> 0 >= LONG_STEP || ordinal >= LONG_ORDINAL) break;
        bytes[position++] = (step << 5) | ordinal;
      }
      this.#used += at - from;
      this.#advance(at - from, first + parents[at * 2 - 2]);
    }
  }

  /** The parent of a state, and the ordinal of the transition from there. */
  linkOf(state: number): [parent: number, ordinal: number] {
    // A route may have a million steps in one chunk.
    const chunk =
      [this.#open, this.#decoded?.chunk].find(
        (each) => each && state >= each.first && state < each.first + each.count,
      ) ?? this.#spilled.get(finderOf(state))?.findLast(({ first }) => first <= state);
    if (!chunk || state >= chunk.first + chunk.count) throw new Error(`state ${state} has no link here`);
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
    if (this.#open.count > 0) yield { ...this.#open, bytes: this.#open.bytes.subarray(0, this.#used) };
  }

  /** Keeps a chunk. Each finder's must come in order. */
  keep(chunk: LinkChunk): void {
    const chunks = this.#spilled.get(finderOf(chunk.first)) ?? [];
    chunks.push({ ...chunk, bytes: this.spill.put(chunk.bytes) });
    this.#spilled.set(finderOf(chunk.first), chunks);
  }

  #newChunk(): LinkChunk {
    return { first: this.next, count: 0, startParent: this.#lastParent, bytes: this.spill.blank(PAGE_BYTES) };
  }

  #advance(count: number, lastParent: number): void {
    this.#lastParent = lastParent;
    this.next += count;
    this.#open.count += count;
  }

  #writeLong(value: number): void {
    const { bytes } = this.#open;
    let left = value;
    for (; left >= 128; left = Math.floor(left / 128)) bytes[this.#used++] = 128 + (left % 128);
    bytes[this.#used++] = left;
  }

  #decode({ count, startParent, bytes: spilled }: LinkChunk<Spilled>): Float64Array {
    const bytes = this.spill.read(spilled);
    const links = new Float64Array(count * 2);
    let position = 0;
    const readLong = (): number => {
      let value = 0;
      for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
        byte = bytes[position++];
        value += (byte % 128) * scale;
      }
      return value;
    };
    for (let at = 0, parent = startParent; at < links.length; at += 2) {
      const link = bytes[position++];
      const doubled = link >> 5 === LONG_STEP ? readLong() : (link >> 5) * 2;
      parent += doubled % 2 === 0 ? doubled / 2 : -(doubled + 1) / 2;
      links[at] = parent;
      links[at + 1] = (link & LONG_ORDINAL) === LONG_ORDINAL ? readLong() : link & LONG_ORDINAL;
    }
    return links;
  }
}
