// State that one execution leaves for the next. Where it changes the calls, repeating a schedule shows that. It may also
// change nothing but what an assertion sees, so the variables that the user's code reads are compared too: after the
// first step of the first schedule, and after that step when the schedule is repeated. What the body sets up is equal then.
import { types } from 'node:util';
import { analysisOf } from '../../execute/outside/code/free-variables.js';
import { internalsOfAll, scopeWith } from '../../execute/outside/inspector.js';
import { hasNativePrivateFields, isObject, membersOf, ownValue } from '../../execute/outside/members.js';
import { isBuiltInGlobal, isModule, memberOf } from '../../execute/outside/namespaces.js';
import { locationOf } from '../../execute/outside/scripts.js';
import { type Mention, mentionsIn } from './mentions.js';
import { MOST_MEMBERS, privateValues, type Reach, sizeOf } from './reach.js';

const MOST_VALUES = 2000;

/** A variable, or a member of one, that a function looks at. */
interface Cell {
  fn: object;
  variable: string;
  path: string[];
  use: Mention['use'];
  decides: boolean;
  global: object | undefined;
  /** Of the variable, if nothing assigns it. */
  value: unknown;
  /** To the variable or its members, anywhere in its file. */
  writes: Mention[];
}

interface Reading {
  value: unknown;
  /** All that it holds. */
  text: string;
}

export type Snapshot = Reading[];

export interface Leftover {
  name: string;
  location: string | undefined;
  /** False if it may well be the test's own record, such as a count of executions. */
  isCertain: boolean;
}

const SETS_UP = /reset|clear|set_?up|before/i;
const COMPILED_IMPORT = /^__vi\w+$/;

export class Leftovers {
  readonly #cells: Cell[] = [];
  readonly #pristine: Snapshot;

  constructor(
    private readonly reach: Reach,
    shared: readonly string[] = [],
  ) {
    const writes = new Map<string, Mention[]>();
    for (const fn of reach.usersFunctions) {
      const { analysis, variables, scriptId } = reach.functions.factsOf(fn);
      const byName = mentionsIn(analysis?.source ?? '');
      const setsUp = fn === reach.usersFunctions[0] || SETS_UP.test(String(ownValue(fn, 'name')));
      const ownNames = [...byName.keys()].filter((key) => key !== 'undefined' && !analysis?.free.has(key));
      const itself = ownNames.map((name) => ({ name, global: undefined, value: fn }));
      for (const { name: variable, global, value } of [...variables, ...itself]) {
        const isBuiltIn = global && variable !== 'globalThis' && isBuiltInGlobal(global, variable);
        const mentions = (byName.get(variable) ?? []).filter(
          ({ path }) => !isBuiltIn || (path[0] === 'env' && path[1]),
        );
        const key = `${scriptId} ${variable}`;
        const known = writes.get(key) ?? [];
        writes.set(key, known);
        for (const each of mentions)
          if (each.assigns || each.use === 'written') known.push({ ...each, resets: each.resets && setsUp });
        const looks = mentions.filter(
          ({ use, path }) => use !== 'written' && ![variable, ...path].some((name) => shared.includes(name)),
        );
        for (const { path, use, decides } of new Map(
          looks.map((each) => [`${each.use} ${each.decides} ${each.path}`, each]),
        ).values())
          this.#cells.push({ fn, variable, path, use, decides, global, value, writes: known });
      }
    }
    this.#pristine = this.snapshot();
  }

