import { type Block, newBlock, wordsFor } from '../../cache/block.js';
import type { Layout } from '../../execute/slots/layout.js';
import { isSameSplit, numberSlots, type Split, splitAs, splitOf } from '../../execute/slots/shape.js';
import { Translation } from '../../execute/slots/translation.js';
import type { Json } from '../../values/json.js';
import { readTerms, TermWriter } from '../../values/terms/term-codec.js';

/*
 * States in a form that another thread, a later run or another machine can read, though its ids and its split differ:
 *
 *   the length of the header, as 32 bits; the header, as JSON, padded with spaces to a multiple of four bytes;
 *   two words of fingerprint for each state; then for each slot in turn, one index into its `values` for each state
 */
interface Header {
  count: number;
  split: Split;
  terms: Json[];
  /** By slot: positions in `terms`. */
  values: number[][];
}

export const MOST_PACKED_STATES = 1 << 14;

/** States numbered from `first`, packed. */
export interface PackedStates {
  first: number;
  count: number;
  bytes: Uint8Array;
}

const widest = (values: number[][]): number => values.reduce((most, { length }) => Math.max(most, length), 0);

/** Zero between uses. */
let placeOfId = new Int32Array(0);

// Each loop over the states is a function of its own, which V8 compiles in a fraction of the time that a nest takes.

/** Fills a column with places in the list of ids that it gives. `bases` are those of the states. */
function readColumn(states: Int32Array, bases: Int32Array, slot: number, column: Int32Array): number[] {
  const places = placeOfId;
  const used: number[] = [];
  for (let at = 0; at < bases.length; at++) {
    const id = states[bases[at] + slot];
    places[id] ||= used.push(id);
    column[at] = places[id] - 1;
  }
  for (let at = 0; at < used.length; at++) places[used[at]] = 0;
  return used;
}

function writeColumn(states: Int32Array, width: number, slot: number, column: Int32Array, ids: Int32Array): void {
  for (let at = 0, position = slot; at < column.length; at++, position += width) states[position] = ids[column[at]];
}

/** Copies the fingerprints at these positions, and gives the bases of their states. */
function gather(prints: Int32Array, positions: ArrayLike<number>, width: number, into: Int32Array): Int32Array {
  const bases = new Int32Array(positions.length);
  for (let at = 0; at < bases.length; at++) {
    into[at * 2] = prints[positions[at] * 2];
    into[at * 2 + 1] = prints[positions[at] * 2 + 1];
    bases[at] = positions[at] * width;
  }
  return bases;
}

/** Packs the states of a block at these positions. */
export function pack(layout: Layout, { states, fingerprints }: Block, positions: ArrayLike<number>): Uint8Array {
  const count = positions.length;
  if (placeOfId.length <= layout.largestId) placeOfId = new Int32Array(layout.largestId * 2 + 1);
  const writer = new TermWriter();
  const prints = new Int32Array(count * 2);
  const bases = gather(fingerprints, positions, layout.width, prints);
  const columns = new Int32Array(count * layout.width);
  const values = layout.values.map((terms, slot) =>
    readColumn(states, bases, slot, columns.subarray(slot * count)).map((id) => writer.add(terms[id])),
  );
  const header: Header = {
    count,
    split: splitOf(layout.root, (pivot) => writer.add(pivot)),
    terms: writer.entries,
    values,
  };
  const text = Buffer.from(JSON.stringify(header));
  const headerBytes = Math.ceil(text.length / 4) * 4;
  const Words = wordsFor(widest(values));
  const bytes = new Uint8Array(4 + headerBytes + count * 8 + columns.length * Words.BYTES_PER_ELEMENT);
  new DataView(bytes.buffer).setUint32(0, headerBytes, true);
  bytes.fill(32, 4, 4 + headerBytes).set(text, 4);
  new Int32Array(bytes.buffer, 4 + headerBytes, count * 2).set(prints);
  new Words(bytes.buffer, 4 + headerBytes + count * 8, columns.length).set(columns);
  return bytes;
}

export function range(from: number, to: number): Int32Array {
  const numbers = new Int32Array(to - from);
  for (let at = 0; at < numbers.length; at++) numbers[at] = from + at;
  return numbers;
}

/** Throws `ShapeChanged` if a state does not fit this layout, or the layout should have their stripes. */
export function unpack(layout: Layout, given: Uint8Array): Block {
  // A copy is sure to be aligned.
  const { buffer } = new Uint8Array(given);
  const headerBytes = new DataView(buffer).getUint32(0, true);
  const { count, split, terms: entries, values }: Header = JSON.parse(Buffer.from(buffer, 4, headerBytes).toString());
  const terms = readTerms(layout.store, entries);
  const theirs = splitAs(layout.root, split, terms);
  const width = numberSlots(theirs).length;
  const isSame = isSameSplit(layout.root, theirs);
  const columns = new Int32Array(new (wordsFor(widest(values)))(buffer, 4 + headerBytes + count * 8, count * width));
  const block = newBlock(count, width);
  const held = values.map((positions) => positions.map((position) => terms[position]));
  held.forEach((each, slot) => {
    const ids = Int32Array.from(each, (term, id) => (isSame ? layout.idOf(slot, term) : id));
    writeColumn(block.states, width, slot, columns.subarray(slot * count, (slot + 1) * count), ids);
  });
  const ours = isSame ? block : newBlock(count, layout.width);
  const translation = isSame ? undefined : new Translation(theirs, held, layout);
  for (let at = 0; translation && at < count; at++)
    translation.translate(block.states, at * width, ours.states, at * layout.width);
  ours.fingerprints.set(new Int32Array(buffer, 4 + headerBytes, count * 2));
  ours.count = count;
  return ours;
}
