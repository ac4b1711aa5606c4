import type { Agenda } from './agenda.js';
import type { Batch, SearchHook } from './hooks.js';
import type { Ledger } from './ledger.js';
import type { Budget } from './limits.js';
import type { ParentLinks } from './parent-links.js';
import type { StateSpace } from './state-space.js';
import { HIGH, LOW, NOTE, RECORD_WORDS } from './successors.js';
import type { VisitedSet } from './visited.js';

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
    readonly agenda: Agenda,
    readonly links: ParentLinks,
    readonly ledger: Ledger,
    readonly budget: Budget,
    readonly hooks: readonly SearchHook[],
  ) {}

  seed(): void {
    const { visited, hooks, ledger } = this;
    const { layout, interpreter } = this.space;
    const { frontier } = this.agenda;
    const identifier = hooks.find((hook) => hook.identify);
    visited.reserve(interpreter.starts.length);
    interpreter.starts.forEach(({ state, reports }, initial) => {
      for (const { check } of reports) ledger.sight({ check, length: 0, state: ~initial });
      const vector = layout.encode(state);
      const [high, low] = identifier?.identify?.(layout, vector) ?? layout.fingerprint(vector);
      if (visited.has(high, low)) return;
      if (this.#room() <= 0) {
        this.lost = 'max-states';
        return;
      }
      visited.add(high, low);
      ledger.counts.states++;
      this.links.addInitial(initial);
      for (const hook of hooks) hook.seeded?.(high, low, initial);
      const base = frontier.push(high, low);
      frontier.tail.states.set(vector, base);
    });
  }

  /** Nothing is counted until the whole batch is expanded, so one that stops or meets a new shape can start again. */
  run(most: number, pauseAtLimit: boolean): 'paused' | 'max-memory' | undefined {
    const { space, agenda, ledger, hooks } = this;
    const atMaxDepth = ledger.level >= (this.budget.limits.maxDepth ?? Infinity);
    if (pauseAtLimit && atMaxDepth) return 'paused';
    const { workspace } = space;
    const { successors, ends } = workspace;
    const source = agenda.source();
    const count = Math.min(agenda.readable, most, workspace.capacity);
    const isOwn = source === agenda.frontier;
    const block = isOwn ? source.block : workspace.stage(source.block, source.cursor, count);
    const first = isOwn ? source.cursor : 0;
    const batch = { space, block, first, count, number: agenda.next, successors, ends };
    // At the limit on states, those that were counted are still judged, but lead nowhere.
    const expands = this.lost !== 'max-states';
    successors.clear();
    try {
      ledger.judge.judge(space, block.states, first, first + count, batch.number - first);
      if (ledger.hasAnswer) return undefined;
      if (expands) {
        for (const hook of hooks) hook.inspect?.(batch);
        space.expandAll(block, first, first + count);
        for (const hook of hooks) hook.refine?.(batch);
      }
    } finally {
      this.current = batch.number + space.position - first;
    }
    if (expands) {
      if (pauseAtLimit && successors.count > this.#room()) return 'paused';
      if (!this.#makeRoom(batch, atMaxDepth ? 0 : successors.count)) return 'max-memory';
      this.#judgeTransitions(batch, atMaxDepth);
      const fresh = this.#enqueue(batch, atMaxDepth);
      if (ledger.judge.hooksPathEnd) this.#cutPaths(batch, fresh);
      for (const hook of hooks) hook.record?.(batch, workspace.moving, fresh);
    }
    agenda.drop(count);
    return undefined;
  }

  #room(): number {
    return (this.budget.limits.maxStates ?? Infinity) - this.visited.size;
  }

  #makeRoom(batch: Batch, more: number): boolean {
    const { budget } = this;
    let forHooks = 0;
    for (const hook of this.hooks) forHooks += hook.bytesToRecord?.(batch) ?? 0;
    if (forHooks > 0 && !budget.canAllocate(forHooks)) return false;
    const { table } = this.visited;
    const bytes = more > 0 ? table.bytesToReserve(more) : 0;
    return bytes === 0 || (budget.canAllocate(bytes + forHooks) ? table.reserve(more) : table.canSqueezeIn(more));
  }

  /** Judges the terminal states of the batch, and looks for violations in the notes of its transitions. */
  #judgeTransitions({ space, block, first, count, number, successors, ends }: Batch, atMaxDepth: boolean): void {
    const { ledger } = this;
    const { notes } = space;
    let terminal = 0;
    for (let index = 0, start = 0; index < count; start = ends[index++]) {
      if (start === ends[index]) {
        terminal++;
        this.current = number + index;
        ledger.judge.judgeTerminal(space, block.states, (first + index) * space.width, this.current);
      }
      if (notes.violating.length === 0) continue;
      for (let transition = start; transition < ends[index]; transition++) {
        for (const check of notes.list[successors.records[transition * RECORD_WORDS + NOTE]].violated) {
          if (atMaxDepth) this.lost = 'max-depth';
          else ledger.sight({ check, length: ledger.level + 1, state: number + index, ordinal: transition - start });
        }
      }
    }
    ledger.counts.terminalStates += terminal;
  }

  /** Gives the number of new states. */
  #enqueue({ space: { workspace }, block, first, number, successors, ends }: Batch, atMaxDepth: boolean): number {
    const { counts, tally, level } = this.ledger;
    const moving = workspace.sift(tally);
    const room = atMaxDepth ? 0 : this.#room();
    const fresh =
      moving <= room
        ? this.visited.addAll(workspace.movingPrints, workspace.moving, moving)
        : this.#addUpTo(room, moving, atMaxDepth ? 'max-depth' : 'max-states');
    counts.transitions += successors.count;
    counts.states += fresh;
    if (fresh > 0) counts.depth = level + 1;
    this.agenda.frontier.pushSuccessors(block, first, fresh);
    this.links.addAll(number, ends, successors.owners, workspace.moving, fresh);
    return fresh;
  }

  /** As `VisitedSet.addAll`, near a limit. A transition to a state beyond the limit is not counted either. */
  #addUpTo(room: number, moving: number, limit: 'max-states' | 'max-depth'): number {
    const { visited, ledger } = this;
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
      ledger.counts.transitions--;
      ledger.tally.add(records[record + NOTE], -1);
    }
    return added;
  }

  /** Fires `path_end(model, true)` for each transition of the batch that led to no new state. */
  #cutPaths({ space, block, first, count, number, successors, ends }: Batch, fresh: number): void {
    if (space.isConstant(space.interpreter.runner.routines.cachedEnd)) return;
    const { width } = space;
    const vector = new Int32Array(width);
    for (let index = 0, transition = 0, nextFresh = 0; index < count; index++) {
      this.current = number + index;
      for (; transition < ends[index]; transition++) {
        if (nextFresh < fresh && space.workspace.moving[nextFresh] === transition) nextFresh++;
        else {
          vector.set(block.states.subarray((first + index) * width, (first + index + 1) * width));
          successors.applyTo(transition, vector, 0);
          this.ledger.judge.cutPath(space, vector, 0);
        }
      }
    }
  }
}
