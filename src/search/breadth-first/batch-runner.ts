import type { StateSpace } from '../../cache/state-space.js';
import { EFFECTS, HIGH, LOW, RECORD_WORDS } from '../../cache/successors.js';
import type { Budget } from '../limits.js';
import type { Totals } from '../observe/totals.js';
import { type Batch, type Stage, seesBatches } from '../pipeline.js';
import type { ParentLinks } from '../store/parent-links.js';
import type { VisitedSet } from '../store/visited.js';
import type { WorkQueue } from './work-queue.js';

/**
 * The inner loop of breadth-first search with state caching. It takes some states of one level, judges them, expands
 * them, then looks all their successors up together, which hides the waits for memory.
 */
export class BatchRunner {
  /** The number of the state whose user code ran last. */
  current = 0;
  /** The limit that made it leave states out. */
  lost: 'max-states' | 'max-depth' | undefined = undefined;

  constructor(
    public space: StateSpace,
    readonly visited: VisitedSet,
    readonly queue: WorkQueue,
    readonly links: ParentLinks,
    readonly totals: Totals,
    readonly budget: Budget,
    readonly stages: readonly Stage[],
  ) {}

  seed(): void {
    const { visited, stages, totals } = this;
    const { layout, interpreter } = this.space;
    const { frontier } = this.queue;
    const identifier = stages.find((stage) => stage.identify);
    visited.reserve(interpreter.starts.length);
    interpreter.starts.forEach(({ state, reports }, initial) => {
      for (const { check } of reports) totals.report({ check, length: 0, state: ~initial });
      const vector = layout.encode(state);
      const [high, low] = identifier?.identify?.(this.space, vector) ?? layout.fingerprint(vector);
      if (visited.has(high, low)) return;
      if (this.#room() <= 0) {
        this.lost = 'max-states';
        return;
      }
      visited.add(high, low);
      totals.counts.states++;
      this.links.addInitial(initial);
      for (const stage of stages) stage.seeded?.(high, low, initial);
      const base = frontier.push(high, low);
      frontier.tail.states.set(vector, base);
    });
  }

  /** Nothing is counted until the whole batch is expanded, so one that stops or meets a new shape can start again. */
  run(most: number, pauseAtLimit: boolean): 'paused' | 'max-memory' | undefined {
    const { space, queue, totals, stages } = this;
    const atMaxDepth = totals.level >= (this.budget.limits.maxDepth ?? Infinity);
    if (pauseAtLimit && atMaxDepth) return 'paused';
    const { workspace } = space;
    const { successors, ends } = workspace;
    const source = queue.source();
    const count = Math.min(queue.readable, most, workspace.capacity);
    const isOwn = source === queue.frontier;
    const block = isOwn ? source.block : workspace.stage(source.block, source.cursor, count);
    const first = isOwn ? source.cursor : 0;
    const batch = { space, block, first, count, number: queue.next, successors, ends };
    // At the limit on states, those that were counted are still judged, but lead nowhere.
    const expands = this.lost !== 'max-states' || stages.some((stage) => stage.needsEveryEdge);
    let cutStates = 0;
    let transitions = 0;
    let fresh = 0;
    successors.clear();
    try {
      totals.judge.judge(space, block.states, first, first + count, queue.numberAt);
      if (totals.hasAnswer) return undefined;
      cutStates = space.markCut(block.states, first, first + count);
      if (expands) {
        for (const stage of stages) stage.inspect?.(batch);
        space.expandAll(block, first, first + count);
        for (const stage of stages) stage.refine?.(batch);
      }
    } finally {
      this.current = queue.numberAt(space.position - first);
    }
    if (expands) {
      const claim = pauseAtLimit ? successors.count : 0;
      if (!this.visited.table.claim(claim, this.budget.limits.maxStates)) return 'paused';
      try {
        if (!this.makeRoom(atMaxDepth ? 0 : successors.count)) return 'max-memory';
        this.#judgeTransitions(batch, atMaxDepth);
        transitions = successors.count;
        fresh = this.#enqueue(batch, atMaxDepth);
        if (totals.judge.hooksPathEnd) this.#endKnownPaths(batch, fresh);
        for (const stage of stages) stage.record?.(batch, workspace.moving, fresh);
      } finally {
        this.visited.table.release(claim);
      }
    }
    this.count(count, cutStates, transitions, fresh);
    queue.drop(count);
    return undefined;
  }

  /** Counts some states of this level that are done, and what they led to. */
  count(states: number, cutStates: number, transitions: number, fresh: number): void {
    const { counts, level } = this.totals;
    counts.transitions += transitions;
    counts.states += fresh;
    if (cutStates > 0) counts.cutStates = (counts.cutStates ?? 0) + cutStates;
    if (cutStates < states) counts.depth = Math.max(counts.depth, level);
    // Under a constraint, it is not yet known whether the new states count.
    if (fresh > 0 && this.space.interpreter.runner.routines.constraint === undefined) counts.depth = level + 1;
  }

