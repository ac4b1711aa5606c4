import type { Layout } from '../../../execute/slots/layout.js';
import type { Shape } from '../../../execute/slots/shape.js';
import { grown } from '../../../support/growth.js';
import { Hasher } from '../../../values/terms/hash.js';
import { KIND_RANK, type Term } from '../../../values/terms/term.js';
import { hasReferences, Prints } from '../canonical/prints.js';
import type { CanonicalForms } from './canonical-forms.js';
import { hasFields, isSequence, type Place, stepName } from './places.js';

/** The bucket of whatever belongs to no member. */
const REST = 0;
/** Two words for the XOR of a bucket's keys, then two for the hash of that. */
const BUCKET_WORDS = 4;

/** Where a value lies: whose it is, and a hash of its path that leaves the member's index out. */
interface Site {
  place: Place | undefined;
  bucket: number;
  high: number;
  low: number;
}

/**
 * Fingerprints that are equal for two states exactly when a permutation of the members turns one into the other.
 *
 * Each member of each group has a bucket, which XORs the keys of that member's values. The fingerprint is the sum of
 * the buckets' hashes, so their order is lost and nothing else is. Values are taken apart to their leaves, wherever
 * the slots end, which keeps fingerprints the same when the state is split again.
 *
 * References are numbered by where the members are, so a state that has any gets the hash of its canonical form instead.
 */
export class OrbitPrints extends Prints {
  #sumHigh = 0;
  #sumLow = 0;
  readonly #hasher = new Hasher();
  readonly #sites: Site[] = [];
  /** By slot, then by id: where the value's shares start. */
  readonly #starts: number[][];
  /** For each value: a count, then that many triples of a bucket and the two words of a key. */
  #shares: Int32Array = new Int32Array(256);
  #sharesEnd = 1;
  /** By group, then by member; and the reverse. */
  readonly #buckets: number[][] = [];
  readonly #groups: number[] = [-1];
  #totals: Int32Array = new Int32Array(BUCKET_WORDS);
  /** The state that the buckets hold. */
  readonly #latest: Int32Array;

  constructor(
    layout: Layout,
    readonly forms: CanonicalForms,
  ) {
    super(layout);
    this.#locate(layout.root, { place: forms.symmetry.root, bucket: REST, high: 0, low: 0 });
    this.#starts = this.#sites.map(() => []);
    this.#latest = new Int32Array(this.#sites.length).fill(-1);
  }

  /** Works from the state that was taken last, which mostly differs in a few slots. */
  take(vector: Int32Array): void {
    if (hasReferences(this.layout, vector)) {
      ({ high: this.high, low: this.low } = this.forms.of(this.layout.decode(vector)));
      return;
    }
    const latest = this.#latest;
    for (let slot = 0; slot < latest.length; slot++) {
      if (vector[slot] === latest[slot]) continue;
      if (latest[slot] >= 0) this.#toggle(slot, latest[slot]);
      this.#toggle(slot, vector[slot]);
      latest[slot] = vector[slot];
    }
    this.high = this.#sumHigh;
    this.low = this.#sumLow;
  }

  /** Puts a value's keys into their buckets, or takes them out again. */
  #toggle(slot: number, id: number): void {
    const start = this.#starts[slot][id] ?? this.#learn(slot, id);
    const shares = this.#shares;
    const totals = this.#totals;
    for (let at = start + 1, end = at + shares[start] * 3; at < end; at += 3) {
      const total = shares[at] * BUCKET_WORDS;
      totals[total] ^= shares[at + 1];
      totals[total + 1] ^= shares[at + 2];
      const { high, low } = this.#hasher.start(this.#groups[shares[at]], 0).add(totals[total], totals[total + 1]);
      // An empty bucket is a member that this state lacks, in an array that is longer elsewhere.
      const mask = (totals[total] | totals[total + 1]) === 0 ? 0 : -1;
      const lows = (this.#sumLow >>> 0) - (totals[total + 3] >>> 0) + ((low & mask) >>> 0);
      this.#sumHigh = (this.#sumHigh - totals[total + 2] + (high & mask) + Math.floor(lows / 2 ** 32)) | 0;
      this.#sumLow = lows | 0;
      totals[total + 2] = high & mask;
      totals[total + 3] = low & mask;
    }
  }

  #locate(shape: Shape, site: Site): void {
    const { children, kind, keys } = shape;
    if (!children || !kind) this.#sites[shape.slot] = site;
    else
      for (const [index, child] of children.entries())
        this.#locate(child, this.#inside(site, kind, keys, index, shape.type));
  }

  #inside(site: Site, kind: Term['kind'], keys: readonly Term[], index: number, tag = ''): Site {
    const group = isSequence(kind) ? site.place?.group : undefined;
    const hasher = this.#hasher.start(site.high, site.low).add(KIND_RANK[kind], 0).addText(tag);
    if (group !== undefined) {
      return { place: undefined, bucket: this.#bucketOf(group, index), high: hasher.high, low: hasher.low };
    }
    // The index of a field tells its place in the order of the keys.
    const { high, low } = hasher.add(index, 0).add(keys[index]?.high ?? 0, keys[index]?.low ?? 0);
    return { place: site.place?.children.get(stepName(keys, index)), bucket: site.bucket, high, low };
  }

  #bucketOf(group: number, member: number): number {
    this.#buckets[group] ??= [];
    this.#buckets[group][member] ??= this.#groups.push(group) - 1;
    const words = this.#groups.length * BUCKET_WORDS;
    if (this.#totals.length < words) this.#totals = grown(this.#totals, words);
    return this.#buckets[group][member];
  }

  #learn(slot: number, id: number): number {
    const start = this.#sharesEnd++;
    this.#share(this.layout.values[slot][id], this.#sites[slot], start);
    this.#starts[slot][id] = start;
    return start;
  }

  /** Adds a value's keys to the shares at `start`, which are the last ones. */
  #share(term: Term, site: Site, start: number): void {
    const { kind, keys, items } = term;
    const mayBeSplit = kind === 'array' || kind === 'record';
    if (items.length > 0 && (mayBeSplit || (site.place && (isSequence(kind) || hasFields(kind))))) {
      for (const [index, item] of items.entries()) {
        this.#share(item, this.#inside(site, kind, keys, index, term.type), start);
      }
      return;
    }
    if (this.#sharesEnd + 3 > this.#shares.length) this.#shares = grown(this.#shares, this.#sharesEnd + 3);
    const shares = this.#shares;
    if (shares[start] === 0 || shares[this.#sharesEnd - 3] !== site.bucket) {
      shares[start]++;
      shares[this.#sharesEnd] = site.bucket;
      this.#sharesEnd += 3;
    }
    const { high, low } = this.#hasher.start(site.high, site.low).add(term.high, term.low);
    shares[this.#sharesEnd - 2] ^= high;
    shares[this.#sharesEnd - 1] ^= low;
  }
}
