import { Census } from '../../execute/census.js';
import { Context, type Environment, MODEL_OWNER, NOBODY, running, unrecorded } from '../../execute/drafts/context.js';
import type { Draft, Root } from '../../execute/drafts/draft.js';
import { Encoder } from '../../execute/encoder.js';
import { refuseAmbientIn } from '../../execute/outside/ambient.js';
import type { Runner } from '../../execute/runner.js';
import type { Derivations } from '../../execute/slots/derivations.js';
import type { Layout } from '../../execute/slots/layout.js';
import { leavesOf, type Shape } from '../../execute/slots/shape.js';
import { editsOf } from '../../execute/slots/stripes.js';
import type { Code, Scene } from '../../execute/view.js';
import type { Step } from '../../model/spec.js';
import { ModelError } from '../../support/errors.js';
import { draftOf } from '../../values/draft-of.js';
import { UnsupportedValue } from '../../values/terms/store.js';
import { isPrimitive } from '../../values/types/atoms.js';
import { defineField, disassemble } from '../../values/types/registry.js';
import { type Compared, comparerOf } from './comparer.js';
import { plainCodeOf } from './plain-code.js';

interface Holder extends Compared {
  readonly object: Record<string | number, unknown>;
}

/** Where one leaf is among the plain objects. */
interface Cell extends Root {
  readonly shape: Shape;
  readonly holder: Holder;
  readonly index: number;
  readonly key: string | number;
  draft: Draft | undefined;
}

const GIVE_UP = new ModelError('this run needs a view');
export const IS_FALSE = -1;
const FIRST_WRITE = 2;

function refuseObject(result: unknown): void {
  if (isPrimitive(result)) return;
  // The run on a view reports async code, and this one's failure must not bring the process down.
  if (result instanceof Promise) result.catch(() => {});
  throw GIVE_UP;
}

/**
 * The model's state as ordinary arrays and objects, for code that reads too much to gain from caching. Writes are
 * found by comparing afterwards. Slots that hold objects hold drafts, so they behave as in a view.
 *
 * A run that changes a shape, shares an object, fires a callback or throws is given up, to be done again on a view.
 */
export class PlainState implements Scene {
  readonly layout: Layout;
  context = undefined as unknown as Context;
  /** The writes of the latest run: a free word, their count, then pairs of a slot and its new id. */
  readonly leaf: Int32Array;
  /** By routine. */
  readonly codes: Code[] = [];
  #root: unknown;
  /** Where writes are listed. */
  #out: Int32Array;
  #outEnd = FIRST_WRITE;
  #isLoaded = false;
  /** Only drafts ask who is writing. */
  #hasDrafts = false;
  #holders: Holder[] = [];
  #compare: () => number = () => 0;
  readonly #changed: Int32Array;
  /** By slot. The model's slots come first in a state. */
  readonly #cells: Cell[] = [];
  /** Each once, though it may have several stripes. */
  #leaves: Cell[] = [];
  readonly #ids: Int32Array;
  /** Holds the state after a step, beside this one's state before it. */
  #successor: PlainState | undefined = undefined;
  /** Holds even if user code catches the error. */
  readonly #giveUp = (): never => this.context.fail(GIVE_UP);
  readonly #noStep: Step = { choose: this.#giveUp, emit: this.#giveUp, cover: this.#giveUp };

  static suits({ root }: Layout): boolean {
    const model = root.children?.[MODEL_OWNER];
    return model?.children !== undefined && !model.shares;
  }

  constructor(
    readonly environment: Environment,
    readonly runner: Runner,
    readonly derivations: Derivations,
  ) {
    const { layout } = derivations;
    this.layout = layout;
    this.leaf = new Int32Array(2 + layout.width * 2);
    this.#out = this.leaf;
    this.#ids = new Int32Array(layout.width);
    this.#changed = new Int32Array(layout.width);
    this.#reset();
  }

  forgetState(): void {
    this.#isLoaded = false;
  }

