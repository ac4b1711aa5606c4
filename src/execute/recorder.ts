import type { Term } from '../values/term.js';
import { LastingContext } from './drafts/context.js';
import { type Cell, Draft, type SlotReader } from './drafts/draft.js';
import type { Observer, Runner } from './runner.js';
import type { Derivations, Probe } from './slots/derivations.js';
import type { Layout } from './slots/layout.js';
import { type Shape, ShapeChanged } from './slots/shape.js';
import { View } from './view.js';

/** Past this many probes of one slot, testing the slot itself makes the smaller tree. */
const MAX_PROBES = 8;
const MAX_SETTLED_WRITES = 2;
const READ = 255;

/**
 * Runs user code on a state vector, and notes what it read and wrote.
 *
 * `reads` holds pairs of a test and its result, in order. A test below the layout's width is a slot, and its result
 * the slot's id. A larger one is the width plus a probe's number. A negative one is a `choose` among that many values.
 * `writes` holds pairs of a slot and either its new id or, complemented, the number of an edit.
 */
export class Recorder implements SlotReader, Observer {
  reads: number[] = [];
  writes: number[] = [];
  /** Whether the latest run stored an object where plain JavaScript would have shared it. */
  storedObjectInBranch = false;
  readonly #layout: Layout;
  /** By slot: READ, or how many probes were made. */
  readonly #progress: Uint8Array;
  /** Only for runs that are not kept. The others get new drafts, so one that user code held on to is refused. */
  readonly #lasting: LastingContext;
  #states: Int32Array = new Int32Array(0);
  #base = 0;
  #inParts = true;

  constructor(
    readonly runner: Runner,
    readonly derivations: Derivations,
    readonly paths: readonly string[],
    /** Whether a few blind writes may count as reads too, which makes for faster leaves. */
    readonly settlesWrites: boolean,
  ) {
    this.#layout = derivations.layout;
    this.#lasting = new LastingContext(this.#layout.store, this);
    this.#progress = new Uint8Array(this.#layout.width);
  }

  /**
   * As `Runner.run`, but may also throw `ShapeChanged`. Without `inParts`, containers are read and written whole,
   * which is cheaper for a run that will not be kept.
   */
  run(routine: number, states: Int32Array, base: number, picks: readonly number[], inParts = true): boolean {
    this.#states = states;
    this.#base = base;
    this.#inParts = inParts;
    this.#progress.fill(0);
    this.reads = [];
    this.writes = [];
    const parts = this.#layout.root.children as readonly Shape[];
    const view = new View(this.#layout.store, this, parts, this.paths, inParts ? undefined : this.#lasting.beginRun());
    const completed = this.runner.run(routine, view, picks, this);
    this.storedObjectInBranch = view.context.storedObjectInBranch;
    if (!completed || routine >= this.runner.routines.actionCount) return completed;
    try {
      for (let owner = 0; owner < parts.length; owner++) this.#commit(parts[owner], view.parts[owner]);
    } catch (error) {
      throw this.runner.routines.blame(routine, error);
    }
    if (this.settlesWrites && inParts) this.#settleWrites();
    return true;
  }

  /** How the latest run changed the fingerprint, if that is the same in every state where it reads the same. */
  fingerprintChange(): number[] | undefined {
    const { keys } = this.#layout;
    const change = [0, 0];
    for (let at = 0; at < this.writes.length; at += 2) {
      const slot = this.writes[at];
      if (this.#progress[slot] !== READ || this.writes[at + 1] < 0) return undefined;
      for (const id of [this.#states[this.#base + slot], this.writes[at + 1]]) {
        change[0] ^= keys[keys[slot] + id * 2];
        change[1] ^= keys[keys[slot] + id * 2 + 1];
      }
    }
    return change;
  }

  peek(slot: number): Term {
    return this.#layout.values[slot][this.#states[this.#base + slot]];
  }

  read(slot: number): Term {
    if (this.#progress[slot] !== READ) {
      this.#progress[slot] = READ;
      this.reads.push(slot, this.#states[this.#base + slot]);
    }
    return this.peek(slot);
  }

  readAll(shape: Shape): Term {
    return this.#layout.join(shape, (slot) => this.read(slot));
  }

  probe(slot: number, probe: Probe): boolean {
    if (!this.#inParts || this.#progress[slot] >= MAX_PROBES) {
      this.read(slot);
      return false;
    }
    const derivation = this.derivations.probe(slot, probe);
    const test = this.#layout.width + derivation;
    for (let index = 0; index < this.reads.length; index += 2) if (this.reads[index] === test) return true;
    this.#progress[slot]++;
    this.reads.push(test, this.derivations.apply(derivation, this.#states[this.#base + slot]));
    return true;
  }

  branched(pick: number, options: number): void {
    this.reads.push(-options, pick);
  }

  /** Flags and phases have few values, so reading them too adds few paths to the tree. */
  #settleWrites(): void {
    const { writes } = this;
    let blind = 0;
    for (let at = 0; at < writes.length; at += 2) {
      if (writes[at + 1] < 0) return;
      if (this.#progress[writes[at]] === READ) continue;
      const { value, kind } = this.#layout.values[writes[at]][writes[at + 1]];
      if (kind !== 'primitive' || typeof value === 'number' || ++blind > MAX_SETTLED_WRITES) return;
    }
    if (blind === 0) return;
    this.writes = [];
    for (let at = 0; at < writes.length; at += 2) {
      this.read(writes[at]);
      this.#write(writes[at], writes[at + 1]);
    }
  }

  #commit(shape: Shape, cell: Cell): void {
    if (cell === shape) return;
    if (cell instanceof Draft && cell.shape === shape) {
      if (cell.writes === 0) return;
      const { children } = shape;
      if (children) {
        if (!cell.keepsShape()) throw new ShapeChanged(shape, shape.kind as Term['kind']);
        for (let index = 0; index < children.length; index++) this.#commit(children[index], cell.cells[index]);
        return;
      }
      const edit = cell.partial && this.#inParts ? cell.edit() : undefined;
      if (edit) {
        this.writes.push(shape.slot, ~this.derivations.edit(shape.slot, edit));
        return;
      }
    }
    const term = cell instanceof Draft ? cell.freeze() : 'items' in cell ? cell : this.readAll(cell);
    this.#layout.split(shape, term, this.#write);
  }

  /** Writing back what was read is no write. A blind write of the same value is one, as the next state may differ. */
  readonly #write = (slot: number, id: number): void => {
    if (this.#progress[slot] !== READ || this.#states[this.#base + slot] !== id) this.writes.push(slot, id);
  };
}
