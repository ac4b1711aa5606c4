import { url as inspectorUrl } from 'node:inspector';
import type { Term } from '../values/terms/term.js';
import type { Environment, SlotReader } from './drafts/context.js';
import type { LengthUses } from './lengths/length-uses.js';
import type { Observer, Runner } from './runner.js';
import type { Scanner } from './scans/scanner.js';
import { type Derivations, type Edit, foldTest, type Probe } from './slots/derivations.js';
import type { Layout } from './slots/layout.js';
import type { Shape } from './slots/shape.js';
import { editsOf } from './slots/stripes.js';
import { explained } from './unsupported.js';
import { type SlotWriter, View } from './view.js';

/** Past this many probes of one slot, testing the slot itself makes the smaller tree. */
const MAX_PROBES = 8;
const MAX_SETTLED_WRITES = 2;
const READ = 255;

/**
 * Runs user code on a state vector, and notes what it read and wrote.
 *
 * `reads` holds pairs of a test and its result, in order. A test below the layout's width is a slot, and its result
 * the slot's id. A larger one is the width plus a probe's number. A negative one is a `choose` among that many values,
 * or else a fold, or a fork, whose result is the number of a member.
 *
 * A guard that asks for the size of a queue has a path for each size, and mostly the action's body does not care. So that
 * body is recorded afresh, as if nothing had been read, and the trees share it among all those paths.
 *
 * `writes` holds pairs of a slot and either its new id or, complemented, the number of an edit.
 */
export class Recorder implements SlotReader, Observer {
  reads: number[] = [];
  /** What the guard read, if `reads` are only those of the body. */
  guardReads: number[] | undefined = undefined;
  writes: number[] = [];
  /** Without one, a scan reads its whole collection. */
  scanner: Scanner | undefined = undefined;
  lengthUses: LengthUses | undefined = undefined;
  readonly #layout: Layout;
  /** By slot: READ, or how many probes were made. */
  readonly #progress: Uint8Array;
  /** A debugger shows what a proxy's target holds, so under one nothing is left unopened. */
  readonly #isEager = inspectorUrl() !== undefined;
  readonly #writer: SlotWriter = {
    write: (shape, term) => this.#layout.split(shape, term, this.#write),
    takesEdit: ({ stripes }) => this.#inParts || stripes !== undefined,
    edit: (shape, edit) => {
      if (!shape.stripes) this.#edit(shape.slot, edit);
      else for (const [slot, part] of editsOf(shape, edit)) this.#edit(slot, part);
    },
  };
  #states: Int32Array = new Int32Array(0);
  #base = 0;
  #inParts = true;
  #askedForSize = false;

  constructor(
    readonly runner: Runner,
    readonly derivations: Derivations,
    readonly environment: Environment,
    /** Whether it may record for the sake of the trees: a body apart from its guard, and a few blind writes as reads too. */
    readonly suitsTrees: boolean,
  ) {
    this.#layout = derivations.layout;
    this.#progress = new Uint8Array(this.#layout.width);
  }

  /**
   * As `Runner.run`, but may also throw `ShapeChanged` or `OrderChanged`. Without `inParts`, containers are read and written whole,
   * which is cheaper for a run that will not be kept.
   */
  run(routine: number, states: Int32Array, base: number, picks: readonly number[], inParts = true): boolean {
    this.#states = states;
    this.#base = base;
    this.#inParts = inParts;
    const { scanner } = this;
    for (;;) {
      scanner?.begin(routine);
      try {
        this.guardReads = undefined;
        let completed = this.#attempt(routine, picks);
        if (this.isPastGuard && !scanner?.mustRerun) {
          scanner?.begin(routine, 'body');
          completed = this.#attempt(routine, picks);
        }
        scanner?.end(false);
        if (!scanner?.mustRerun) return completed;
      } catch (error) {
        scanner?.end(true);
        if (!scanner?.mustRerun) throw error;
      }
    }
  }

  get isPastGuard(): boolean {
    return this.guardReads !== undefined;
  }

  stopsAtGuard(): boolean {
    if (this.#askedForSize && this.suitsTrees) this.guardReads = this.reads;
    return this.isPastGuard;
  }

  #attempt(routine: number, picks: readonly number[]): boolean {
    this.#askedForSize = false;
    this.#progress.fill(0);
    this.reads = [];
    this.writes = [];
    const { environment, runner } = this;
    const view = new View(environment, this.#layout.root, this);
    view.context.isEager = this.#isEager;
    if (this.#inParts) view.context.scanner = this.scanner;
    const completed = view.run(runner, routine, picks, this);
    if (!completed || routine >= runner.routines.actionCount || this.scanner?.mustRerun) return completed;
    try {
      view.commit(this.#writer);
    } catch (error) {
      throw explained(error, environment, runner, routine, this.#layout.decode(this.#states, this.#base));
    }
    if (this.suitsTrees && this.#inParts) this.#settleWrites();
    return true;
  }

  /** How the latest run changed the fingerprint, if that is the same in every state where it reads the same. */
  fingerprintChange(): number[] | undefined {
    const { keys } = this.#layout;
    const change = [0, 0];
    for (let at = 0; at < this.writes.length; at += 2) {
      const slot = this.writes[at];
      if (this.#progress[slot] !== READ || this.writes[at + 1] < 0) return undefined;
      const before = keys[slot] + this.#states[this.#base + slot] * 2;
      const after = keys[slot] + this.writes[at + 1] * 2;
      change[0] ^= keys[before] ^ keys[after];
      change[1] ^= keys[before + 1] ^ keys[after + 1];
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
    if (probe === 'size') this.#askedForSize = true;
    const derivation = this.derivations.probe(slot, probe);
    const test = this.#layout.width + derivation;
    for (let index = 0; index < this.reads.length; index += 2) if (this.reads[index] === test) return true;
    this.#progress[slot]++;
    this.reads.push(test, this.derivations.apply(derivation, this.#states[this.#base + slot]));
    return true;
  }

  /** Records a fold, and gives its result. */
  fold(derivation: number): number {
    const result = this.derivations.foldIn(derivation, this.#states, this.#base);
    this.reads.push(foldTest(derivation), result);
    return result;
  }

  listOf(values: unknown): readonly unknown[] | undefined {
    return this.#inParts ? this.scanner?.listOf(values) : undefined;
  }

  branched(pick: number, options: number): void {
    this.reads.push(...(this.scanner?.branched(pick) ?? [-options, pick]));
  }

  #edit(slot: number, edit: Edit): void {
    const derivation = this.derivations.edit(slot, edit);
    const isKnown = !this.#inParts || this.#progress[slot] === READ;
    if (isKnown) this.#write(slot, this.derivations.apply(derivation, this.#states[this.#base + slot]));
    else this.writes.push(slot, ~derivation);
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

  /** Writing back what was read is no write. A blind write of the same value is one, as the next state may differ. */
  readonly #write = (slot: number, id: number): void => {
    if (this.#progress[slot] !== READ || this.#states[this.#base + slot] !== id) this.writes.push(slot, id);
  };
}
