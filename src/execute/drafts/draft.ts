import { inspect } from 'node:util';
import { ModelError } from '../../support/errors.js';
import { fieldName, fieldSuffix, unsupportedValueError } from '../../values/field-names.js';
import { DRAFT, intern } from '../../values/intern.js';
import { type TermStore, UnsupportedValue } from '../../values/store.js';
import { Term } from '../../values/term.js';
import { thaw } from '../../values/thaw.js';
import type { Edit, Probe } from '../slots/derivations.js';
import type { Shape } from '../slots/shape.js';

/** One item of a container: a known value, slots that nothing has read yet, or a container that was opened. */
export type Cell = Term | Shape | Draft;

/** Where drafts get the values of slots, and thereby leave a record of having read them. */
export interface SlotReader {
  /** The value, with no record. */
  peek(slot: number): Term;
  read(slot: number): Term;
  readAll(shape: Shape): Term;
  /** False if the slot as a whole counts as read from now on. */
  probe(slot: number, probe: Probe): boolean;
}

/** The run that a draft belongs to. */
export interface DraftContext {
  readonly store: TermStore;
  readonly slots: SlotReader;
  /** Whether its drafts are shared by all runs, and so never change. */
  readonly isFrozen: boolean;
  /** Throws unless the running code may change this draft. */
  beforeWrite(draft: Draft, key: unknown): void;
  /** Throws the error, and remembers it in case user code catches it. */
  fail(error: ModelError): never;
  noteObjectInBranch(): void;
  /** The cell that takes the place of an unopened one once user code reads it. */
  open(cell: Term | Shape, parent: Draft): Term | Draft;
  readOnly(term: Term): unknown;
}

/** How far ahead a member is looked for, which keeps adoption linear in a long container. */
const ADOPTION_REACH = 16;

export const NO_KEY: unique symbol = Symbol('no key');

/** A container of the state while user code runs. User code holds its `facade`, which acts like the real thing. */
export abstract class Draft {
  abstract readonly facade: object;
  readonly store: TermStore;
  cells: Cell[];
  /** Counts writes to this container and to those inside it. */
  writes = 0;
  /** Whether it is the value of a slot, of which only probes were recorded so far. */
  partial: boolean;
  /** Who may write it: 0 for the model's actions, or the number of an invariant, from 1. */
  owner: number;
  /** Set on the outermost drafts, which have no parent to name them. */
  rootPath = '';

  /** A branch has only a `shape`, a slot that is read in part has both, and any other container only a `base`. */
  constructor(
    readonly context: DraftContext,
    public parent: Draft | undefined,
    readonly base: Term | undefined,
    readonly shape: Shape | undefined,
  ) {
    this.store = context.store;
    // Reading primitives changes no cell, so those are copied only by the first write.
    this.cells = base?.nesting === 1 ? (base.items as Cell[]) : (base ? base.items : (shape?.children ?? [])).slice();
    this.partial = base !== undefined && shape !== undefined;
    this.owner = parent ? parent.owner : 0;
  }

  /** The writes so far as an edit that suits any value with the same answers to the probes, if there is one. */
  abstract edit(): Edit | undefined;
  /** Whether this draft of a branch still has the branch's keys. */
  abstract keepsShape(): boolean;
  protected abstract compose(items: Term[]): Term;
  protected abstract keyAt(index: number): unknown;

  freeze(): Term {
    this.readWhole();
    if (this.base !== undefined && this.writes === 0) return this.base;
    const items = this.cells.slice();
    for (let index = 0; index < items.length; index++) items[index] = this.termOf(items[index]);
    return this.compose(items as Term[]);
  }

  /**
   * Takes over the containers that an earlier draft opened and left unchanged, which saves opening them again. Both
   * drafts stand on terms in one context, this one is new, and the earlier one is not used again.
   */
  adoptMembers(earlier: Draft): boolean {
    const { cells } = this;
    let next = 0;
    for (const cell of earlier.cells) {
      if (!(cell instanceof Draft) || cell.writes > 0) continue;
      const end = Math.min(cells.length, next + ADOPTION_REACH);
      let index = next;
      while (index < end && cells[index] !== cell.base) index++;
      if (index === end) continue;
      cell.parent = this;
      cells[index] = cell;
      next = index + 1;
    }
    return next > 0;
  }

  pathTo(key: unknown): string {
    const index = this.parent?.cells.indexOf(this) ?? -1;
    const own = this.parent?.pathTo(index < 0 ? NO_KEY : this.parent.keyAt(index)) ?? this.rootPath;
    return key === NO_KEY ? own : own + fieldSuffix(key);
  }

  /** What user code sees in one cell. */
  valueAt(index: number): unknown {
    let cell = this.cells[index];
    if (cell instanceof Term && cell.kind === 'primitive') return cell.value;
    if (!(cell instanceof Draft)) {
      cell = this.context.open(cell, this);
      if (cell instanceof Term) return this.context.readOnly(cell);
      this.cells[index] = cell;
    }
    return cell.facade;
  }

  readWhole(): void {
    if (!this.partial) return;
    this.partial = false;
    this.context.slots.read((this.shape as Shape).slot);
  }

  refuse(what: string, key: unknown = NO_KEY): never {
    const field = fieldName(this.pathTo(key));
    return this.context.fail(new ModelError(`${what} is not supported on ${field}: state is plain data`, { field }));
  }

  protected termOf(cell: Cell): Term {
    if (cell instanceof Term) return cell;
    if (!(cell instanceof Draft)) return this.context.slots.readAll(cell);
    return cell.writes === 0 && cell.shape === undefined ? (cell.base as Term) : cell.freeze();
  }

  protected observe(probe: Probe): void {
    if (this.partial) this.partial = this.context.slots.probe((this.shape as Shape).slot, probe);
  }

  protected touch(key: unknown = NO_KEY): void {
    this.context.beforeWrite(this, key);
    if (this.cells === this.base?.items) this.cells = this.cells.slice();
    for (let draft: Draft | undefined = this; draft !== undefined; draft = draft.parent) draft.writes++;
  }

  /** Copies a value that is being stored under `key`, or looked up. */
  protected copy(value: unknown, key: unknown = NO_KEY): Term {
    try {
      const term = intern(this.store, value);
      if (this.base === undefined && term.kind !== 'primitive') this.context.noteObjectInBranch();
      return term;
    } catch (error) {
      if (error instanceof UnsupportedValue) this.context.fail(unsupportedValueError(this.pathTo(key), error));
      throw error;
    }
  }
}

export function wasWritten(cell: Cell): boolean {
  return cell instanceof Draft && cell.writes > 0;
}

export function draftOf<Behind extends Draft>(facade: object): Behind {
  return (facade as { [DRAFT]: Behind })[DRAFT];
}

/** Lets `console.log` show the data and not the machinery. */
export function inspectable<Target extends object>(target: Target): Target {
  function value(this: object): unknown {
    return thaw(draftOf(this).freeze());
  }
  return Object.defineProperty(target, inspect.custom, { value, configurable: true });
}
