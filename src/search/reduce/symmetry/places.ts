import type { Interpreter } from '../../../execute/interpreter.js';
import { ModelError, UserError } from '../../../support/errors.js';
import { didYouMean } from '../../../support/spelling.js';
import { renumber } from '../../../values/terms/sharing.js';
import type { Term } from '../../../values/terms/term.js';
import { Ids, type Permutation } from './ids.js';

/** The ways from the root of a state to its symmetric arrays, as a tree. */
export interface Place {
  readonly children: Map<string, Place>;
  /** On a symmetric array, the index of its list in the spec. */
  group?: number;
}

/** The same in one state, by the indices of items. A way that meets a shared object goes on in the list of those. */
export interface Whereabouts {
  readonly children: Map<number, Whereabouts>;
  group?: number;
}

export const isSequence = (kind: Term['kind']): boolean => kind === 'array' || kind === 'List';
export const hasFields = (kind: Term['kind']): boolean => kind === 'record' || kind === 'Record' || kind === 'object';
export const stepName = (keys: readonly Term[], index: number): string => String(keys[index]?.value ?? index);

const overlap = (name: string): ModelError =>
  new ModelError(`symmetry lists ${name} twice, or with an array that it overlaps`, { field: name });

function stepsIn(term: Term): string[] {
  return isSequence(term.kind) || hasFields(term.kind) ? term.items.map((_, index) => stepName(term.keys, index)) : [];
}

/** A model's `symmetry`, resolved against its states. */
export class Symmetry {
  readonly root: Place = { children: new Map() };
  /** The lists of arrays. A permutation has an order for each, and may go on with one for each group of ids. */
  readonly groups: readonly (readonly string[])[];
  readonly ids: Ids;

  constructor(readonly interpreter: Interpreter) {
    const { symmetry = [] } = interpreter.program.spec;
    this.groups = symmetry.flatMap((entry) => ('ids' in entry ? [] : [entry]));
    this.ids = new Ids(
      symmetry.flatMap((entry) => ('ids' in entry ? [entry.ids] : [])),
      interpreter.store,
    );
    if (symmetry.length === 0) {
      throw new UserError("--symmetry needs a model that declares one, such as symmetry: [['pc', 'flag']]");
    }
    this.groups.forEach((names, group) => {
      for (const name of names) this.#add(name, group);
    });
    for (const { state } of interpreter.starts) this.sizesIn(state);
  }

  /** How many members each group has in a state. */
  sizesIn(state: Term): number[] {
    return this.groups.map((names) => {
      const lengths = names.map((name) => this.#arrayIn(state, name).term.items.length);
      const odd = lengths.findIndex((length) => length !== lengths[0]);
      if (odd < 0) return lengths[0];
      const found = `${names[0]} has ${lengths[0]} items and ${names[odd]} has ${lengths[odd]}`;
      throw new ModelError(`the arrays of a symmetry must have one length, but ${found}`, { field: names[odd] });
    });
  }

  allSizesIn(state: Term): number[] {
    return [...this.sizesIn(state), ...this.ids.groups.map(({ length }) => length)];
  }

  /** Two names of one list may lead to the same array. */
  locate(state: Term): Whereabouts {
    const root: Whereabouts = { children: new Map() };
    this.groups.forEach((names, group) => {
      for (const name of names) {
        let node = root;
        for (const index of this.#arrayIn(state, name).indices) {
          if (node.group !== undefined) throw overlap(name);
          const child = node.children.get(index) ?? { children: new Map() };
          node.children.set(index, child);
          node = child;
        }
        if ((node.group ?? group) !== group || node.children.size > 0) throw overlap(name);
        node.group = group;
      }
    });
    return root;
  }

  /** A reference to a member still leads to that member, in its new position. */
  permuted(state: Term, permutation: Permutation, arrays = this.locate(state)): Term {
    const { store, orders, paths } = this.interpreter;
    const rewritten = (term: Term, { group, children }: Whereabouts): Term => {
      const items = term.items.map((item, index) => {
        if (group !== undefined) return term.items[permutation[group][index]];
        const child = children.get(index);
        return child ? rewritten(item, child) : item;
      });
      return store.compose(term.kind, term.keys, items, term.type);
    };
    let moved = rewritten(state, arrays);
    if (permutation.length > this.groups.length) {
      const renaming = this.ids.renaming(permutation.slice(this.groups.length));
      const places = moved.items.map((_, part) => orders.root.child('array', part));
      moved = store.sequence(
        'array',
        moved.items.map((part, at) => renaming.of(part, places[at], places[at])),
      );
    }
    if (moved === state || !state.hasReferences) return moved;
    const parts = paths.map((_, part) => ({ term: moved.items[part], place: orders.root.child('array', part) }));
    const sharedPlace = orders.root.child('array', paths.length).child('array', 0);
    return store.sequence('array', renumber(store, parts, moved.items[paths.length].items, sharedPlace));
  }

  /** The first step picks the part of the state: the model's, or an invariant's for `Name.state.field`. */
  #stepsOf(name: string): string[] {
    const { paths } = this.interpreter;
    const owner = paths.findIndex((path) => path !== '' && `${name}.`.startsWith(`${path}.`));
    return owner < 0 ? ['0', ...name.split('.')] : `${owner}${name.slice(paths[owner].length)}`.split('.');
  }

  #add(name: string, group: number): void {
    let place = this.root;
    for (const step of this.#stepsOf(name)) {
      if (place.group !== undefined) break;
      const child = place.children.get(step) ?? { children: new Map() };
      place.children.set(step, child);
      place = child;
    }
    if (place.group !== undefined || place.children.size > 0) throw overlap(name);
    place.group = group;
  }

  #arrayIn(state: Term, name: string): { term: Term; indices: number[] } {
    const last = state.items.length - 1;
    let term = state;
    let indices: number[] = [];
    for (const step of this.#stepsOf(name)) {
      const steps = stepsIn(term);
      if (!steps.includes(step)) {
        throw new ModelError(`symmetry names the unknown field "${name}"${didYouMean(step, steps)}`, { field: name });
      }
      indices.push(steps.indexOf(step));
      term = term.items[steps.indexOf(step)];
      if (term.kind === 'reference') {
        indices = [last, term.items[0].value as number];
        term = state.items[last].items[indices[1]];
      }
      if (term.kind === 'constant') {
        throw new ModelError(`symmetry names ${name}, which is or lies in a constant, and so cannot be permuted`, {
          field: name,
        });
      }
    }
    if (!isSequence(term.kind)) throw new ModelError(`symmetry names ${name}, which is not an array`, { field: name });
    return { term, indices };
  }
}