  snapshot(): Snapshot {
    // An imported binding is assigned in another file, so any that holds no object is read afresh.
    const mayChange = ({ global, value, writes }: Cell) =>
      !global && (!isObject(value) || writes.some(({ assigns, path }) => assigns && path.length === 0));
    const functions = [...new Set(this.#cells.filter(mayChange).map(({ fn }) => fn))];
    const all = functions.length > 0 ? internalsOfAll(functions) : [];
    const scopes = new Map(functions.map((fn, index) => [fn, all[index].Scopes]));
    const texts = new Map<unknown, string>();
    return this.#cells.map((cell) => {
      const { fn, variable, global } = cell;
      const own = scopes.get(fn);
      const root = global
        ? memberOf(global, variable)
        : own && mayChange(cell)
          ? scopeWith(own, variable).object[variable]
          : cell.value;
      const value = follow(root, cell.path);
      if (!texts.has(value)) texts.set(value, this.#textOf(value));
      return { value, text: texts.get(value) as string };
    });
  }

  #textOf(root: unknown): string {
    const parts: unknown[] = [];
    const seen = new Set<object>();
    const pending = [root];
    for (let index = 0; index < pending.length && index < MOST_VALUES; index++) {
      const value = pending[index];
      parts.push(typeof value);
      if (!isObject(value)) parts.push(String(value));
      if (!isObject(value) || seen.has(value) || isModule(value) || !this.reach.isUsersData(value)) continue;
      seen.add(value);
      parts.push(sizeOf(value));
      if (sizeOf(value) > MOST_MEMBERS || types.isPromise(value)) continue;
      for (const [suffix, member] of membersOf(value)) {
        parts.push(suffix);
        if (suffix !== '.prototype') pending.push(member);
      }
      if (typeof value !== 'function' && hasNativePrivateFields(value)) pending.push(...privateValues(value));
    }
    return parts.join(' ');
  }

  /** `runs` is how many executions began between the two snapshots. */
  compare(first: Snapshot, last: Snapshot, runs: number): Leftover[] {
    const found = this.#cells.flatMap((cell, index): Leftover[] => {
      const [pristine, early, late] = [this.#pristine, first, last].map((snapshot) => snapshot[index]);
      if (!isLeftOver(cell, pristine, early, late)) return [];
      const { fn, variable, path, use, decides } = cell;
      const { functions, usersFunctions } = this.reach;
      const isInTest = functions.factsOf(fn).scriptId === functions.factsOf(usersFunctions[0]).scriptId;
      const countsRuns =
        isInTest && !decides && typeof late.value === 'number' && late.value - Number(early.value) === runs;
      const isCertain = !countsRuns && (use === 'read' || !isObject(late.value));
      const name = [variable, ...path].slice(COMPILED_IMPORT.test(variable) ? 1 : 0)[0];
      return [{ name, location: locationOf(fn), isCertain }];
    });
    return [...new Map(found.sort((a, b) => +a.isCertain - +b.isCertain).map((it) => [it.name, it])).values()];
  }
}

function isLeftOver({ writes, path }: Cell, pristine: Reading, early: Reading, late: Reading): boolean {
  const isSetUp = !Object.is(pristine.value, early.value);
  if (!Object.is(early.value, late.value)) return !(isSetUp && isObject(early.value) && isObject(late.value));
  if (early.text !== late.text) return true;
  // What is left may be a flag, a lazy singleton or a collection that the very first step changed for good.
  if (!isSetUp)
    return pristine.text !== early.text && writes.length > 0 && writes.every(({ adds, resets }) => adds && !resets);
  const assignments = writes.filter((write) => write.assigns && write.path.every((key, index) => key === path[index]));
  return assignments.length === 1 && !assignments[0].resets;
}

/** The innermost value on the path that the code may depend on. A method depends on its whole object. */
function follow(root: unknown, path: readonly string[]): unknown {
  let value = root;
  for (const key of path) {
    if (!isObject(value)) break;
    if (isModule(value)) value = memberOf(value, key);
    else {
      if (types.isProxy(value)) break;
      const member = ownValue(value, key);
      const isMethod = typeof member === 'function' && analysisOf(member)?.usesThis && !analysisOf(member)?.isClass;
      if (isMethod || (member === undefined && key in value)) break;
      value = member;
    }
  }
  return value;
}