  /** Whether a state that the trees know in full needs nothing else of this thread. */
  needsOnlyTrees(): boolean {
    const { space, totals } = this;
    const endsKnownPaths = totals.judge.hooksPathEnd && !space.isConstant(space.interpreter.runner.routines.cachedEnd);
    const isAtLimit = this.lost !== undefined || totals.level >= (this.budget.limits.maxDepth ?? Infinity);
    return !seesBatches(this.stages) && space.effectsTable.violating.length === 0 && !endsKnownPaths && !isAtLimit;
  }

  #room(): number {
    return (this.budget.limits.maxStates ?? Infinity) - this.visited.size;
  }

  makeRoom(more: number): boolean {
    const { table } = this.visited;
    const bytes = more > 0 ? table.bytesToReserve(more) : 0;
    return bytes === 0 || (this.budget.canAllocate(bytes) ? table.reserve(more) : table.canSqueezeIn(more));
  }

  /** Judges the terminal states of the batch, and looks for violations in the effects of its transitions. */
  #judgeTransitions({ space, block, first, count, successors, ends }: Batch, atMaxDepth: boolean): void {
    const { totals } = this;
    const { effectsTable } = space;
    let terminal = 0;
    for (let index = 0, start = 0; index < count; start = ends[index++]) {
      if (start === ends[index] && space.cut[index] === 0) {
        terminal++;
        this.current = this.queue.numberAt(index);
        totals.judge.judgeTerminal(space, block.states, (first + index) * space.width, this.current);
      }
      if (effectsTable.violating.length === 0) continue;
      for (let transition = start; transition < ends[index]; transition++) {
        for (const check of effectsTable.list[successors.records[transition * RECORD_WORDS + EFFECTS]].violated) {
          if (atMaxDepth) this.lost = 'max-depth';
          else
            totals.report({
              check,
              length: totals.level + 1,
              state: this.queue.numberAt(index),
              ordinal: transition - start,
            });
        }
      }
    }
    totals.counts.terminalStates += terminal;
  }

  /** Gives the number of new states. */
  #enqueue({ space: { workspace }, block, first, number }: Batch, atMaxDepth: boolean): number {
    const { queue } = this;
    const moving = workspace.sift(this.totals.tally);
    const room = atMaxDepth ? 0 : this.#room();
    const fresh =
      moving <= room
        ? this.visited.addAll(workspace.movingPrints, workspace.moving, moving)
        : this.#addUpTo(room, moving, atMaxDepth ? 'max-depth' : 'max-states');
    queue.frontier.pushSuccessors(block, first, fresh);
    const parents = workspace.listParents(fresh);
    if (queue.hasGaps) for (let at = 0; at < fresh; at++) parents[at * 2] = queue.numberAt(parents[at * 2]) - number;
    this.links.addAll(number, parents, fresh);
    return fresh;
  }

  /** As `VisitedSet.addAll`, near a limit. A transition to a state beyond the limit is not counted either. */
  #addUpTo(room: number, moving: number, limit: 'max-states' | 'max-depth'): number {
    const { visited, totals } = this;
    const { successors, moving: indices } = this.space.workspace;
    const { records } = successors;
    let added = 0;
    for (const index of indices.subarray(0, moving)) {
      const record = index * RECORD_WORDS;
      if (visited.has(records[record + HIGH], records[record + LOW])) continue;
      if (added < room) {
        visited.add(records[record + HIGH], records[record + LOW]);
        indices[added++] = index;
        continue;
      }
      this.lost = limit;
      totals.counts.transitions--;
      totals.tally.add(records[record + EFFECTS], -1);
    }
    return added;
  }

  /** Fires `path_end(model, true)` for each transition of the batch that led to no new state. */
  #endKnownPaths({ space, block, first, count, successors, ends }: Batch, fresh: number): void {
    if (space.isConstant(space.interpreter.runner.routines.cachedEnd)) return;
    const { width } = space;
    const vector = new Int32Array(width);
    for (let index = 0, transition = 0, nextFresh = 0; index < count; index++) {
      this.current = this.queue.numberAt(index);
      for (; transition < ends[index]; transition++) {
        if (nextFresh < fresh && space.workspace.moving[nextFresh] === transition) nextFresh++;
        else {
          vector.set(block.states.subarray((first + index) * width, (first + index + 1) * width));
          successors.applyTo(transition, vector, 0);
          this.totals.judge.endKnownPath(space, vector, 0);
        }
      }
    }
  }
}
