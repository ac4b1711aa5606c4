import type { Program } from '../model/program.js';
import type { Action } from '../model/spec.js';
import { draftOf } from '../values/draft-of.js';
import { renumber } from '../values/terms/sharing.js';
import { Term } from '../values/terms/term.js';
import { isPrimitive } from '../values/types/atoms.js';
import { Census } from './census.js';
import {
  Context,
  type Environment,
  MODEL_OWNER,
  NO_SLOTS,
  NOBODY,
  running,
  type SlotReader,
} from './drafts/context.js';
import { type Draft, isUnopened, type Root, type Unopened } from './drafts/draft.js';
import type { ProxyDraft } from './drafts/proxy.js';
import { Encoder } from './encoder.js';
import type { Observer, Runner } from './runner.js';
import type { Edit } from './slots/derivations.js';
import { Shape } from './slots/shape.js';

/** A whole state is an array of parts: the model's state, each invariant's, then the shared objects. */
export function partPaths(program: Program): string[] {
  return ['', ...program.invariants.map(({ name }) => `${name}.state`)];
}

/** An action, or a property as a `when`. */
export type Code = Pick<Action<unknown>, 'when' | 'run'>;

/** A state as user code sees it for the length of one run. */
export interface Scene {
  readonly context: Context;
  /** The part that belongs to `owner`. */
  read(owner: number): unknown;
  replace(owner: number, value: unknown): void;
  /** What to call for a routine's action or property. */
  readonly codes?: readonly Code[];
  /** Called when a guard or property has returned. */
  afterPredicate(): void;
  beforeCallback(): void;
  /** Lends the model's state as it was before the action that has just run, and as it is. Neither may be changed. */
  withStep(use: (before: unknown, after: unknown) => void): void;
}

/** Takes what a run has written. */
export interface SlotWriter {
  write(shape: Shape, term: Term): void;
  /** False where a container is to be written whole. */
  takesEdit(shape: Shape): boolean;
  edit(shape: Shape, edit: Edit): void;
}

interface Write {
  shape: Shape;
  cell: unknown;
  /** The container that was there, if it still is. */
  draft?: Draft;
}

const draftIn = (cell: unknown): Draft | undefined =>
  typeof cell === 'object' && cell !== null && !isUnopened(cell) ? draftOf<Draft>(cell) : undefined;

/** False if the write cannot be an edit. */
function wroteEdit({ shape, draft }: Write, encoder: Encoder, writer: SlotWriter): boolean {
  if (!draft?.isEditable || !writer.takesEdit(shape)) return false;
  const edit = draft.edit((item, key) => {
    const place = shape.place.child(shape.kind ?? 'array', key);
    return encoder.encode(item, place, place);
  });
  if (edit) writer.edit(shape, edit);
  return edit !== undefined;
}

/** The scene that stands a draft in for each object. It is on the term of a whole state, or on the slots of one. */
export class View implements Scene {
  readonly context: Context;
  readonly #cells: unknown[];
  readonly #assigned: boolean[] = [];

  constructor(
    readonly environment: Environment,
    readonly source: Unopened,
    slots: SlotReader = NO_SLOTS,
  ) {
    this.#cells = source instanceof Term ? source.items.slice() : (source.children as readonly Shape[]).slice();
    this.context = new Context(environment, slots, this.#cells.pop() as Unopened);
  }

  get isUntouched(): boolean {
    const { wrote, fault, restart } = this.context;
    return !wrote && !fault && !restart;
  }

  /** As `Runner.run`, but may also throw `OrderChanged`. */
  run(runner: Runner, routine: number, picks: readonly number[], observer?: Observer): boolean {
    return this.during(() => runner.run(routine, this, picks, observer));
  }

  /** Runs user code. What it gives or throws means nothing if it has met an order that was lost. */
  during<Result>(body: () => Result): Result {
    const { context } = this;
    running.context = context;
    try {
      const result = body();
      if (!context.restart) return result;
    } catch (error) {
      if (!context.restart) throw error;
    } finally {
      running.context = undefined;
    }
    throw context.restart;
  }

  read(owner: number): unknown {
    const { context } = this;
    let cell = this.#cells[owner];
    if (!isUnopened(cell)) return cell;
    if (cell instanceof Shape && cell.kind === undefined) {
      context.readSlot(cell);
      cell = context.slots.peek(cell.slot);
    }
    this.#cells[owner] = context.open(cell as Unopened, this.#rootOf(owner), undefined);
    return this.#cells[owner];
  }

  replace(owner: number, value: unknown): void {
    this.context.wrote = true;
    this.context.noteStore(value);
    this.#cells[owner] = value;
    this.#assigned[owner] = true;
  }

  afterPredicate(): void {}

  beforeCallback(): void {}

  withStep(use: (before: unknown, after: unknown) => void): void {
    const before = new View(this.environment, this.source, this.context.slots);
    const { isEager, recordsReads, scanner } = this.context;
    Object.assign(before.context, { run: this.context, isEager, recordsReads, scanner });
    use(before.read(MODEL_OWNER), this.read(MODEL_OWNER));
    before.context.writer = NOBODY;
  }

  /** The state as it is now. Only for a view on a term. Throws `UnsupportedValue` and `OrderChanged`. */
  freeze(): Term {
    const state = this.source as Term;
    if (!this.context.wrote) return state;
    const census = this.#census(state.hasReferences);
    const places = this.#cells.map((cell, owner) => ({ cell, place: this.#rootOf(owner).place }));
    return this.context.store.sequence('array', this.#encode(places, census));
  }

  /** The same for a view on slots, of which it hands over those that were written. */
  commit(writer: SlotWriter): void {
    const { context } = this;
    if (!context.wrote) return;
    const writes = this.#writes(undefined);
    const movesShared =
      (context.readShares && context.storedObject) ||
      writes.some(({ shape }) => shape.shares) ||
      context.sharedDrafts.some(({ isDirty }) => isDirty);
    const census = this.#census(movesShared);
    if (census?.isWhole) {
      this.#commitWithSharing(writer, census);
      return;
    }
    // Edits come first. The loops here count, as V8 runs iterators slowly until it has spent long compiling them.
    const encoder = new Encoder(context, census);
    const whole = writes.filter((write) => !wroteEdit(write, encoder, writer));
    for (let index = 0; index < whole.length; index++) {
      const { shape, cell } = whole[index];
      whole[index].cell = encoder.encode(cell, shape.place, shape.place);
    }
    for (let index = 0; index < whole.length; index++) writer.write(whole[index].shape, whole[index].cell as Term);
  }

  #commitWithSharing(writer: SlotWriter, census: Census): void {
    this.#readSharingSlots(this.source as Shape);
    const writes = this.#writes(census);
    const terms = this.#encode(
      writes.map(({ cell, shape: { place } }) => ({ cell, place })),
      census,
    );
    for (const [index, { shape }] of writes.entries()) writer.write(shape, terms[index]);
    writer.write(this.context.shared as Shape, terms[writes.length]);
  }

