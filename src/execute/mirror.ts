import type { Action, Step } from '../model/spec.js';
import { fieldName, fieldSuffix } from '../values/field-names.js';
import { indexOfName } from '../values/term.js';
import { type Compared, comparerOf } from './comparer.js';
import { SetDraft } from './drafts/collection.js';
import { Context, MODEL_OWNER, NO_SLOTS, NOBODY } from './drafts/context.js';
import { Draft } from './drafts/draft.js';
import type { Runner } from './runner.js';
import type { Layout } from './slots/layout.js';
import type { Shape } from './slots/shape.js';
import type { Scene } from './view.js';

/** One branch of the layout as an ordinary array, or as the values behind an object's fields. */
interface Holder extends Compared {
  readonly path: string;
}

const ITEMS = Symbol('items');
const ON_OBJECT = Symbol('on object');
type Fields = { [ITEMS]: unknown[]; [ON_OBJECT]: () => never };
const accessors: PropertyDescriptor[] = [];

/** Objects with the same fields share these, and so one hidden class. */
function accessorFor(index: number): PropertyDescriptor {
  accessors[index] ??= {
    enumerable: true,
    configurable: true,
    get(this: Fields): unknown {
      return this[ITEMS][index];
    },
    set(this: Fields, value: unknown): void {
      if (typeof value === 'object' && value !== null) this[ON_OBJECT]();
      this[ITEMS][index] = value;
    },
  };
  return accessors[index];
}

const isReference = (value: unknown): boolean =>
  (typeof value === 'object' && value !== null) || typeof value === 'function';

const GIVE_UP = new Error('this run needs a view');

/**
 * The model's state as ordinary arrays and objects, for code that reads too much to gain from caching. Writes are
 * found by comparing afterwards. Slots that hold containers hold drafts, so they behave as in a view.
 *
 * Plain JavaScript shares an object where the contract copies it, and cannot refuse a write. So a run that stores an
 * object in a branch, changes a shape, fires a callback or throws is given up, to be done again on a view.
 */
export class Mirror implements Scene {
  context: Context;
  /** The writes of the latest run: a free word, their count, then pairs of a slot and its new id. */
  readonly leaf: Int32Array;
  #root: unknown;
  #isLoaded = false;
  #stray: string | undefined = undefined;
  #holders: Holder[] = [];
  #records: { object: object; names: readonly string[] }[] = [];
  #compare: () => number = () => 0;
  readonly #changed: Int32Array;
  /** By slot. The model's slots come first in a state. */
  readonly #holderOf: Holder[] = [];
  readonly #indexOf: number[] = [];
  #drafts: (Draft | undefined)[] = [];
  readonly #ids: Int32Array;
  /** Holds even if user code catches the error. */
  readonly #giveUp = (): never => this.context.fail(GIVE_UP);
  readonly #noStep: Step = { choose: this.#giveUp, emit: this.#giveUp };

  /** The model's state must be a branch. */
  constructor(
    readonly runner: Runner,
    readonly layout: Layout,
  ) {
    this.context = new Context(layout.store, NO_SLOTS);
    this.leaf = new Int32Array(2 + layout.width * 2);
    this.#ids = new Int32Array(layout.width);
    this.#changed = new Int32Array(layout.width);
    this.#reset();
  }

  forgetState(): void {
    this.#isLoaded = false;
  }

