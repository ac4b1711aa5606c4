import type { Layout } from '../../../execute/slots/layout.js';
import type { WorkQueue } from '../../../search/breadth-first/work-queue.js';
import type { Batch, Stage } from '../../../search/pipeline.js';
import type { SearchPlan } from '../../../search/plan.js';
import { type Rows, writeMessage } from './messages.js';
import type { Scratch } from './scratch.js';

const MOST_ROWS = 1 << 15;
const MOST_WORDS = 1 << 26;
/** A column of several slots lists all their values, and has a table of all their combinations built for it. */
const SHARED_COLUMN = { fewestRows: 64, mostValues: 16, mostCodes: 256, mostSlots: 16 };
/** Before its codes, a row has the two words of its fingerprint, its parent and its ordinal. */
const FIXED_WORDS = 4;

/** Both by partition. */
export interface Mail {
  messages: Uint8Array[][];
  sent: number[];
}

/** For each column, its first slot and the weight of each digit. */
function columnsFor({ values }: Layout, rows: number): { first: number; weights: number[] }[] {
  const { fewestRows, mostValues, mostCodes, mostSlots } = SHARED_COLUMN;
  const columns: ReturnType<typeof columnsFor> = [];
  let codes = Infinity;
  values.forEach(({ length }, slot) => {
    const mayShare = rows >= fewestRows && length <= mostValues;
    const weights = columns.at(-1)?.weights ?? [];
    const joins = mayShare && codes * length <= mostCodes && weights.length < mostSlots;
    if (joins) weights.push(codes);
    else columns.push({ first: slot, weights: [1] });
    codes = mayShare ? (joins ? codes : 1) * length : Infinity;
  });
  return columns;
}

/** The rows that wait for each partition, as kernel/cluster/rows.ts lays them out. */
class Pending {
  readonly counts: Int32Array;
  readonly capacity: number;
  readonly #words: Int32Array;
  readonly #ends: number[];

  constructor(layout: Layout, partitions: number, rows: number, scratch: Scratch) {
    const share = rows / partitions;
    const columns = columnsFor(layout, share);
    const most = Math.min(MOST_ROWS, MOST_WORDS / partitions / (FIXED_WORDS + columns.length));
    this.capacity = Math.ceil(Math.min(share + 4 * Math.sqrt(share), most));
    this.#ends = columns.map(({ first, weights }) => first + weights.length);
    this.#words = scratch.words(partitions * this.capacity * (FIXED_WORDS + columns.length));
    this.counts = scratch.zeros(partitions);
    const described = columns.flatMap(({ first, weights }) => {
      const vectors = Math.ceil(weights.length / 4);
      return [first, vectors, ...weights, ...Array(vectors * 4 - weights.length).fill(0)];
    });
    const [words, counts, weights] = [this.#words, this.counts, scratch.copyOf(described)].map(
      (each) => each.byteOffset,
    );
    scratch.kernel.bindRows(partitions, words, counts, this.capacity, weights, columns.length);
  }

  /** Lends a partition's rows until its next is added. */
  take(to: number): Rows {
    const ends = this.#ends;
    const count = this.counts[to];
    const part = (index: number, length = count): Int32Array => {
      const start = (to * (FIXED_WORDS + ends.length) + index) * this.capacity;
      return this.#words.subarray(start, start + length);
    };
    const codes = ends.map((_, column) => part(FIXED_WORDS + column));
    this.counts[to] = 0;
    return { ends, codes, fingerprints: part(0, count * 2), parents: part(2), ordinals: part(3) };
  }
}

/** A stage that notes how each new state was reached, and in the end addresses them all to their partitions. */
export class Outbox implements Stage {
  /** The parent and the ordinal of each. */
  #links: Int32Array = new Int32Array(0);
  #count = 0;

  constructor(
    readonly plan: Pick<SearchPlan, 'symmetry' | 'view'>,
    readonly from: number,
    readonly partitions: number,
    readonly scratch: Scratch,
  ) {}

  seeded(_high: number, _low: number, initial: number): void {
    this.#reserve(1);
    this.#links.set([initial, 0], this.#count++ * 2);
  }

  record({ number, space }: Batch, _fresh: Int32Array, count: number): void {
    this.#reserve(count);
    const links = this.#links.subarray(this.#count * 2);
    links.set(space.workspace.listParents(count).subarray(0, count * 2));
    for (let at = 0; at < count; at++) links[at * 2] += number;
    this.#count += count;
  }

  /** Empties the queue, whose current level is the states that were noted. */
  collect(queue: WorkQueue): Mail {
    const { partitions, scratch, plan } = this;
    const { layout, workspace } = queue.frontier;
    const { width } = layout;
    if (queue.remaining !== this.#count) throw new Error('the queue does not hold the states that were found');
    const pending = new Pending(layout, partitions, this.#count, scratch);
    const mail: Mail = { messages: Array.from({ length: partitions }, () => []), sent: Array(partitions).fill(0) };
    const sendFrom = (least: number): void => {
      for (let to = 0; to < partitions; to++) {
        if (pending.counts[to] < least) continue;
        mail.sent[to] += pending.counts[to];
        mail.messages[to].push(writeMessage(layout, pending.take(to), this.from, plan.symmetry || plan.view, scratch));
      }
    };
    const [states, prints] = [width, 2].map((words) => scratch.words(workspace.capacity * words));
    for (let done = 0; queue.remaining > 0; ) {
      const { block, cursor } = queue.source();
      const count = queue.readable;
      states.set(block.states.subarray(cursor * width, (cursor + count) * width));
      prints.set(block.fingerprints.subarray(cursor * 2, (cursor + count) * 2));
      const links = this.#links.byteOffset + done * 8;
      const added = scratch.kernel.addRows(states.byteOffset, width, prints.byteOffset, links, count);
      if (added < count) sendFrom(pending.capacity);
      done += added;
      queue.drop(added);
    }
    sendFrom(1);
    return mail;
  }

  #reserve(more: number): void {
    const needed = (this.#count + more) * 2;
    if (needed <= this.#links.length) return;
    const larger = this.scratch.words(needed * 2);
    larger.set(this.#links);
    this.#links = larger;
  }
}
