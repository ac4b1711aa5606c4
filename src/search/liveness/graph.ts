import { EFFECTS, RECORD_WORDS } from '../../cache/successors.js';
import type { Batch } from '../pipeline.js';
import { OUTSIDE, StateNumbers } from '../store/state-numbers.js';

const FIRST_ROOM = 256;

type Numbers = Uint8Array | Uint16Array | Int32Array;

function withRoom<Items extends Numbers>(items: Items, needed: number): Items {
  if (needed <= items.length) return items;
  const larger = new (items.constructor as new (length: number) => Items)(Math.max(needed, items.length * 2));
  larger.set(items);
  return larger;
}

const bytesForRoom = (items: Numbers, needed: number): number => (needed <= items.length ? 0 : items.byteLength * 2);

/**
 * The graph that a breadth-first search walked. The edges of state `s` are `firstEdges[s]` to `firstEdges[s + 1]`, in
 * the order of its transitions, self-loops included. A target of `expanded` or more is a state whose edges are unknown.
 */
export class StateGraph {
  expanded = 0;
  firstEdges: Int32Array = new Int32Array(FIRST_ROOM);
  targets: Int32Array = new Int32Array(FIRST_ROOM);
  actions: Numbers;
  /** The initial states come first. For each, its index among the model's. */
  readonly initials: number[] = [];
  /** For some of the program's properties, whether the predicate holds in each state. */
  readonly truths = new Map<number, Uint8Array>();
  readonly #numbers = new StateNumbers();

  constructor(actionCount: number, properties: readonly number[]) {
    this.actions = new (actionCount <= 2 ** 8 ? Uint8Array : actionCount <= 2 ** 16 ? Uint16Array : Int32Array)(
      FIRST_ROOM,
    );
    for (const property of properties) this.truths.set(property, new Uint8Array(FIRST_ROOM));
  }

  addInitial(high: number, low: number, initial: number): void {
    this.#numbers.add(high, low);
    this.initials.push(initial);
  }

  label({ space, block, first, count, number }: Batch): void {
    for (const [property, known] of this.truths) {
      const truths = withRoom(known, number + count);
      this.truths.set(property, truths);
      const routine = space.interpreter.runner.routines.ofProperty(property);
      for (let index = 0; index < count; index++) {
        space.position = first + index;
        truths[number + index] = space.evaluate(routine, block.states, space.position * space.width) < 0 ? 0 : 1;
      }
    }
  }

  bytesToAdd({ successors: { count } }: Batch): number {
    const edges = this.firstEdges[this.expanded] + count;
    if (edges >= OUTSIDE) return Infinity;
    return bytesForRoom(this.targets, edges) + bytesForRoom(this.actions, edges) + this.#numbers.bytesToAdd(count);
  }

  add({ space, count, number, successors, ends }: Batch, fresh: Int32Array, freshCount: number): void {
    const offset = this.firstEdges[number];
    this.firstEdges = withRoom(this.firstEdges, number + count + 1);
    this.targets = withRoom(this.targets, offset + successors.count);
    this.actions = withRoom(this.actions, offset + successors.count);
    this.#numbers.addAll(successors, fresh, freshCount);
    this.#numbers.resolve(successors, ends, number, this.targets, offset);
    const { firstEdges, actions } = this;
    const { records } = successors;
    for (let index = 0; index < count; index++) firstEdges[number + index + 1] = offset + ends[index];
    const effectsTable = space.effectsTable.list;
    for (let transition = 0; transition < successors.count; transition++) {
      actions[offset + transition] = effectsTable[records[transition * RECORD_WORDS + EFFECTS]].routine;
    }
    this.expanded = number + count;
  }
}
