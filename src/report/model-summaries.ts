// The results of `check` and `conform`, and a failure to get any.
import type { ConformResult } from '../conform/conform.js';
import type { Program } from '../model/program.js';
import { printError } from '../run/results/print-result.js';
import type { CheckResult } from '../search/result.js';
import { printCounterexample } from '../trace/print.js';
import { grouped, PLAIN } from '../trace/text.js';
import type { Counterexample } from '../trace/types.js';
import { markup } from './markup.js';
import { countFigures, problem } from './parts/basics.js';
import type { Divergence } from './parts/comparison.js';
import { coverageTables } from './parts/coverage.js';
import { sequenceDiagram } from './parts/sequence.js';
import type { Case, Summary } from './summary.js';

type Ending = Pick<CheckResult, 'error'> & { incomplete?: { message: string } };

function violated(violation: Counterexample & { departure?: Divergence }): Case {
  const { invariant, message, trace, pathless, departure, traceFile } = violation;
  const violationsAt = (steps: number) => (steps === trace.length ? [violation] : []);
  const saved = traceFile && markup`<p class="remark">saved as <code>${traceFile}</code></p>`;
  const picture = pathless
    ? undefined
    : markup`${sequenceDiagram({ ...violation, divergence: departure, violationsAt })}${saved}`;
  const text = printCounterexample(violation, PLAIN).join('\n');
  return { name: invariant, outcome: 'failed', status: 'violated', message, text, picture };
}

/** A run that broke or is incomplete gets a case of its own, or CI would show its skipped cases as a success. */
function endingCases(name: string, { error, incomplete }: Ending): Case[] {
  if (!error) return incomplete ? [{ name, outcome: 'error', status: 'incomplete', message: incomplete.message }] : [];
  const path = error.trace && sequenceDiagram({ initial: 0, trace: [], story: [], ...error, violationsAt: () => [] });
  const text = printError(error, PLAIN).join('\n');
  return [
    {
      name,
      outcome: 'error',
      status: 'error',
      message: error.message,
      text,
      picture: markup`${problem(error)}${path}`,
    },
  ];
}

const undecided = (name: string, message: string): Case => ({
  name,
  outcome: 'skipped',
  status: 'not decided',
  message,
});

function commonParts(command: string, result: CheckResult | ConformResult, zero: string) {
  const { model: title, verdict, seconds, params, warnings } = result;
  const coverage = coverageTables(result.coverage, zero, 'unreached' in result ? result.unreached : []);
  return { command, title, verdict, seconds, params, warnings, coverage };
}

/** `all` is whether the search went on after a violation. */
export function checkSummary(result: CheckResult, checks: Program['checks'], all = false): Summary {
  const { verdict, violations, incomplete, error } = result;
  // A failure that no path shows is found only at the end of the search.
  const isWhole = !incomplete && !error && (all || violations.every(({ pathless }) => pathless));
  const reason = incomplete || error ? 'the search did not finish' : 'the search stopped at a violation; --all goes on';
  const others = checks
    .filter(({ name }) => !violations.some(({ invariant }) => invariant === name))
    .map(({ name }): Case => (isWhole ? { name, outcome: 'passed', status: 'holds' } : undecided(name, reason)));
  const finished: Case[] = verdict === 'pass' ? [{ name: 'the search', outcome: 'passed', status: 'complete' }] : [];
  const cases = [...violations.map(violated), ...others, ...endingCases('the search', result), ...finished];
  // A reduction may leave out an action that was enabled.
  const zero = isWhole && !result.reduction ? 'never enabled' : 'not reached';
  return { ...commonParts('check', result, zero), figures: countFigures(result), cases };
}

export function conformSummary(result: ConformResult): Summary {
  const { verdict, violations, paths, steps, covered, total } = result;
  const passed: Case[] = verdict === 'pass' ? [{ name: 'conformance', outcome: 'passed', status: 'conforms' }] : [];
  const figures = {
    covered: total === undefined ? grouped(covered) : `${grouped(covered)} of ${grouped(total)}`,
    paths: grouped(paths),
    steps: grouped(steps),
  };
  // CI servers tell cases apart by name.
  const named = violations.map((it) => ({
    ...violated(it),
    ...(violations.length > 1 && it.symptom && { name: it.symptom }),
  }));
  const cases = [...named, ...passed, ...endingCases('the run', result)];
  return { ...commonParts('conform', result, 'never run'), figures, cases };
}

export function failureSummary(command: string, title: string, ending: Ending): Summary {
  const verdict = ending.error ? 'error' : 'incomplete';
  return {
    command,
    title,
    verdict,
    seconds: 0,
    params: {},
    figures: {},
    warnings: [],
    cases: endingCases('the run', ending),
  };
}
