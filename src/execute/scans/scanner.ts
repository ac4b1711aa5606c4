import { tableOf } from '../../values/collections.js';
import { draftOf } from '../../values/draft-of.js';
import type { ScanKind, Test } from '../../values/table.js';
import { compareTerms, type Term } from '../../values/terms/term.js';
import { atomOf } from '../../values/types/atoms.js';
import { isValueKind } from '../../values/types/registry.js';
import { MODEL_OWNER } from '../drafts/context.js';
import { ValueCollectionDraft } from '../drafts/value-collection.js';
import { sourceOf } from '../outside/code/free-variables.js';
import type { Recorder } from '../recorder.js';
import { forkTest, NO_MEMBER } from '../slots/derivations.js';
import type { Shape } from '../slots/shape.js';
import { Purity, watchLocals } from './purity.js';
import { MORE, Scan } from './scan.js';

const MOST_NEEDS = 8;
/** A scan judges up to this many members that other states have had, which saves a recorded run for each. */
const MOST_JUDGED_AHEAD = 2000;

/** What was learnt of one predicate in the text of one routine. A change to it makes the routine's tree useless. */
interface Site {
  /** The slots that it reads. They are read before the scan, so that it need not depend on every member. */
  needs: Set<number>;
  readsWhole: boolean;
  /** For a `filter`: that its result was used for more than `step.choose`. */
  isListed: boolean;
}

/** A `choose` with one branch for each member. */
interface Fork {
  derivation: number;
  members: readonly Term[];
}

/** A scan after one history. One with no `scan` has a predicate that is not pure. */
interface Known {
  number: number;
  scan?: Scan;
  hasLocals: boolean;
}

const RERUN = new Error('this run will be done again; do not catch this');

/**
 * Records `some`, `every`, `filter`, `size` and `choose` on a value collection as depending on the members that matter,
 * and not on the whole.
 *
 * A run is a function of what it has read, so that history names the closure that a scan is given. If the closure is
 * pure, its verdict on a member for which it reads nothing new holds after the same history in any state. Finding that a
 * predicate does read, write or throw spoils the run, which is then done again with that knowledge.
 */
export class Scanner {
  mustRerun = false;
  readonly #purity: Purity;
  readonly #sites = new Map<string, Site>();
  readonly #scans = new Map<string, Known>();
  /** By the first slot of a collection. */
  readonly #members = new Map<number, Set<Term>>();
  readonly #numbers = new Map<Term, number>();
  // Of the run that is under way.
  #routine = -1;
  #history = '';
  /** How many of the recorder's reads the history stands for. */
  #told = 0;
  #isJudging = false;
  /** The results of `filter` that are blank so far, in the hope that they go straight to `step.choose`. */
  readonly #blanks = new Map<unknown, { site: Site; fork: Fork; isChosen: boolean }>();
  #fork: Fork | undefined = undefined;

  constructor(
    readonly recorder: Recorder,
    readonly forgetTree: (routine: number) => void,
  ) {
    this.#purity = new Purity(recorder.environment.store.constants);
  }

