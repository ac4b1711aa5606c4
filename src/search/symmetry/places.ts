import type { Interpreter } from '../../execute/interpreter.js';
import { didYouMean } from '../../model/spelling.js';
import { ModelError, UserError } from '../../support/errors.js';
import type { Term } from '../../values/term.js';

/** The ways from the root of a state to its symmetric arrays, as a tree. */
export interface Place {
  readonly children: Map<string, Place>;
  /** On a symmetric array, the index of its list in the spec. */
  group?: number;
}

/** For each group, the old index of the member at each new one. */
export type Permutation = readonly (readonly number[])[];

export const isSequence = (kind: Term['kind']): boolean => kind === 'array' || kind === 'List';
export const hasFields = (kind: Term['kind']): boolean => kind === 'record' || kind === 'Record';
export const stepName = (keys: readonly Term[], index: number): string => String(keys[index]?.value ?? index);

function stepsIn(term: Term): string[] {
  return isSequence(term.kind) || hasFields(term.kind) ? term.items.map((_, index) => stepName(term.keys, index)) : [];
}

/** A model's `symmetry`, resolved against its states. */
export class Symmetry {
  readonly root: Place = { children: new Map() };
  readonly groups: readonly (readonly string[])[];

  constructor(readonly interpreter: Interpreter) {
    this.groups = interpreter.program.spec.symmetry ?? [];
    if (this.groups.length === 0) {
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
      const lengths = names.map((name) => this.#arrayIn(state, name).items.length);
      const odd = lengths.findIndex((length) => length !== lengths[0]);
      if (odd < 0) return lengths[0];
      const found = `${names[0]} has ${lengths[0]} items and ${names[odd]} has ${lengths[odd]}`;
      throw new ModelError(`the arrays of a symmetry must have one length, but ${found}`, { field: names[odd] });
    });
  }

  permuted(term: Term, permutation: Permutation, place: Place = this.root): Term {
    const items = term.items.map((item, index) => {
      if (place.group !== undefined) return term.items[permutation[place.group][index]];
      const child = place.children.get(stepName(term.keys, index));
      return child ? this.permuted(item, permutation, child) : item;
    });
    return this.interpreter.store.compose(term.kind, term.keys, items, term.type);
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
    if (place.group !== undefined || place.children.size > 0) {
      throw new ModelError(`symmetry lists ${name} twice, or with an array that it overlaps`, { field: name });
    }
    place.group = group;
  }

  #arrayIn(state: Term, name: string): Term {
    let term = state;
    for (const step of this.#stepsOf(name)) {
      const steps = stepsIn(term);
      if (!steps.includes(step)) {
        throw new ModelError(`symmetry names the unknown field "${name}"${didYouMean(step, steps)}`, { field: name });
      }
      term = term.items[steps.indexOf(step)];
    }
    if (!isSequence(term.kind)) throw new ModelError(`symmetry names ${name}, which is not an array`, { field: name });
    return term;
  }
}
