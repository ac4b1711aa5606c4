import { EFFECTS, HIGH, LOW, RECORD_WORDS, WRITES } from '../../cache/successors.js';
import type { Batch, Section } from '../pipeline.js';

const CHUNK_EDGES = 1 << 18;
const FIRST_ROOM = 256;

export type Actions = Uint8Array | Uint16Array | Int32Array;

export const actionArrayFor = (
  actions: number,
): (new (buffer: ArrayBufferLike, offset?: number, length?: number) => Actions) & { BYTES_PER_ELEMENT: number } =>
  actions <= 2 ** 8 ? Uint8Array : actions <= 2 ** 16 ? Uint16Array : Int32Array;

/** Some expanded states with their edges, in memory that threads share. States are known by fingerprint only. */
export interface EdgeChunk {
  /** Two words for each state, and for each edge's target. */
  sources: Int32Array;
  targets: Int32Array;
  /** For each state, where its edges end. */
  ends: Int32Array;
  actions: Actions;
  /** For each state, one byte for each predicate. */
  truths: Uint8Array;
}

export interface ChunkSize {
  states: number;
  edges: number;
}

function withRoom<Items extends Actions>(items: Items, needed: number): Items {
  if (needed <= items.length) return items;
  const larger = new (items.constructor as new (length: number) => Items)(needed * 2);
  larger.set(items);
  return larger;
}

/**
 * The edges that one worker has walked. No worker knows the numbers of the states that others find, so the graph is
 * numbered only once all the logs are together.
 */
export class EdgeLog {
  chunks: EdgeChunk[] = [];
  readonly #size: ChunkSize = { states: 0, edges: 0 };
  readonly #open: EdgeChunk = {
    sources: new Int32Array(FIRST_ROOM),
    targets: new Int32Array(FIRST_ROOM),
    ends: new Int32Array(FIRST_ROOM),
    actions: new Int32Array(FIRST_ROOM),
    truths: new Uint8Array(FIRST_ROOM),
  };

  constructor(
    readonly actionCount: number,
    /** Indices into the program's properties. */
    readonly predicates: readonly number[],
  ) {}

  /** Evaluates the predicates in the states that `add` takes next. */
  label({ space, block, first, count }: Batch): void {
    const { length } = this.predicates;
    const start = this.#size.states * length;
    const truths = withRoom(this.#open.truths, start + count * length);
    this.#open.truths = truths;
    this.predicates.forEach((property, column) => {
      const routine = space.interpreter.runner.routines.ofProperty(property);
      for (let index = 0, row = 0; index < count; index++) {
        if (space.cut[index] === 1) continue;
        space.position = first + index;
        const holds = space.evaluate(routine, block.states, space.position * space.width) >= 0;
        truths[start + row++ * length + column] = Number(holds);
      }
    });
  }

  add({ space, block: { fingerprints }, first, count, successors, ends }: Batch): void {
    const open = this.#open;
    let { states } = this.#size;
    const { edges } = this.#size;
    open.sources = withRoom(open.sources, (states + count) * 2);
    open.ends = withRoom(open.ends, states + count);
    open.targets = withRoom(open.targets, (edges + successors.count) * 2);
    open.actions = withRoom(open.actions, edges + successors.count);
    const { sources, targets, actions } = open;
    const { records } = successors;
    const effects = space.effectsTable.list;
    for (let index = 0, record = 0, edge = edges; index < count; index++) {
      if (space.cut[index] === 1) continue;
      sources[states * 2] = fingerprints[(first + index) * 2];
      sources[states * 2 + 1] = fingerprints[(first + index) * 2 + 1];
      for (const end = edges + ends[index]; edge < end; edge++, record += RECORD_WORDS) {
        const moves = records[record + WRITES] !== 0;
        targets[edge * 2] = moves ? records[record + HIGH] : fingerprints[(first + index) * 2];
        targets[edge * 2 + 1] = moves ? records[record + LOW] : fingerprints[(first + index) * 2 + 1];
        actions[edge] = effects[records[record + EFFECTS]].routine;
      }
      open.ends[states++] = edge;
    }
    this.#size.states = states;
    this.#size.edges += successors.count;
    if (this.#size.states + this.#size.edges >= CHUNK_EDGES) this.close();
  }

  /** Moves what was added lately to `chunks`. */
  close(): void {
    if (this.#size.states === 0) return;
    const chunk = this.#chunkOf(this.#size);
    for (const name of Object.keys(chunk) as (keyof EdgeChunk)[]) {
      chunk[name].set(this.#open[name].subarray(0, chunk[name].length));
    }
    this.chunks.push(chunk);
    Object.assign(this.#size, { states: 0, edges: 0 });
  }

  export(): Section<ChunkSize>[] {
    this.close();
    return this.chunks.map(({ ends, actions }) => ({
      head: { states: ends.length, edges: actions.length },
      body: new Uint8Array(ends.buffer),
    }));
  }

  merge(size: ChunkSize, body: Uint8Array): void {
    const shared = body.buffer instanceof SharedArrayBuffer ? body.buffer : undefined;
    const chunk = this.#chunkOf(size, shared);
    if (!shared) new Uint8Array(chunk.ends.buffer).set(body);
    this.chunks.push(chunk);
  }

  #chunkOf({ states, edges }: ChunkSize, given?: SharedArrayBuffer): EdgeChunk {
    const ActionArray = actionArrayFor(this.actionCount);
    const actionsAt = states * 12 + edges * 8;
    const truthsAt = actionsAt + edges * ActionArray.BYTES_PER_ELEMENT;
    const buffer = given ?? new SharedArrayBuffer(truthsAt + states * this.predicates.length);
    return {
      sources: new Int32Array(buffer, 0, states * 2),
      ends: new Int32Array(buffer, states * 8, states),
      targets: new Int32Array(buffer, states * 12, edges * 2),
      actions: new ActionArray(buffer, actionsAt, edges),
      truths: new Uint8Array(buffer, truthsAt),
    };
  }
}
