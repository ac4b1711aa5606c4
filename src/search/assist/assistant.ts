import { addSuccessors } from '../../cache/block.js';
import { WALKS_AT_ONCE } from '../../cache/tree-walker.js';
import { growTo, type Kernel, kernelOn } from '../../execute/kernel.js';
import { wordsAt } from '../store/piece-queue.js';
import type { VisitedSet } from '../store/visited.js';
import {
  ARENA_MIB,
  DEFERRED,
  DONE,
  FAILED,
  FRESH,
  ID_BITS,
  INPUT_WORDS,
  IS_CLOSED,
  JOINED,
  type Job,
  OUTPUT_WORDS,
  POSTED,
  type Ring,
  STATUS,
  TAKEN,
  TOTALS_AT,
  TOTALS_BYTES,
  TRANSITIONS,
} from './ring.js';

/** Closing the ring changes no word that a thread waits on, so one that just missed the call looks again. */
const WAIT_MS = 20;

/** Does the jobs of a ring on one thread. The thread that posts them has one too. */
export class Assistant {
  readonly #kernel: Kernel;
  readonly #own: Ring['seats'][number];

  constructor(
    readonly ring: Ring,
    readonly seat: number,
    readonly visited: VisitedSet,
  ) {
    this.#kernel = kernelOn(ring.memory);
    this.#own = ring.seats[seat];
    const { walks, active, aside, marks, hits, pending, counts } = this.#own;
    this.#kernel.bindWalks(walks.byteOffset, active.byteOffset, aside.byteOffset, WALKS_AT_ONCE, marks.byteOffset);
    this.#kernel.bindEmitter(hits.byteOffset, pending.byteOffset, counts.byteOffset);
  }

  /** Blocks the thread until the ring is closed. */
  serve(): void {
    const { header } = this.ring;
    Atomics.add(header, JOINED, 1);
    while (Atomics.load(header, IS_CLOSED) === 0) {
      const posted = Atomics.load(header, POSTED);
      if (!this.doNext()) Atomics.wait(header, POSTED, posted, WAIT_MS);
    }
  }

  /** False if no job is waiting. */
  doNext(): boolean {
    const { header, jobs } = this.ring;
    const taken = Atomics.load(header, TAKEN);
    if (taken === Atomics.load(header, POSTED)) return false;
    if (Atomics.compareExchange(header, TAKEN, taken, taken + 1) !== taken) return true;
    const job = jobs[taken % jobs.length];
    let status = FAILED;
    try {
      this.#do(job);
      status = DONE;
    } finally {
      Atomics.store(job.header, STATUS, status);
      Atomics.notify(job.header, STATUS);
    }
    return true;
  }

  #do(job: Job): void {
    const { sources } = this.#own;
    growTo(this.ring.memory, this.ring.header[ARENA_MIB] * 2 ** 20);
    for (let at = 0, first = 0; at < job.header[INPUT_WORDS]; at += wordsAt(job.input, at), first += sources.count) {
      const { states, fingerprints } = sources;
      const piece = job.input.byteOffset + at * 4;
      sources.count = this.#kernel.unpack(piece, this.ring.width, states.byteOffset, fingerprints.byteOffset);
      this.#addSuccessors(job, first, this.#expand(job, first));
    }
    this.#packSuccessors(job);
  }

  /** `first` is the position in the job of the first of `sources`. Gives the number of new states. */
  #expand(job: Job, first: number): number {
    const kernel = this.#kernel;
    const { brief, header, freshRoom, width } = this.ring;
    const { sources, records, owners, writes, counts, ends, listed, moving, movingPrints } = this.#own;
    const { states, fingerprints, count } = sources;
    const room = Math.min(owners.length, freshRoom - job.header[FRESH]);
    kernel.bindSuccessors(records.byteOffset, owners.byteOffset, room, writes.byteOffset, writes.length);
    const deferred = kernel.expandKnown(
      brief.byteOffset,
      states.byteOffset,
      fingerprints.byteOffset,
      count,
      ends.byteOffset,
      listed.byteOffset,
      job.header.byteOffset + TRANSITIONS * 4,
    );
    for (let index = 0; index < deferred; index++) {
      const from = listed[index];
      const to = job.header[DEFERRED]++;
      for (let slot = 0; slot < width; slot++) job.deferred.states[to * width + slot] = states[from * width + slot];
      job.deferred.fingerprints[to * 2] = fingerprints[from * 2];
      job.deferred.fingerprints[to * 2 + 1] = fingerprints[from * 2 + 1];
      job.deferredPositions[to] = first + from;
    }
    const totals = header[TOTALS_AT] + this.seat * header[TOTALS_BYTES];
    const moves = kernel.sift(counts[0], totals, moving.byteOffset, movingPrints.byteOffset);
    return this.visited.addAll(movingPrints, moving, moves);
  }

  #addSuccessors(job: Job, first: number, fresh: number): void {
    const { capacity } = this.ring;
    const { sources, successors, moving, ends } = this.#own;
    const parents = job.parents.byteOffset + job.header[FRESH] * 8;
    this.#kernel.listParents(moving.byteOffset, fresh, ends.byteOffset, first, parents);
    job.header[FRESH] += fresh;
    for (let at = 0; at < fresh; ) {
      at = addSuccessors(this.#kernel, sources.states.byteOffset, moving, at, fresh, successors);
      if (successors.count === capacity) this.#packSuccessors(job);
    }
  }

  #packSuccessors({ header, output }: Job): void {
    const { successors } = this.#own;
    const { states, fingerprints, count } = successors;
    if (count === 0) return;
    const into = output.byteOffset + header[OUTPUT_WORDS] * 4;
    const bits = this.ring.header[ID_BITS];
    header[OUTPUT_WORDS] +=
      this.#kernel.pack(states.byteOffset, fingerprints.byteOffset, count, this.ring.width, bits, into) >> 2;
    successors.count = 0;
  }
}
