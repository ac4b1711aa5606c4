import type { StateSpace } from '../../cache/state-space.js';
import type { BatchRunner } from '../breadth-first/batch-runner.js';
import { Assistant } from './assistant.js';
import {
  ARENA_MIB,
  CUT,
  DEFERRED,
  DONE,
  FRESH,
  ID_BITS,
  INPUT_WORDS,
  IS_CLOSED,
  JOB_PIECES,
  JOINED,
  type Job,
  newRing,
  OUTPUT_WORDS,
  POSTED,
  type Ring,
  STATUS,
  TAKEN,
  TERMINAL,
  TOTALS_AT,
  TOTALS_BYTES,
  TRANSITIONS,
  WAITING,
} from './ring.js';

const ROUND_MS = 20;
/** With fewer states left in a level, the other threads would wake too late. */
const FEWEST_STATES = 1024;
/** A round ends once so many states wait for user code, as what that teaches may serve the rest. */
const MOST_DEFERRED = 512;
/** After a round that deferred most of its states, this many times as many batches go the ordinary way. */
const REST = 8;

/** The other threads. Seat zero is the dispatcher's own. */
export interface Assistants {
  readonly count: number;
  /** Has them serve a ring, once the one before it is closed. */
  serve(ring: Ring): void;
}

interface Posted {
  job: Job;
  /** The number of its first state. */
  first: number;
  count: number;
}

/** Shares out a worker's states among assistants, a round at a time. */
export class Dispatcher {
  /** The most that have served at once. */
  joined = 0;
  /** The time that rounds took. */
  ms = 0;
  #ring: Ring | undefined = undefined;
  #own = undefined as unknown as Assistant;
  #space: StateSpace | undefined = undefined;
  #totals: Float64Array = new Float64Array(0);
  /** States that were expanded in rounds, and have yet to count towards the audits. */
  #unaudited = 0;
  #rests = 0;

  constructor(
    readonly runner: BatchRunner,
    readonly assistants: Assistants,
  ) {}

  /** False if it did nothing, and an ordinary batch must come next. */
  runRound(): boolean {
    const { space, queue, totals } = this.runner;
    const isEager = space.tuning.assist === 'eager';
    if (space !== this.#space) this.#open(space);
    const ring = this.#ring as Ring;
    this.joined = Math.max(this.joined, Atomics.load(ring.header, JOINED));
    if (!queue.canLend(isEager ? 1 : FEWEST_STATES) || (!isEager && (this.joined === 0 || this.#rests-- > 0)))
      return false;
    const isAuditDue = space.countVisits(totals.judge.routines, this.#unaudited);
    this.#unaudited = 0;
    if (isAuditDue || !this.runner.needsOnlyTrees()) return false;
    const started = performance.now();
    this.#publish(ring);
    const posted: Posted[] = [];
    let [lent, deferred, mayPost] = [0, 0, true];
    while (mayPost || posted.length > 0) {
      mayPost &&= deferred < MOST_DEFERRED && performance.now() - started < ROUND_MS;
      while (mayPost && posted.length < ring.jobs.length) mayPost = this.#post(ring, posted);
      if (posted.length === 0) break;
      const { job, count } = posted[0];
      if (Atomics.load(job.header, STATUS) !== WAITING) {
        this.#collect(posted.shift() as Posted);
        lent += count;
        deferred += job.header[DEFERRED];
      } else if (!this.#own.doNext()) Atomics.wait(job.header, STATUS, WAITING);
    }
    this.#gatherCounts(ring, lent - deferred);
    this.#rests = deferred * 2 > lent ? Math.ceil((lent / ring.capacity) * REST) : 0;
    this.ms += performance.now() - started;
    return lent > 0;
  }

  close(): void {
    if (!this.#ring) return;
    const { header } = this.#ring;
    Atomics.store(header, IS_CLOSED, 1);
    Atomics.notify(header, POSTED);
  }

  #open(space: StateSpace): void {
    this.close();
    const { actionCount } = space.interpreter.runner.routines;
    this.#ring = newRing(space.layout, actionCount, space.workspace.capacity, this.assistants.count + 1);
    this.#own = new Assistant(this.#ring, 0, this.runner.visited);
    this.#space = space;
    this.#totals = new Float64Array(0);
    this.assistants.serve(this.#ring);
    const { header } = this.#ring;
    while (space.tuning.assist && Atomics.load(header, JOINED) < this.assistants.count)
      Atomics.wait(header, IS_CLOSED, 0, 1);
  }

  #publish({ header, brief, seats, memory }: Ring): void {
    const { space, totals } = this.runner;
    const { arena, idBits } = space.layout;
    const effects = space.effectsTable.list.length;
    if (this.#totals.length < effects * seats.length) {
      // Whole cache lines for each seat.
      this.#totals = arena.doubles(Math.ceil(effects / 2) * 8 * seats.length);
      header[TOTALS_AT] = this.#totals.byteOffset;
      header[TOTALS_BYTES] = this.#totals.byteLength / seats.length;
    }
    space.publish(brief, totals.judge.expectations, totals.judge.judgesTerminal);
    header[ID_BITS] = idBits;
    header[ARENA_MIB] = Math.floor(memory.buffer.byteLength / 2 ** 20);
  }

  /** False if there is nothing more to post, or the next job might pass a limit. */
  #post({ header, jobs, freshRoom, capacity, seats }: Ring, posted: Posted[]): boolean {
    const { queue, visited, budget } = this.runner;
    const mostFresh = jobs.length * freshRoom;
    if (visited.size + mostFresh > (budget.limits.maxStates ?? Infinity)) return false;
    if (!this.runner.makeRoom(visited.table.shareOfMargin(mostFresh))) return false;
    const job = jobs[header[POSTED] % jobs.length];
    const { ownNext: first, ownRemaining: before } = queue;
    // Jobs get smaller towards the end of a level, so that the threads finish together.
    const pieces = Math.min(Math.ceil(before / capacity / seats.length / 2), JOB_PIECES);
    job.header.fill(0);
    job.header[INPUT_WORDS] = queue.lend(pieces, job.input);
    if (job.header[INPUT_WORDS] === 0) return false;
    posted.push({ job, first, count: before - queue.ownRemaining });
    Atomics.add(header, POSTED, 1);
    if (Atomics.load(header, TAKEN) + seats.length >= header[POSTED]) Atomics.notify(header, POSTED, 1);
    return true;
  }

  #collect({ job, first, count }: Posted): void {
    const { queue, links } = this.runner;
    const { header } = job;
    if (header[STATUS] !== DONE) throw new Error('a thread failed in the middle of its job');
    queue.frontier.pushPieces(job.output, header[OUTPUT_WORDS]);
    links.addAll(first, job.parents, header[FRESH]);
    queue.defer(job.deferred, job.deferredPositions.subarray(0, header[DEFERRED]), first);
    this.runner.count(count - header[DEFERRED], header[CUT], header[TRANSITIONS], header[FRESH]);
    this.runner.totals.counts.terminalStates += header[TERMINAL];
  }

  #gatherCounts({ seats }: Ring, expanded: number): void {
    const { space, totals } = this.runner;
    const counts = this.#totals;
    const stride = counts.length / seats.length;
    for (let at = 0; at < counts.length; at++) if (counts[at] > 0) totals.tally.add(at % stride, counts[at]);
    counts.fill(0);
    for (const { hits } of seats) space.takeHits(hits);
    this.#unaudited = expanded;
  }
}