  /** The state counts only for the first run after `forgetState`. The result is as for `Runner.run`, or `undefined` if the run was given up. */
  run(routine: number, states: Int32Array, base: number, picks: readonly number[]): boolean | undefined {
    try {
      this.#begin(states, base);
      const completed = this.runner.run(routine, this, picks);
      // A guard or property that gave false was compared already.
      if (routine < this.runner.routines.actionCount && this.runner.passedGuard) this.#collect();
      else this.#refuseMishaps();
      this.leaf[1] = (this.#outEnd - FIRST_WRITE) >> 1;
      return completed;
    } catch {
      return this.#reset();
    } finally {
      this.end();
    }
  }

  /** Comes before a row of `runBare`, which `end` follows. */
  writeTo(words: Int32Array): void {
    running.context = this.context;
    refuseAmbientIn(this.context);
    this.#out = words;
  }

  /**
   * As `run`, without the runner's bookkeeping. It lists the writes from `start`, and gives their end, or IS_FALSE. On an
   * action that chooses, emits or returns an object it gives up, with another negative number.
   */
  runBare(action: Code, states: Int32Array, base: number, start: number): number {
    try {
      this.#outEnd = start;
      if (!this.#isLoaded) this.#load(states, base);
      if (action.when !== undefined && !this.#passes(action)) return IS_FALSE;
      if (this.#hasDrafts) this.context.writer = MODEL_OWNER;
      const result: unknown = action.run(this.#root, this.#noStep);
      if (this.#hasDrafts) this.context.writer = NOBODY;
      if (result !== undefined) refuseObject(result);
      this.#collect();
      return this.#outEnd;
    } catch {
      this.#reset();
      return IS_FALSE - 1;
    }
  }

  /** As `run`, for a property and without the runner's bookkeeping. */
  testBare(property: Code, states: Int32Array, base: number): boolean | undefined {
    try {
      this.#begin(states, base);
      return this.#passes(property);
    } catch {
      return this.#reset();
    } finally {
      this.end();
    }
  }

  /** Call it before a routine first runs here. */
  prepare(routine: number): void {
    if (routine < this.runner.routines.terminalEnd)
      this.codes[routine] ??= plainCodeOf(this.runner, routine, this.#giveUp);
  }

  /**
   * Freezing, a property on an array and their kin are too dear to look for after each run, but they stay there to be
   * found. Throws `OrderChanged`, so that the search starts again with a draft in that place.
   */
  refuseIrregularities(): void {
    this.#successor?.refuseIrregularities();
    for (const { object, branch } of this.#holders) {
      try {
        const { kind, type } = disassemble(object, this.layout.store.constants);
        if (kind === branch.kind && type === branch.type) continue;
      } catch (error) {
        if (!(error instanceof UnsupportedValue)) throw error;
      }
      throw branch.place.change('whole');
    }
  }

  read(): unknown {
    return this.#root;
  }

  replace(): void {
    throw GIVE_UP;
  }

  afterPredicate(): void {
    const end = this.#outEnd;
    this.#collect();
    if (this.#outEnd !== end) throw GIVE_UP;
  }

  beforeCallback(): void {
    this.#giveUp();
  }

  withStep(use: (before: unknown, after: unknown) => void): void {
    this.#collect();
    const { leaf } = this;
    const next = this.#ids.slice();
    for (let at = FIRST_WRITE; at < this.#outEnd; at += 2) next[leaf[at]] = leaf[at + 1];
    this.#successor ??= new PlainState(this.environment, this.runner, this.derivations);
    const successor = this.#successor;
    successor.context.run = this.context;
    successor.#load(next, 0);
    use(this.#root, successor.#root);
    successor.context.writer = this.context.writer = NOBODY;
    successor.afterPredicate();
    this.afterPredicate();
  }

  #passes(code: Code): boolean {
    const result: unknown = code.when?.(this.#root);
    if (this.#hasDrafts) this.context.writer = NOBODY;
    refuseObject(result);
    this.afterPredicate();
    return Boolean(result);
  }

  #begin(states: Int32Array, base: number): void {
    this.writeTo(this.leaf);
    this.#outEnd = FIRST_WRITE;
    if (!this.#isLoaded) this.#load(states, base);
  }

  end(): void {
    running.context = undefined;
    refuseAmbientIn(undefined);
  }

  #load(states: Int32Array, base: number): void {
    const ids = this.#ids;
    for (let slot = 0, slots = this.#cells.length; slot < slots; slot++) {
      if (ids[slot] === states[base + slot]) continue;
      const cell = this.#cells[slot];
      ids[slot] = states[base + slot];
      for (; cell.shape.stripes && this.#cells[slot + 1] === cell; slot++) ids[slot + 1] = states[base + slot + 1];
      this.#place(cell);
    }
    this.#isLoaded = true;
  }

  #reset(): undefined {
    this.refuseIrregularities();
    this.#successor = undefined;
    this.context = new Context(this.environment, unrecorded(this.layout, this.#ids, 0));
    this.#isLoaded = false;
    this.#holders = [];
    this.#root = this.#build(this.layout.root.children?.[MODEL_OWNER] as Shape);
    this.#leaves = [...new Set(this.#cells)];
    this.#compare = comparerOf(this.#holders, this.#changed, this.#takesPrimitive);
    this.#ids.fill(-1);
  }

  #build(branch: Shape): object {
    const shapes = branch.children as readonly Shape[];
    const names = branch.kind === 'record' ? branch.keys.map((key) => key.value as string) : undefined;
    const expected = shapes.map((shape): unknown => (shape.children ? this.#build(shape) : 0));
    const { prototype = Object.prototype } = this.context.typeNamed(branch.type);
    const object = names ? Object.create(prototype) : [...expected];
    const holder = { object, branch, expected, names };
    this.#holders.push(holder);
    shapes.forEach((shape, index) => {
      if (names) defineField(object, names[index], expected[index]);
      if (shape.children) return;
      const [key, { place, path }] = [names?.[index] ?? index, shape];
      const cell = { shape, holder, index, key, place, owner: MODEL_OWNER, path: () => path, draft: undefined };
      for (const { slot } of leavesOf(shape)) this.#cells[slot] = cell;
    });
    return object;
  }

  #place(cell: Cell): void {
    const { context } = this;
    const { holder, index, shape } = cell;
    const term = this.layout.values[shape.slot][this.#ids[shape.slot]];
    // Comparing cannot tell `undefined` from a hole, and a write would close the hole.
    if (holder.expected[index] === undefined && !(cell.key in holder.object)) throw GIVE_UP;
    if (cell.draft !== undefined && context.scanned.length > 0) {
      context.scanned = context.scanned.filter(({ root }) => root !== cell);
    }
    const item = term.kind === 'primitive' ? term.value : context.open(shape.stripes ? shape : term, cell, undefined);
    cell.draft = term.isAtom ? undefined : draftOf(item as object);
    if (!term.isAtom) this.#hasDrafts = true;
    holder.expected[index] = item;
    this.#restore(cell);
  }

  #restore({ holder: { object, expected, names }, index }: Cell): void {
    // Apart, so that each store sees one kind of key.
    if (names === undefined) object[index] = expected[index];
    else object[names[index]] = expected[index];
  }

  #refuseMishaps(): void {
    if (this.context.fault !== undefined || this.context.restart !== undefined) throw GIVE_UP;
  }

  /** Lists the writes and undoes them. */
  #collect(): void {
    this.#refuseMishaps();
    const found = this.#compare();
    if (found < 0) throw GIVE_UP;
    if (found > 0 || this.context.wrote) this.#collectOthers(found);
  }

  readonly #takesPrimitive = (slot: number, item: unknown): boolean => {
    if (item === undefined || !isPrimitive(item) || this.#cells[slot].draft !== undefined) return false;
    this.#written(slot, this.layout.idOfPrimitive(slot, item));
    return true;
  };

  #collectOthers(found: number): void {
    let hasObjects = this.context.wrote;
    for (const slot of this.#changed.subarray(0, found)) {
      const cell = this.#cells[slot];
      if (cell.draft !== undefined || cell.holder.object[cell.key] !== undefined) hasObjects = true;
      else {
        if (!(cell.key in cell.holder.object)) throw GIVE_UP;
        this.#written(slot, this.layout.idOfPrimitive(slot, undefined));
        this.#restore(cell);
      }
    }
    if (hasObjects) this.#collectObjects();
  }

  #collectObjects(): void {
    const { context, layout, derivations } = this;
    const held = this.#leaves.map((cell) => [cell.holder.object[cell.key], cell] as const);
    const isAssigned = ([item, { holder, index }]: (typeof held)[number]): boolean =>
      !Object.is(item, holder.expected[index]);
    const census = context.storedObject || held.some(isAssigned) ? new Census(context, false, held) : undefined;
    if (census && (census.hasSharing || this.#holders.some(({ object }) => census.counted.has(object)))) throw GIVE_UP;
    const encoder = new Encoder(context, census);
    const changed = held.filter((each) => isAssigned(each) || each[1].draft?.isDirty);
    for (const each of changed) {
      const [item, { shape, place, key, holder, draft }] = each;
      const encodeItem = (part: unknown, name: unknown) =>
        encoder.encode(part, place.child('ValueMap', name), place.child('ValueMap', name));
      const edit = !isAssigned(each) && draft?.isEditable && draft.edit(encodeItem);
      if (!(key in holder.object)) throw GIVE_UP;
      if (!edit) layout.split(shape, encoder.encode(item, place, place), (slot, id) => this.#written(slot, id));
      for (const [slot, part] of edit ? editsOf(shape, edit) : []) {
        this.#written(slot, derivations.apply(derivations.edit(slot, part), this.#ids[slot]));
      }
    }
    for (const [, cell] of changed) this.#place(cell);
    context.wrote = context.storedObject = false;
  }

  #written(slot: number, id: number): void {
    if (id === this.#ids[slot]) return;
    const at = this.#outEnd;
    this.#out[at] = slot;
    this.#out[at + 1] = id;
    this.#outEnd = at + 2;
  }
}