  begin(routine: number, part = 'whole'): void {
    this.#routine = routine;
    this.#history = `${routine} ${part}`;
    this.#told = 0;
    this.mustRerun = this.#isJudging = false;
    this.#fork = undefined;
    if (this.#blanks.size > 0) this.#blanks.clear();
  }

  /** A blank that was not chosen from may have been stored, and one that was may still have caused a throw. */
  end(hasThrown: boolean): void {
    if (this.mustRerun) return;
    for (const { site, isChosen } of this.#blanks.values()) if (hasThrown || !isChosen) this.#learn(site, 'isListed');
  }

  /** The members that `filter` keeps; for the others, any that decide the answer. Nothing if the whole must be read. */
  scan(draft: ValueCollectionDraft, kind: ScanKind, test: Test): readonly unknown[] | undefined {
    if (this.mustRerun || this.#isJudging || typeof test !== 'function') return undefined;
    const { recorder } = this;
    const shape = draft.shape as Shape;
    const site = this.#siteOf(`${this.#routine} ${shape.slot} ${kind} ${sourceOf(test)}`);
    if (site.readsWhole) return undefined;
    for (const slot of site.needs) recorder.read(slot);
    const { scan, hasLocals } = this.#scanOf(shape, kind, test);
    let hasChanged: (() => boolean) | undefined;
    const matches = (key: Term): boolean => {
      if (hasLocals) hasChanged ??= watchLocals(this.#purity.localsOf(test) ?? []);
      try {
        return Boolean(test(this.#atomOf(key))) !== (kind === 'every');
      } finally {
        if (hasChanged?.()) this.#learn(site, 'readsWhole');
      }
    };
    if (!scan || !this.#judgeAll(scan, site, draft, matches)) return undefined;
    const kept = draft.firstKeys.filter((key) => scan.verdicts.get(key) === 'kept');
    const open = draft.firstKeys.filter((key) => scan.verdicts.get(key) === 'depends');
    if (kind === 'filter' && !site.isListed && draft.context.writer === MODEL_OWNER) {
      if (open.length === 0 && !draft.isDirty) return this.#blank(site, { derivation: scan.fork, members: kept });
      return this.#learn(site, 'isListed');
    }
    for (let word = 0; recorder.fold(scan.mask(word)) & MORE; word++);
    this.#told = recorder.reads.length;
    const tested = [...open, ...draft.changedKeys.filter((key) => draft.holds(key))].sort(compareTerms);
    const nameOf = (key: Term): number => this.#numberOf(key);
    for (const key of tested) {
      this.#tell(`?${nameOf(key)}`);
      const { writes } = draft.context;
      try {
        if (matches(key)) kept.push(key);
      } catch {
        // JavaScript may have had its answer before it came to this member.
        return this.#learn(site, 'readsWhole');
      }
      if (draft.context.writes !== writes || draft.context.run.restart) return this.#learn(site, 'readsWhole');
    }
    if (tested.length > 0) kept.sort(compareTerms);
    this.#tell(kind === 'filter' ? `=${kept.map(nameOf)}` : `=${kept.length > 0}`);
    return kept.map((key) => this.#atomOf(key));
  }

  /** Records the size of a collection as it was at first. A bag's counts its copies. */
  count({ shape }: ValueCollectionDraft): void {
    this.recorder.fold(this.recorder.derivations.size(shape as Shape));
  }

  /** The values of a `choose`, if it can have a branch for each member. `branched` then gives the read. */
  listOf(values: unknown): readonly unknown[] | undefined {
    const blank = this.#blanks.get(values);
    const draft = blank || typeof values !== 'object' || values === null ? undefined : draftOf(values);
    if (blank) blank.isChosen = true;
    const isPlain = draft instanceof ValueCollectionDraft && draft.isPartial && !draft.isDirty;
    this.#fork = isPlain
      ? { derivation: this.recorder.derivations.members(draft.shape as Shape), members: draft.firstKeys }
      : blank?.fork;
    const keys = this.#fork?.members.map((key) => this.#atomOf(key));
    if (keys?.length === 0) this.recorder.reads.push(...(this.branched(0) as [number, number]));
    if (!isPlain || draft.kind !== 'ValueMap') return keys;
    // Only the entry that is chosen is read.
    const entryOf = (key: unknown): unknown[] => [key, tableOf(draft.facade as never).get(key)];
    return new Proxy(keys as unknown[], {
      get: (list, at) => (at === 'length' ? list.length : entryOf(list[Number(at)])),
    });
  }

  branched(pick: number): [test: number, result: number] | undefined {
    const fork = this.#fork;
    this.#fork = undefined;
    const member = fork?.members[pick];
    return (
      fork && [
        forkTest(fork.derivation),
        member ? this.recorder.derivations.numberOf(fork.derivation, member) : NO_MEMBER,
      ]
    );
  }

  #atomOf(key: Term): unknown {
    return atomOf(this.recorder.environment.store, key);
  }

  #numberOf(key: Term): number {
    if (!this.#numbers.has(key)) this.#numbers.set(key, this.#numbers.size);
    return this.#numbers.get(key) as number;
  }

  #siteOf(name: string): Site {
    const site = this.#sites.get(name) ?? { needs: new Set(), readsWhole: false, isListed: false };
    this.#sites.set(name, site);
    return site;
  }

  #tell(event: string): void {
    const { reads } = this.recorder;
    this.#history += ` ${reads.slice(this.#told)} ${event}`;
    this.#told = reads.length;
  }

  #scanOf(shape: Shape, kind: ScanKind, test: Test): Known {
    this.#tell(`${kind} ${shape.slot}`);
    let known = this.#scans.get(this.#history);
    if (!known) {
      const locals = this.#purity.localsOf(test);
      known = {
        number: this.#scans.size,
        scan: locals && new Scan(this.recorder.derivations, shape, kind === 'filter'),
        hasLocals: Boolean(locals?.length),
      };
      this.#scans.set(this.#history, known);
    }
    this.#history = `#${known.number}`;
    return known;
  }

  /** Gives each member a verdict. False if that spoilt the run. */
  #judgeAll(scan: Scan, site: Site, draft: ValueCollectionDraft, matches: (key: Term) => boolean): boolean {
    const { slot } = scan.shape;
    const members = this.#members.get(slot) ?? new Set();
    this.#members.set(slot, members);
    const unjudged = draft.firstKeys.filter((key) => !scan.verdicts.has(key));
    if (unjudged.length === 0) return true;
    for (const key of unjudged) members.add(key);
    // What the run has added or deleted is the same after the same history, and is tested as it stands.
    for (const key of draft.changedKeys) scan.verdicts.set(key, 'dropped');
    const goesAhead = members.size <= MOST_JUDGED_AHEAD && !scan.hasDependents;
    for (const key of goesAhead ? members : unjudged) {
      if (!scan.verdicts.has(key)) this.#judge(scan, site, draft, key, matches);
      if (this.mustRerun) return false;
    }
    return true;
  }

  #judge(scan: Scan, site: Site, { context }: ValueCollectionDraft, key: Term, matches: (key: Term) => boolean): void {
    const { reads, derivations } = this.recorder;
    const [known, writes] = [reads.length, context.writes];
    let isKept: boolean | undefined;
    this.#isJudging = true;
    try {
      isKept = matches(key);
    } catch {}
    this.#isJudging = false;
    if (this.mustRerun) return;
    const { leaves } = derivations.layout;
    const tests = reads.slice(known).filter((_, at) => at % 2 === 0);
    const slots = tests.flatMap((test) => derivations.slotOf(test) ?? []);
    const needs = new Set([...site.needs, ...slots]);
    if (context.writes !== writes || slots.length < tests.length || context.run.fault || context.run.restart)
      this.#learn(site, 'readsWhole');
    else if (slots.length === 0 && isKept !== undefined) scan.verdicts.set(key, isKept ? 'kept' : 'dropped');
    else if (
      slots.length > 0 &&
      needs.size <= MOST_NEEDS &&
      !slots.some((each) => isValueKind(leaves[each].kind ?? 'array'))
    ) {
      site.needs = needs;
      this.#learn(site);
    } else {
      scan.verdicts.set(key, 'depends');
      scan.hasDependents = true;
      this.mustRerun = slots.length > 0;
    }
  }

  #learn(site: Site, fact?: 'readsWhole' | 'isListed'): undefined {
    if (fact) site[fact] = true;
    this.forgetTree(this.#routine);
    this.mustRerun = true;
  }

  #blank(site: Site, fork: Fork): readonly unknown[] {
    const trap = (): never => {
      this.#learn(site, 'isListed');
      throw RERUN;
    };
    const blank = new Proxy([], new Proxy({}, { get: () => trap }));
    this.#blanks.set(blank, { site, fork, isChosen: false });
    return blank;
  }
}
