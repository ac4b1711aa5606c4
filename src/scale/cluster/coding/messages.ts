/*
 * A message carries states to the partition that owns them, whatever its ids and its split:
 *
 *   the header, as JSON, deflated if it is long; the parents and the ordinals of the links; for each column in turn, each
 *   state's code, in as few bits as it needs; and the fingerprints, only if the states do not imply them
 *
 * A column is one slot, or a few neighbours with few values. A code has a digit for each of them, lowest first: an index
 * into that slot's `values`.
 */
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { type Layout, mixKey } from '../../../execute/slots/layout.js';
import { isSameSplit, numberSlots, type Shape, type Split, splitAs, splitOf } from '../../../execute/slots/shape.js';
import { Translation } from '../../../execute/slots/translation.js';
import type { Frontier } from '../../../search/breadth-first/frontier.js';
import type { Json } from '../../../values/json.js';
import type { Term } from '../../../values/terms/term.js';
import { readTerms, TermWriter } from '../../../values/terms/term-codec.js';
import { bitsFor, Decoder, Encoder, MOST_NUMBER_BYTES } from './numbers.js';
import type { Scratch } from './scratch.js';

interface Header {
  /** The partition that found the states. */
  from: number;
  /** Of all the fingerprints' words, if those are left out. */
  checksum?: number;
  split: Split;
  /** By column: the slot after its last. */
  ends: number[];
  terms: Json[];
  /** By slot: positions in `terms`. */
  values: number[][];
}

/** States on their way into a message. Codes are in the digits of the layout's ids. */
export interface Rows {
  ends: number[];
  /** By column. */
  codes: Int32Array[];
  fingerprints: Int32Array;
  parents: Int32Array;
  ordinals: Int32Array;
}

const LONGEST_PLAIN_HEADER = 1024;

/** Zero between uses. */
let placeOfId = new Int32Array(0);

const codesOf = (values: unknown[][]): number => values.reduce((product, { length }) => product * length, 1);

/** Replaces each id by its place in the list that it gives. */
function renumber(ids: Int32Array): number[] {
  const places = placeOfId;
  const used: number[] = [];
  for (let at = 0; at < ids.length; at++) {
    places[ids[at]] ||= used.push(ids[at]);
    ids[at] = places[ids[at]] - 1;
  }
  for (let at = 0; at < used.length; at++) places[used[at]] = 0;
  return used;
}

/** `isCanonical` says that the fingerprints are those of orbits or views, and so must travel. It spoils the codes. */
export function writeMessage(
  layout: Layout,
  rows: Rows,
  from: number,
  isCanonical: boolean,
  scratch: Scratch,
): Uint8Array {
  const { ends, codes, fingerprints, parents, ordinals } = rows;
  if (placeOfId.length <= layout.largestId) placeOfId = new Int32Array(layout.largestId * 2 + 1);
  const terms = new TermWriter();
  const held = ends.map((end, column) => {
    const all = layout.values.slice(ends[column - 1] ?? 0, end);
    return all.length > 1 ? all : [renumber(codes[column]).map((id) => all[0][id])];
  });
  const values = held.flat().map((each) => each.map((term) => terms.add(term)));
  const split = splitOf(layout.root, (pivot) => terms.add(pivot));
  const checksum = isCanonical ? undefined : scratch.kernel.sumOf(fingerprints.byteOffset, fingerprints.length);
  const header: Header = { from, checksum, split, ends, terms: terms.entries, values };
  const plain = Buffer.from(JSON.stringify(header));
  const text = plain.length > LONGEST_PLAIN_HEADER ? deflateRawSync(plain, { level: 1 }) : plain;
  return scratch.briefly(() => {
    const encoder = new Encoder(scratch, text.length + parents.length * (4 + ends.length) * MOST_NUMBER_BYTES);
    encoder.word(Number(text !== plain));
    encoder.bytes(text);
    encoder.numbers(parents, true);
    encoder.numbers(ordinals);
    for (const [column, each] of held.entries()) encoder.fixed(codes[column], bitsFor(codesOf(each)));
    if (isCanonical) encoder.bytes(fingerprints);
    return encoder.finish();
  });
}

interface Column {
  /** Its first slot, and the one after its last. */
  first: number;
  end: number;
  /** Where its codes are, and the length of each. */
  address: number;
  bits: number;
}

/** By code, the XOR of its digits' keys. `keys` are by slot, then by digit. */
function keysByCode(keys: Int32Array[], scratch: Scratch): Int32Array {
  return keys.reduce((lower, upper) => {
    const both = scratch.words((lower.length * upper.length) / 2);
    for (let digit = 0, to = 0; digit < upper.length; digit += 2)
      for (let at = 0; at < lower.length; at++) both[to++] = lower[at] ^ upper[digit + (at & 1)];
    return both;
  });
}

