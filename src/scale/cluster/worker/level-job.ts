import type { StateSpace } from '../../../cache/state-space.js';
import { ShapeChanged } from '../../../execute/slots/shape.js';
import { stageSections } from '../../../search/breadth-first/sections.js';
import { BfsWorker } from '../../../search/breadth-first/worker.js';
import type { Budget } from '../../../search/limits.js';
import type { Stage } from '../../../search/pipeline.js';
import type { SearchPlan } from '../../../search/plan.js';
import { portable } from '../../../search/portable-error.js';
import { stagesFor } from '../../../search/stages.js';
import type { SpillStore } from '../../../search/store/spill-store.js';
import type { VisitedSet } from '../../../search/store/visited.js';
import { UserError } from '../../../support/errors.js';
import { digestOf } from '../../identity.js';
import { Arrivals } from '../coding/arrivals.js';
import { type Links, linkPages, placeOf } from '../coding/links.js';
import { Message } from '../coding/messages.js';
import { Outbox } from '../coding/outbox.js';
import type { Scratch } from '../coding/scratch.js';
import { type Commit, type LevelReport, type LevelTask, LOST_DATA } from '../protocol.js';

/** What a thread keeps from job to job. */
export interface JobContext {
  /** It keeps what it learns. */
  space: StateSpace;
  plan: SearchPlan;
  scratch: Scratch;
  spill: SpillStore;
}

/** The new states of a message, and the fingerprints of all its states. */
interface Selection {
  message: Message;
  rows: Int32Array;
  prints: Int32Array;
}

function linksOf(selections: Selection[], count: number, scratch: Scratch): Uint8Array[] {
  const links: Links = { runs: [], parents: scratch.words(count), ordinals: scratch.words(count) };
  let start = 0;
  for (const { message, rows } of selections) {
    links.runs.push({ start, partition: message.from });
    for (const part of ['parents', 'ordinals'] as const)
      scratch.kernel.gather(message[part].byteOffset, rows.byteOffset, rows.length, links[part].byteOffset + start * 4);
    start += rows.length;
  }
  return linkPages(links, scratch);
}

/**
 * One partition's share of one level. It holds the states that were sent to it, lets the partition's earlier
 * fingerprints stream past them, and expands those that are left.
 */
export class LevelJob {
  /** Each with the number of its first state among the arrivals. */
  readonly #messages: [Message, number][] = [];
  readonly #arrivals: Arrivals;

  constructor(
    readonly context: JobContext,
    readonly task: LevelTask,
    messages: Uint8Array[],
  ) {
    const { space, scratch } = context;
    scratch.reset();
    let count = 0;
    for (const bytes of messages) {
      const message = new Message(space.layout, bytes, scratch);
      this.#messages.push([message, count]);
      count += message.count;
    }
    if (count !== task.incoming) throw new UserError(LOST_DATA);
    const prints = scratch.zeros(count * 2);
    for (const [message, first] of this.#messages)
      message.readFingerprints(prints.subarray(first * 2, (first + message.count) * 2));
    this.#arrivals = new Arrivals(task, prints, scratch);
  }

  strikeOut(page: Uint8Array): void {
    this.#arrivals.strikeOut(page);
  }

  /** Gives the number of new states. */
  count(): number {
    if (this.#arrivals.earlier !== this.task.earlier) throw new UserError(LOST_DATA);
    return this.#arrivals.keepFirst(this.task.room ?? this.task.incoming);
  }

  /** `sent` has states that need not be sent, and gains those that are. */
  async expand(budget: Budget, sent: VisitedSet): Promise<Commit<Omit<LevelReport, 'attempt'>>> {
    const { level, partition, partitions, room } = this.task;
    const { space, plan, scratch } = this.context;
    const count = this.count();
    const fingerprints = this.#arrivals.pages(count);
    const selections = this.#select();
    const accepted = { fingerprints, links: scratch.briefly(() => linksOf(selections, count, scratch)) };
    const outbox = new Outbox(plan, partition, partitions, scratch);
    const stages = [...(await stagesFor(space.interpreter, budget, plan)), outbox];
    const worker = this.#workerFor(selections, budget, sent, stages);
    if (room !== undefined) worker.stopExpanding();
    let status = await worker.work({ level });
    while (status.remaining > 0 && !status.halted && !status.failure && !worker.totals.hasAnswer) {
      status = await worker.work({ level });
    }
    const failure = status.failure ?? worker.audit().failure;
    this.context.space = worker.space;

    const findings = worker.findings();
    // Only its own partition can tell whether a state that was found here is new.
    findings.counts = {
      ...findings.counts,
      states: count,
      depth: count > (findings.counts.cutStates ?? 0) ? level : 0,
    };
    for (const list of ['violations', 'witnesses'] as const) {
      findings[list] = (findings[list] ?? []).map((each) => ({ ...each, state: placeOf(partition, each.state) }));
    }
    const goesOn = !status.halted && !failure && !worker.totals.hasAnswer;
    if (goesOn) worker.enter(level + 1);
    const mail = goesOn ? outbox.collect(worker.queue) : undefined;
    const report = {
      task: digestOf(this.task),
      findings,
      stages: [...stageSections(worker)],
      sent: mail?.sent ?? [],
      blind: worker.totals.judge.blindProperties(worker.space),
      halted: status.halted,
      runaway: status.runaway,
      failure: failure && {
        error: portable(failure.error),
        state: failure.state === undefined ? undefined : placeOf(partition, failure.state),
      },
    };
    return { report, accepted, messages: mail?.messages };
  }

  #select(): Selection[] {
    const { prints } = this.#arrivals;
    return this.#messages.flatMap(([message, first]) => {
      const rows = this.#arrivals.newAmong(first, message.count);
      return rows.length > 0 ? { message, rows, prints: prints.subarray(first * 2) } : [];
    });
  }

  /** One whose level is these states, numbered from zero. */
  #workerFor(selections: Selection[], budget: Budget, visited: VisitedSet, stages: Stage[]): BfsWorker {
    for (;;) {
      const { space, plan, spill } = this.context;
      const parts = { visited, spill, finder: 0, space, stages };
      const worker = new BfsWorker(space.interpreter, budget, plan, parts);
      try {
        worker.enter(this.task.level);
        for (const { message, rows, prints } of selections) message.pushTo(worker.queue.frontier, rows, prints);
        worker.queue.startLevel();
        return worker;
      } catch (error) {
        if (error instanceof ShapeChanged) this.context.space = space.widened(error);
        else throw error;
      }
    }
  }
}
