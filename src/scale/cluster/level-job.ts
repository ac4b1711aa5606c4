import type { StateSpace } from '../../cache/state-space.js';
import { ShapeChanged } from '../../execute/slots/shape.js';
import { stageSections } from '../../search/breadth-first/sections.js';
import { BfsWorker } from '../../search/breadth-first/worker.js';
import { Budget } from '../../search/limits.js';
import type { SearchPlan } from '../../search/plan.js';
import { portable } from '../../search/portable-error.js';
import { stagesFor } from '../../search/stages.js';
import { fingerprintsIn, type PackedStates, pack, unpack } from '../../search/store/packed-states.js';
import { SpillStore } from '../../search/store/spill-store.js';
import { VisitedSet } from '../../search/store/visited.js';
import { UserError } from '../../support/errors.js';
import { messagesFrom, openMessage, pagesOf, placeOf, wordsOf } from './messages.js';
import { type Commit, type LevelReport, type LevelTask, LOST_DATA } from './protocol.js';

/**
 * One partition's share of one level. It holds the states that were sent to it, lets the partition's earlier
 * fingerprints stream past them, and expands those that are left.
 */
export class LevelJob {
  readonly #messages: ReturnType<typeof openMessage>[];
  readonly #offered = new VisitedSet();
  /** The offered states that an earlier level had, and then all that this job meets. */
  readonly #known = new VisitedSet();
  #earlier = 0;

  constructor(
    /** It keeps what it learns, for the next job. */
    public space: StateSpace,
    readonly plan: SearchPlan,
    readonly task: LevelTask,
    messages: Uint8Array[],
  ) {
    this.#messages = messages.map(openMessage);
    if (this.#messages.reduce((sum, { count }) => sum + count, 0) !== task.incoming) throw new UserError(LOST_DATA);
    this.#offered.reserve(task.incoming);
    this.#known.reserve(task.incoming);
    for (const { packed } of this.#messages) {
      const words = fingerprintsIn(packed);
      for (let at = 0; at < words.length; at += 2) this.#offered.add(words[at], words[at + 1]);
    }
  }

  strikeOut(page: Uint8Array): void {
    const words = wordsOf(page);
    for (let at = 0; at < words.length; at += 2) {
      if (this.#offered.has(words[at], words[at + 1])) this.#known.add(words[at], words[at + 1]);
    }
    this.#earlier += words.length / 2;
  }

  async expand(): Promise<Commit<LevelReport>> {
    const { level, partition, partitions, earlier } = this.task;
    if (this.#earlier !== earlier) throw new UserError(LOST_DATA);
    const { packs, count, fingerprints, links } = this.#accept();
    const budget = new Budget({});
    const stages = await stagesFor(this.space.interpreter, budget, this.plan);
    // The accepted states are numbered from zero, so those found here need another range.
    const parts = { visited: this.#known, spill: new SpillStore(), finder: 1, space: this.space, stages };
    const worker = new BfsWorker(this.space.interpreter, budget, this.plan, parts);
    let status = await worker.work({ level, packs });
    while (status.remaining > 0 && !status.halted && !status.failure && !worker.totals.hasAnswer) {
      status = await worker.work({ level });
    }
    const failure = status.failure ?? worker.audit().failure;
    this.space = worker.space;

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
    const { messages, sent } = messagesFrom(worker, partition, partitions);
    const report: LevelReport = {
      findings,
      stages: [...stageSections(worker)],
      sent,
      blind: worker.totals.judge.blindProperties(worker.space),
      halted: status.halted,
      failure: failure && {
        error: portable(failure.error),
        state: failure.state === undefined ? undefined : placeOf(partition, failure.state),
      },
    };
    return { report, accepted: { level, partition, fingerprints, links }, outgoing: { level: level + 1, messages } };
  }

  #accept() {
    const fresh = this.#offered.size - this.#known.size;
    const [fingerprints, links] = [new Int32Array(fresh * 2), new Int32Array(fresh * 2)];
    const packs: PackedStates[] = [];
    let count = 0;
    for (const message of this.#messages.splice(0)) {
      const [theirPrints, theirLinks] = [fingerprintsIn(message.packed), wordsOf(message.links)];
      const positions: number[] = [];
      for (let at = 0; at < message.count; at++) {
        if (!this.#known.add(theirPrints[at * 2], theirPrints[at * 2 + 1])) continue;
        for (let word = 0; word < 2; word++) {
          fingerprints[count * 2 + word] = theirPrints[at * 2 + word];
          links[count * 2 + word] = theirLinks[at * 2 + word];
        }
        positions.push(at);
        count++;
      }
      if (positions.length === 0) continue;
      const bytes = this.#select(message.packed, positions);
      packs.push({ first: count - positions.length, count: positions.length, bytes });
    }
    return { packs, count, fingerprints: pagesOf(fingerprints), links: pagesOf(links) };
  }

  #select(packed: Uint8Array, positions: number[]): Uint8Array {
    for (;;) {
      const { layout } = this.space;
      try {
        return pack(layout, unpack(layout, packed), positions);
      } catch (error) {
        if (error instanceof ShapeChanged) this.space = this.space.widened(error);
        else throw error;
      }
    }
  }
}