/** By code, the id of each of its digits. `ids` are by slot, then by digit. */
function idsByCode(ids: number[][], scratch: Scratch): Int32Array {
  const table = scratch.words(codesOf(ids) * ids.length);
  for (let slot = 0, repeats = 1; slot < ids.length; repeats *= ids[slot++].length) {
    const each = ids[slot];
    for (let to = slot; to < table.length; )
      for (let digit = 0; digit < each.length; digit++)
        for (let left = repeats; left > 0; left--, to += ids.length) table[to] = each[digit];
  }
  return table;
}

export class Message {
  readonly from: number;
  readonly count: number;
  readonly parents: Int32Array;
  readonly ordinals: Int32Array;
  readonly #checksum: number | undefined;
  readonly #given: Buffer | undefined;
  readonly #split: Shape;
  readonly #leaves: Shape[];
  /** By slot, then by digit. */
  readonly #held: Term[][];
  readonly #columns: Column[];

  /** Any layout of the model will do. */
  constructor(
    { store, root }: Layout,
    bytes: Uint8Array,
    readonly scratch: Scratch,
  ) {
    const decoder = new Decoder(scratch, bytes);
    const text = decoder.word() ? inflateRawSync(decoder.bytes()) : decoder.bytes();
    const { from, checksum, split, ends, terms: entries, values }: Header = JSON.parse(text.toString());
    this.parents = decoder.numbers(true);
    this.ordinals = decoder.numbers();
    [this.from, this.count, this.#checksum] = [from, this.parents.length, checksum];
    this.#columns = ends.map((end, column) => {
      const first = ends[column - 1] ?? 0;
      const bits = bitsFor(codesOf(values.slice(first, end)));
      return { first, end, address: decoder.fixed(this.count, bits), bits };
    });
    this.#given = checksum === undefined ? decoder.bytes() : undefined;
    const terms = readTerms(store, entries);
    this.#split = splitAs(root, split, terms);
    this.#leaves = numberSlots(this.#split);
    this.#held = values.map((positions) => positions.map((position) => terms[position]));
  }

  /** Fills a zeroed array with two words for each state. They do not depend on the split, so the sender's will do. */
  readFingerprints({ buffer, byteOffset }: Int32Array): void {
    const { scratch, count } = this;
    if (this.#given) {
      new Uint8Array(buffer, byteOffset).set(this.#given);
      return;
    }
    scratch.briefly(() => {
      const keys = this.#held.map((terms, slot) => {
        const each = scratch.zeros(terms.length * 2);
        for (let digit = 0; digit < terms.length; digit++) mixKey(this.#leaves[slot], terms[digit], each, digit * 2);
        return each;
      });
      for (const { first, end, address, bits } of this.#columns)
        scratch.kernel.mixColumn(
          address,
          bits,
          keysByCode(keys.slice(first, end), scratch).byteOffset,
          count,
          byteOffset,
        );
    });
    if (scratch.kernel.sumOf(byteOffset, count * 2) !== this.#checksum)
      throw new Error("a message's states do not have their sender's fingerprints");
  }

  /** Queues the states in these rows. Throws `ShapeChanged` if the frontier's layout must change first. */
  pushTo(frontier: Frontier, rows: Int32Array, prints: Int32Array): void {
    const { scratch } = this;
    const { layout, workspace } = frontier;
    const held = this.#held;
    const width = held.length;
    const translation = isSameSplit(layout.root, this.#split) ? undefined : new Translation(this.#split, held, layout);
    const ids = held.map((terms, slot) => terms.map((term, digit) => (translation ? digit : layout.idOf(slot, term))));
    scratch.briefly(() => {
      const tables = this.#columns.map(({ first, end }) => idsByCode(ids.slice(first, end), scratch).byteOffset);
      const columns = scratch.copyOf(
        this.#columns.flatMap(({ first, end, address, bits }, at) => [address, bits, end - first, tables[at]]),
      );
      const states = scratch.words(workspace.capacity * width);
      for (let done = 0; done < rows.length; ) {
        // As many as fill the frontier's last block, which is packed only when one more comes.
        const some = rows.subarray(done, done + workspace.capacity - (frontier.tail.count % workspace.capacity));
        const base = pushAll(frontier, some, prints);
        scratch.kernel.readRows(columns.byteOffset, tables.length, some.byteOffset, some.length, states.byteOffset);
        if (!translation) frontier.tail.states.set(states.subarray(0, some.length * width), base);
        for (let at = 0; translation && at < some.length; at++)
          translation.translate(states, at * width, frontier.tail.states, base + at * layout.width);
        done += some.length;
      }
    });
  }
}

/** Gives the base of the first. */
function pushAll(frontier: Frontier, rows: Int32Array, prints: Int32Array): number {
  const base = frontier.push(prints[rows[0] * 2], prints[rows[0] * 2 + 1]);
  for (let at = 1; at < rows.length; at++) frontier.push(prints[rows[at] * 2], prints[rows[at] * 2 + 1]);
  return base;
}