  /** The state counts only for the first run after `forgetState`. The result is as for `Runner.run`, or `undefined` if the run was given up. */
  run(routine: number, states: Int32Array, base: number, picks: readonly number[]): boolean | undefined {
    if (!this.#isLoaded) this.#load(states, base);
    this.leaf[1] = 0;
    try {
      const completed = this.runner.run(routine, this, picks);
      // A guard or property that gave false was compared already.
      if (routine < this.runner.routines.actionCount && this.runner.passedGuard) this.#collect();
      return completed;
    } catch {
      return this.#startAfresh();
    }
  }

  /** As `run`, without the runner's bookkeeping. It gives up on an action that chooses, emits or returns an object. */
  runBare(action: Action<unknown>, states: Int32Array, base: number): boolean | undefined {
    if (!this.#isLoaded) this.#load(states, base);
    const { context } = this;
    this.leaf[1] = 0;
    try {
      if (action.when !== undefined) {
        const enabled = action.when(this.#root);
        this.afterPredicate();
        if (isReference(enabled) || context.fault) throw GIVE_UP;
        if (!enabled) return false;
      }
      context.writer = MODEL_OWNER;
      const result: unknown = action.run(this.#root, this.#noStep);
      context.writer = NOBODY;
      // The run on a view reports an async action, and this one's failure must not bring the process down.
      if (result instanceof Promise) result.catch(() => {});
      if (isReference(result) || context.fault) throw GIVE_UP;
      this.#collect();
      return true;
    } catch {
      return this.#startAfresh();
    }
  }

  /** A write such as `list[-1] = x` is too dear to look for after each run, but it stays there to be found. */
  strayField(): string | undefined {
    for (const { path, items } of this.#holders) {
      const last = Object.keys(items).at(-1);
      if (last !== undefined && indexOfName(last) < 0) return fieldName(path + fieldSuffix(last));
    }
    return this.#stray;
  }

  read(): unknown {
    return this.#root;
  }

  replace(): void {
    throw GIVE_UP;
  }

  afterPredicate(): void {
    this.#collect();
    if (this.leaf[1] > 0) throw GIVE_UP;
  }

  beforeCallback(): void {
    this.#giveUp();
  }

  #startAfresh(): undefined {
    this.context = new Context(this.layout.store, NO_SLOTS);
    this.#reset();
  }

  #load(states: Int32Array, base: number): void {
    const ids = this.#ids;
    for (let slot = 0, slots = this.#holderOf.length; slot < slots; slot++) {
      if (ids[slot] !== states[base + slot]) this.#place(slot, states[base + slot]);
    }
    this.#isLoaded = true;
  }

  #reset(): void {
    this.#isLoaded = false;
    this.#stray = this.strayField();
    this.#holders = [];
    this.#records = [];
    this.#drafts = new Array(this.layout.width).fill(undefined);
    this.#root = this.#build(this.layout.root.children?.[MODEL_OWNER] as Shape);
    this.#compare = comparerOf(this.#holders, this.#changed);
    this.#ids.fill(-1);
  }

  #build(branch: Shape): object {
    const shapes = branch.children as readonly Shape[];
    const names = branch.kind === 'record' ? branch.keys.map((key) => key.value as string) : undefined;
    const expected = shapes.map((shape): unknown => (shape.children ? this.#build(shape) : 0));
    const items = [...expected];
    const object = names ? this.#fieldsOver(items, names) : items;
    const holder = { path: branch.path, items, expected, shapes };
    if (names) this.#records.push({ object, names });
    this.#holders.push(holder);
    shapes.forEach((shape, index) => {
      if (shape.children) return;
      this.#holderOf[shape.slot] = holder;
      this.#indexOf[shape.slot] = index;
    });
    return object;
  }

  #fieldsOver(items: unknown[], names: readonly string[]): object {
    const object = Object.defineProperties({}, { [ITEMS]: { value: items }, [ON_OBJECT]: { value: this.#giveUp } });
    for (const [index, name] of names.entries()) Object.defineProperty(object, name, accessorFor(index));
    return object;
  }

  #place(slot: number, id: number): void {
    const term = this.layout.values[slot][id];
    const { items, expected } = this.#holderOf[slot];
    const index = this.#indexOf[slot];
    this.#ids[slot] = id;
    if (term.kind === 'primitive' && this.#drafts[slot] === undefined) {
      expected[index] = term.value;
      items[index] = term.value;
      return;
    }
    const opened = term.isContainer ? this.context.open(term, undefined) : undefined;
    const draft = opened instanceof Draft ? opened : undefined;
    const value = draft ? draft.facade : this.context.readOnly(term);
    const earlier = this.#drafts[slot];
    if (draft instanceof SetDraft && earlier instanceof SetDraft) draft.adoptMembers(earlier);
    this.#drafts[slot] = draft;
    expected[index] = value;
    items[index] = value;
  }

  /** Lists the writes and undoes them. */
  #collect(): void {
    const records = this.#records;
    for (let at = 0; at < records.length; at++) {
      const { object, names } = records[at];
      let index = 0;
      for (const name in object) if (name !== names[index++]) throw GIVE_UP;
      if (index !== names.length) throw GIVE_UP;
    }
    const found = this.#compare();
    if (found < 0) throw GIVE_UP;
    for (let at = 0; at < found; at++) this.#assigned(this.#changed[at]);
    if (!this.context.wrote) return;
    this.context.wrote = false;
    this.#drafts.forEach((draft, slot) => {
      if (!draft || draft.writes === 0) return;
      this.#written(slot, this.layout.idOf(slot, draft.freeze()));
      this.#place(slot, this.#ids[slot]);
    });
  }

  #assigned(slot: number): void {
    const { items, expected } = this.#holderOf[slot];
    const index = this.#indexOf[slot];
    const value = items[index];
    if (typeof value === 'object' && value !== null) throw GIVE_UP;
    this.#written(slot, this.layout.idOfPrimitive(slot, value));
    if (this.#drafts[slot] === undefined) items[index] = expected[index];
    else this.#place(slot, this.#ids[slot]);
  }

  #written(slot: number, id: number): void {
    // NaN differs from itself, and is no write.
    if (id === this.#ids[slot]) return;
    const { leaf } = this;
    const count = ++leaf[1];
    leaf[count * 2] = slot;
    leaf[count * 2 + 1] = id;
  }
}
