import { EffectsTable, type RunEffects } from '../../cache/run-effects.js';
import { livenessOf } from '../../model/liveness.js';
import type { Program } from '../../model/program.js';
import type { ModelError } from '../../support/errors.js';
import { counted } from '../../trace/text.js';
import { Tally } from '../observe/tally.js';
import type { Finding, SearchOutcome } from '../outcome.js';
import type { SearchPlan } from '../plan.js';
import { type PortableError, revived } from '../portable-error.js';
import type { Counts, Incomplete } from '../result.js';
import type { Route } from '../store/parent-links.js';
import { DistinctCount, type DistinctSample } from './distinct-count.js';

export interface WalkFailure {
  error: PortableError;
  route?: Route;
}

export interface WalkFinding extends Finding {
  /** A broken branch beside the walk, which keeps its route from being run again. */
  failure?: WalkFailure;
}

/** What a range of walks showed, as JSON, so that it can cross threads and machines. */
export interface WalkReport {
  /** How many walks were begun, and how many of them reached `maxDepth` with steps left to take. */
  walks: number;
  tooDeep: number;
  steps: number;
  longest: number;
  states: DistinctSample;
  terminalStates: DistinctSample;
  /** Each from the first walk that shows it. */
  findings: WalkFinding[];
  effects: [effects: RunEffects, count: number][];
  witnessed: number[];
  blind: number[];
  /** The actions that a strategy dropped. */
  untaken: number[];
  /** Set only if a limit ended the range early. */
  cut?: Incomplete;
  failure?: WalkFailure;
}

/** `counts.transitions` is the number of steps, and `counts.depth` that of the longest walk. */
export interface WalkOutcome extends SearchOutcome {
  walks: number;
  tooDeep: number;
  /** False once there were too many distinct states to count them. */
  isExact: boolean;
}

/** Whether the walks after this range are of no interest. */
export const endsTheRun = ({ findings, failure }: WalkReport, all = false): boolean =>
  failure !== undefined || (findings.length > 0 && !all);

/** Merges the reports of ranges into what one run through all of them gives, however they were cut and ordered. */
export class WalkTotals {
  /** True once a range has ended the run, and all the ranges before it are in. */
  hasEnded = false;
  readonly #early = new Map<number, WalkReport>();
  #nextWalk = 0;
  readonly #sums = { walks: 0, tooDeep: 0, steps: 0, longest: 0 };
  readonly #states = new DistinctCount();
  readonly #terminalStates = new DistinctCount();
  readonly #findings = new Map<number, WalkFinding>();
  readonly #tally: Tally;
  readonly #sets = { witnessed: new Set<number>(), blind: new Set<number>(), untaken: new Set<number>() };
  #cut: Incomplete | undefined = undefined;
  #failure: WalkReport['failure'] = undefined;

  /** `routines` is `interpreter.runner.routines.count`. */
  constructor(
    routines: number,
    readonly all = false,
  ) {
    this.#tally = new Tally(new EffectsTable(routines));
  }

  get counts(): Counts {
    const [states, terminalStates] = [this.#states.estimate, this.#terminalStates.estimate];
    return { states, transitions: this.#sums.steps, depth: this.#sums.longest, terminalStates };
  }

  /** Takes the report of the range that starts at walk `from`. One that comes twice counts once. */
  add(from: number, report: WalkReport): void {
    if (from >= this.#nextWalk) this.#early.set(from, report);
    for (let next = this.#early.get(this.#nextWalk); next; next = this.#early.get(this.#nextWalk)) {
      this.#early.delete(this.#nextWalk);
      this.#nextWalk += next.walks;
      this.#merge(next);
    }
  }

  /** Call it last: it also takes in the ranges that come after a gap, which a limit leaves. */
  outcome(): WalkOutcome {
    for (const [, report] of [...this.#early].sort(([left], [right]) => left - right)) this.#merge(report);
    this.#early.clear();
    const findings = [...this.#findings.values()];
    const failure = this.#failure ?? findings.find((finding) => finding.failure)?.failure;
    return {
      counts: this.counts,
      findings,
      tally: this.#tally,
      ...this.#sets,
      blind: [...this.#sets.blind].sort((left, right) => left - right),
      complete: false,
      cut: this.#cut,
      failure: failure && { error: revived(failure.error) as ModelError, route: failure.route, shortest: false },
      walks: this.#sums.walks,
      tooDeep: this.#sums.tooDeep,
      isExact: this.#states.isExact,
    };
  }

  #merge(report: WalkReport): void {
    if (this.hasEnded) return;
    const sums = this.#sums;
    for (const name of ['walks', 'tooDeep', 'steps'] as const) sums[name] += report[name];
    sums.longest = Math.max(sums.longest, report.longest);
    this.#states.absorb(report.states);
    this.#terminalStates.absorb(report.terminalStates);
    for (const finding of report.findings) {
      if (!this.#findings.has(finding.check)) this.#findings.set(finding.check, finding);
    }
    this.#tally.absorb(report.effects);
    for (const name of ['witnessed', 'blind', 'untaken'] as const) {
      for (const index of report[name]) this.#sets[name].add(index);
    }
    if (!this.#cut || report.cut?.running) this.#cut = report.cut;
    this.#failure = report.failure;
    this.hasEnded = endsTheRun(report, this.all);
  }
}

function unprovable(program: Program, { witnessed }: SearchOutcome): string[] {
  return [
    ...program.properties.flatMap(({ kind, name }, index) =>
      kind === 'sometimes' && !witnessed.has(index) ? `no walk reached a state that satisfies "${name}"` : [],
    ),
    ...livenessOf(program).map(({ name }) => `"${name}" was judged only on walks that reached a terminal state`),
  ];
}

/** Words what the walks left out. Floors are judged once all the walks have run. */
export function asSample(
  program: Program,
  outcome: WalkOutcome,
  { all, limits: { maxDepth } }: SearchPlan,
): SearchOutcome {
  if (outcome.findings.length > 0 && !all) return outcome;
  const { counts, cut, walks, tooDeep, isExact } = outcome;
  const warnings = [
    ...(outcome.warnings ?? []),
    ...unprovable(program, outcome),
    ...(isExact ? [] : ['the number of states is an estimate']),
  ];
  if (cut) return { ...outcome, warnings };
  const deep = tooDeep > 0 ? `; ${counted(tooDeep, 'walk')} stopped at the depth limit of ${maxDepth}` : '';
  const message = `only a sample was searched${deep}`;
  return { ...outcome, warnings, cut: { reason: 'sampling', message }, visits: counts.transitions + walks };
}
