import { Interpreter } from '../../execute/interpreter.js';
import { chartPartsOf, unreachedIn } from '../../model/chart-parts.js';
import type { Program } from '../../model/program.js';
import type { Budget } from '../../search/limits.js';
import type { SearchOutcome } from '../../search/outcome.js';
import type { CheckResult, ErrorReport, StopReason, Verdict } from '../../search/result.js';
import { collisionChance } from '../../search/store/visited.js';
import { ModelError } from '../../support/errors.js';
import { addExplanations } from '../../trace/explain/on-demand.js';
import { narrate } from '../../trace/narrate.js';
import { shrink } from '../../trace/shrink.js';
import type { Counterexample } from '../../trace/types.js';
import { valueToJson } from '../../values/json.js';
import { confirm, confirmWitness, follow } from './counterexamples.js';
import { errorReport } from './error-report.js';
import { missedFloors } from './floors.js';
import { profileOf, slowestIn } from './profile.js';
import { stateWarnings } from './state-warnings.js';
import { breaking } from './symptoms.js';
import { warningsFor } from './warnings.js';

export function emptyResult(verdict: Verdict, program?: Program): CheckResult {
  const params = Object.entries(program?.params ?? {}).map(([name, value]) => [name, valueToJson(value)]);
  return {
    verdict,
    model: program?.name ?? 'model',
    params: Object.fromEntries(params),
    states: 0,
    transitions: 0,
    depth: 0,
    terminalStates: 0,
    violations: [],
    coverage: { actions: {}, testPoints: {}, labels: {} },
    warnings: [],
    seconds: 0,
  };
}

export function errorResult(error: unknown, program?: Program): CheckResult {
  return { ...emptyResult('error', program), error: errorReport(error) };
}

function pathless(invariant: string, message: string): Counterexample {
  return { invariant, message, initial: 0, trace: [], story: [], shortest: true, pathless: true };
}

function failureReport(interpreter: Interpreter, failure: NonNullable<SearchOutcome['failure']>): ErrorReport {
  const { error, route, shortest = true } = failure;
  try {
    const walk = route && follow(interpreter, route);
    if (!walk || shortest) return { ...errorReport(error), ...(walk && narrate(interpreter, walk)) };
    const shrunk = shrink(interpreter, walk, breaking(interpreter, error));
    return { ...errorReport(error), ...narrate(interpreter, shrunk), shrunkFrom: walk.transitions.length };
  } catch (again) {
    // A model that is not deterministic may break earlier the second time.
    if (again instanceof ModelError) return errorReport(error);
    throw again;
  }
}

/** The result for user code that ran away before or after the search itself. */
export function runawayResult(program: Program, budget: Budget): CheckResult {
  const incomplete = budget.describe(budget.exceeded(0) as StopReason);
  return { ...emptyResult('incomplete', program), seconds: budget.seconds, incomplete };
}

/** Confirms what a search found, and puts it into words. */
export async function resultOf(used: Interpreter, outcome: SearchOutcome, budget: Budget): Promise<CheckResult> {
  const { program } = used;
  const { seconds } = budget;
  // Terminated code may have left the interpreter halfway through a change.
  const result = await budget.runToEnd(() =>
    conclude(budget.runaway ? new Interpreter(program) : used, outcome, seconds),
  );
  if (result) await addExplanations(program, result);
  return result ?? { ...runawayResult(program, budget), ...outcome.counts };
}

function conclude(interpreter: Interpreter, outcome: SearchOutcome, seconds: number): CheckResult {
  const { program } = interpreter;
  const { complete, cut, failure } = outcome;
  const { cutStates = 0 } = outcome.counts;
  const counts = { ...outcome.counts, states: outcome.counts.states - cutStates };
  if (program.spec.constraint && outcome.walks === undefined) counts.cutStates = cutStates;
  const coverage = outcome.tally.coverage(interpreter);
  const result = { ...emptyResult('pass', program), ...counts, coverage, seconds };
  if (outcome.executions !== undefined) result.executions = outcome.executions;
  if (outcome.walks !== undefined) Object.assign(result, { walks: outcome.walks });
  if (outcome.reduction) result.reduction = outcome.reduction;
  if (outcome.symmetry && !failure) result.symmetry = outcome.symmetry;
  if (outcome.view && !failure) result.view = outcome.view;
  const slow = outcome.walks === undefined ? slowestIn(profileOf(interpreter), counts) : undefined;
  if (slow) result.slow = slow;
  if ((outcome.threads ?? 1) > 1) result.threads = outcome.threads;
  if (failure) return { ...result, verdict: 'error', error: failureReport(interpreter, failure) };

  interpreter.runner.outside.checkAll();
  const findings = outcome.findings.toSorted((left, right) => left.check - right.check);
  const violations = findings.map((finding) => confirm(interpreter, finding));
  const witnesses = outcome.witnesses?.toSorted((left, right) => left.check - right.check);
  if (witnesses) result.witnesses = witnesses.map((witness) => confirmWitness(interpreter, witness));
  if (complete) {
    program.properties.forEach(({ kind, name }, index) => {
      if (kind !== 'sometimes' || outcome.witnessed.has(index)) return;
      violations.push(pathless(name, `no reachable state${cutStates ? ' within the constraint' : ''} satisfies it`));
    });
  }
  if (complete || outcome.visits !== undefined) {
    const totals = { ...counts, states: outcome.visits ?? counts.states };
    for (const [name, message] of missedFloors(program.spec.floors ?? [], coverage, totals)) {
      violations.push(pathless(name, message));
    }
  }
  const parts = chartPartsOf(program);
  if (complete && parts.length > 0 && !outcome.reduction?.pruned)
    result.unreached = unreachedIn(parts, (label) => Object.hasOwn(coverage.statechart ?? {}, label));
  // A search that stopped at its first violation says nothing about what else could have happened.
  if (complete || (cut && !cut.running)) result.warnings = warningsFor(program, coverage, outcome);
  for (const property of outcome.blind.map((index) => program.properties[index]))
    if (!touchesState(property)) result.warnings.push(`property "${property.name}" never reads the state`);
  // Finding these takes steps again, and one of them may be the one that ran away.
  if (!cut?.running) result.warnings.push(...stateWarnings(interpreter, counts));
  result.warnings.push(...(outcome.warnings ?? []));
  if (cut) result.incomplete = cut;
  if (violations.length > 0) return { ...result, verdict: 'violation', violations };
  return complete && !cut
    ? { ...result, collisionChance: collisionChance(outcome.counts.states) }
    : { ...result, verdict: 'incomplete' };
}

/** A property that depends on no slot may still read what never changes, such as the length of an empty list. */
function touchesState(property: Program['properties'][number]): boolean {
  let isTouched = false;
  const touch = (): never => {
    isTouched = true;
    throw new Error('the state was read');
  };
  try {
    property(new Proxy({}, new Proxy({}, { get: touch })));
  } catch {
    return true;
  }
  return isTouched;
}
