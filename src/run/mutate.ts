import { Interpreter } from '../execute/interpreter.js';
import { originOf } from '../load/origin.js';
import { compile } from '../model/program.js';
import type { AnyModel, Model, Mutant } from '../model/spec.js';
import { ThreadPool } from '../scale/threads/thread-pool.js';
import { refuseCheckpoints } from '../search/conflicts.js';
import { defaultThreads } from '../search/plan.js';
import type { CheckResult, ErrorReport, Verdict } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { check } from './check.js';
import { type CheckOptions, checkOptions } from './options.js';
import { errorReport } from './results/error-report.js';

export interface MutantResult {
  name: string;
  /** The invariants that it must violate, and those that it did. */
  fires: string[];
  fired: string[];
  ok: boolean;
  /** `pass` if it is ok, `violation` if it is shown not to be, and otherwise why there is no telling. */
  verdict: Verdict;
  result: CheckResult;
}

export interface MutateResult {
  verdict: Verdict;
  /** The search of the model with no mutant. It is missing if none could start. */
  plain?: CheckResult;
  mutants: MutantResult[];
  error?: ErrorReport;
}

type Options = CheckOptions<unknown>;

const WORST_FIRST: readonly Verdict[] = ['error', 'violation', 'incomplete'];

/** Searches that take this long gain more from sharing out their states than from running side by side. */
const LONG_SEARCH_SECONDS = 5;

const hasOwnDepth = ({ maxDepth }: Mutant, options: Options): boolean =>
  maxDepth !== undefined && maxDepth <= (options.maxDepth ?? Infinity);

function optionsFor(mutant: Mutant, options: Options): Options {
  const maxDepth = hasOwnDepth(mutant, options) ? mutant.maxDepth : options.maxDepth;
  return { ...options, params: { ...options.params, ...mutant.params }, maxDepth, all: true };
}

/** The plain search shows how long the others may take. */
async function runAll(
  model: AnyModel,
  options: Options,
  searches: Options[],
  plain: CheckResult,
): Promise<CheckResult[]> {
  const { workers = defaultThreads(), params, invariants } = options;
  const origin = originOf(model, invariants);
  const isLong = plain.threads !== undefined && plain.seconds >= LONG_SEARCH_SECONDS;
  if (origin && workers > 1 && searches.length > 1 && !isLong) {
    const { SideBySide } = await import('./side-by-side.js');
    const pool = new ThreadPool(new Interpreter(compile(model, params, invariants)), origin, params);
    const sideBySide = new SideBySide(model, options, searches, pool, workers - 1);
    const results = await sideBySide.run();
    plain.warnings = [...new Set([...plain.warnings, ...sideBySide.warnings])];
    return results;
  }
  const results: CheckResult[] = [];
  for (const search of searches) results.push(await check(model, search));
  return results;
}

function judge(name: string, mutant: Mutant, options: Options, result: CheckResult): MutantResult {
  const isOwnDepth = hasOwnDepth(mutant, options);
  const fires = [...mutant.fires];
  const fired = result.violations.map(({ invariant }) => invariant);
  let verdict: Verdict;
  if (result.verdict === 'error') verdict = 'error';
  else if (fired.some((invariant) => !fires.includes(invariant))) verdict = 'violation';
  // In the part that was left out, any other invariant might have fired.
  else if (result.incomplete && !(isOwnDepth && result.incomplete.reason === 'max-depth')) verdict = 'incomplete';
  else verdict = fires.every((invariant) => fired.includes(invariant)) ? 'pass' : 'violation';
  return { name, fires, fired, ok: verdict === 'pass', verdict, result };
}

function mutantsOf(model: AnyModel, options: Options): [string, Mutant][] {
  checkOptions(options);
  refuseCheckpoints('mutate', options);
  const { name, spec } = compile(model, options.params, options.invariants);
  const mutants = Object.entries(spec.mutants ?? {});
  if (mutants.length === 0)
    throw new UserError(`"${name}" lists no mutants, so nothing shows that its invariants can fail`);
  return mutants;
}

/** Passes only when the plain model does, and each mutant violates exactly its `fires`. Limits apply to each search. */
export async function mutate<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: Omit<CheckOptions<NoInfer<State>, NoInfer<Parameters>>, 'all'> = {},
): Promise<MutateResult> {
  let listed: [string, Mutant][];
  try {
    listed = mutantsOf(model, options as Options);
  } catch (error) {
    if (error instanceof UserError) return { verdict: 'error', mutants: [], error: errorReport(error) };
    throw error;
  }
  const plain = await check(model, options);
  if (plain.error) return { verdict: 'error', plain, mutants: [], error: plain.error };
  const searches = listed.map(([, mutant]) => optionsFor(mutant, options as Options));
  const results = await runAll(model, options as Options, searches, plain);
  const mutants = listed.map(([name, mutant], index) => judge(name, mutant, options as Options, results[index]));
  const verdict = WORST_FIRST.find((worst) => [plain, ...mutants].some((each) => each.verdict === worst)) ?? 'pass';
  const broken = mutants.find(({ result }) => result.error);
  if (!broken?.result.error) return { verdict, plain, mutants };
  const { error } = broken.result;
  return { verdict, plain, mutants, error: { ...error, message: `mutant "${broken.name}": ${error.message}` } };
}