  #rootOf(owner: number): Root {
    const { orders, paths } = this.environment;
    return { place: orders.root.child('array', owner), owner, path: () => paths[owner] };
  }

  #census(isWhole: boolean): Census | undefined {
    const { context } = this;
    if (!isWhole && !context.storedObject) return undefined;
    const census = new Census(
      context,
      isWhole,
      this.#cells.map((cell, owner) => [cell, this.#rootOf(owner)] as const),
    );
    if (!census.hasSharing) return census;
    if (!isWhole) return this.#census(true);
    context.hints.hasShared = true;
    for (const { object, draft, routes } of census.counted.values()) {
      if (routes < 2) continue;
      // Its first holder now holds a reference.
      draft?.parent?.soil();
      if (context.tracer?.stores.has(object)) context.tracer.sharing = context.tracer.stores.get(object);
    }
    return census;
  }

  /** A term for each cell, and then the list of shared objects. */
  #encode(cells: readonly { cell: unknown; place: Root['place'] }[], census: Census | undefined): Term[] {
    const { context, environment } = this;
    const encoder = new Encoder(context, census);
    const placed = cells.map(({ cell, place }) => ({ term: encoder.encode(cell, place, place), place }));
    if (!census?.hasSharing) return [...placed.map(({ term }) => term), context.store.sequence('array', [])];
    const place = environment.orders.root.child('array', environment.paths.length).child('array', 0);
    return renumber(context.store, placed, encoder.sharedObjects(place), place);
  }

  /** How shared objects are numbered, and whether they still are shared, depends on every reference. */
  #readSharingSlots(shape: Shape): void {
    if (!shape.shares) return;
    if (shape.children) for (const child of shape.children) this.#readSharingSlots(child);
    else this.context.slots.read(shape.slot);
  }

  /** With a whole census, that is also every slot that may hold a reference, or that now must. */
  #writes(census: Census | undefined): Write[] {
    const writes: Write[] = [];
    const parts = (this.source as Shape).children as readonly Shape[];
    for (let owner = 0; owner < this.#cells.length; owner++)
      this.#findWrites(parts[owner], this.#cells[owner], this.#assigned[owner] === true, census, writes);
    return writes;
  }

  #findWrites(shape: Shape, cell: unknown, isAssigned: boolean, census: Census | undefined, writes: Write[]): void {
    const found = isPrimitive(cell) ? undefined : draftIn(cell);
    const draft = found?.shape === shape ? found : undefined;
    const isRenumbered = census !== undefined && shape.shares;
    const { children, keys } = shape;
    if ((isAssigned && !draft) || census?.isShared(cell)) writes.push({ shape, cell, draft: undefined });
    else if (!isRenumbered && !(found?.isDirty && !this.context.sharedDrafts.includes(found))) return;
    else if (!children || draft?.isPartial === false) writes.push({ shape, cell, draft });
    else {
      const branch = draft as ProxyDraft<object> | undefined;
      for (let index = 0; index < children.length; index++) {
        const item = branch ? branch.cells[keys.length > 0 ? (keys[index].value as string) : index] : children[index];
        const wasAssigned = branch?.assigned?.[index] === true;
        if (wasAssigned || census || !isPrimitive(item))
          this.#findWrites(children[index], item, wasAssigned, census, writes);
      }
    }
  }
}
