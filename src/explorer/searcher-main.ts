// The child process that searches the whole space, and tells the server what it has found so far.
import { compile } from '../model/program.js';
import { always } from '../model/properties.js';
import { check } from '../run/check.js';
import { confirm } from '../run/results/counterexamples.js';
import { emptyResult, errorResult } from '../run/results/results.js';
import type { CheckResult, Progress } from '../search/result.js';
import type { Counterexample } from '../trace/types.js';
import { leadOf, placeOf } from './leads.js';
import { loadChildSubject } from './load-subject.js';
import type { Lead, SearchState, Subject } from './messages.js';

const REPORT_MS = 250;
/** A path to a state that satisfies a `sometimes` is found as a violation of its opposite, under this name. */
const OPPOSITE = 'everypath example of ';

const send = (state: SearchState): unknown => process.send?.(state);
const isReal = ({ invariant }: Counterexample): boolean => !invariant.startsWith(OPPOSITE);

function toLead(found: Counterexample): Lead {
  if (isReal(found)) return leadOf('violation', found);
  return leadOf('example', { ...found, invariant: found.invariant.slice(OPPOSITE.length), message: 'it holds here' });
}

function withoutExamples(result: CheckResult): CheckResult {
  const violations = result.violations.filter(isReal);
  const warnings = result.warnings.filter((warning) => !warning.includes(OPPOSITE));
  if (result.verdict !== 'violation' || violations.length > 0) return { ...result, violations, warnings };
  return { ...result, violations, warnings, verdict: result.incomplete ? 'incomplete' : 'pass' };
}

function finish(result: CheckResult, found: Counterexample[]): void {
  const { coverage, error, states, transitions, depth, terminalStates, seconds } = result;
  const progress = { states, transitions, depth, terminalStates, seconds, queued: 0 };
  const errorPlace = error?.trace && placeOf({ initial: 0, trace: [], story: [], ...error });
  send({ progress, coverage, leads: found.map(toLead), result: withoutExamples(result), errorPlace });
}

async function search(subject: Subject): Promise<void> {
  const { model, params, invariants } = await loadChildSubject(subject);
  const options = { ...subject.search, params, invariants };
  // Threads load only what is in files, and a verification would count the opposites as violations.
  const findsExamples = options.workers === 1 && !options.verifyReduction;
  const opposites = compile(model, params, invariants)
    .properties.filter(({ kind }) => kind === 'sometimes' && findsExamples)
    .map((property) => always(OPPOSITE + property.name, (state) => !property(state)));
  const confirmed = new Map<number, Counterexample>();
  let { coverage } = emptyResult('incomplete');
  let reportedAt = 0;
  const report = async ({ soFar, ...progress }: Progress): Promise<void> => {
    if (performance.now() - reportedAt < REPORT_MS) return;
    reportedAt = performance.now();
    if (soFar) {
      const { interpreter, findings, coverage: latest } = await soFar();
      coverage = latest;
      for (const finding of findings) {
        if (!confirmed.has(finding.check)) confirmed.set(finding.check, confirm(interpreter, finding));
      }
    }
    const found = [...confirmed.values()];
    send({ progress, coverage, leads: found.map(toLead), violations: found.filter(isReal) });
  };
  // A finding that cannot be confirmed fails again in the result, which explains it.
  const onProgress = (progress: Progress): void => void report(progress).catch(() => {});
  const result = await check(model, { ...options, invariants: [invariants, opposites], all: true, onProgress });
  // A model may break in the states beyond a violation, and that violation is then what the user needs.
  finish(result, (result.error ? await check(model, options) : result).violations);
}

search(JSON.parse(process.argv[2])).catch((error) => finish(errorResult(error), []));
