// Judges what a real system did by a model.
import { compile, type Program } from '../../model/program.js';
import type { Model } from '../../model/spec.js';
import { type CheckOptions, OPTION_RULES } from '../../run/options.js';
import { errorReport } from '../../run/results/error-report.js';
import { emptyResult } from '../../run/results/results.js';
import { Driver, type Pausing } from '../../search/driver.js';
import { Budget } from '../../search/limits.js';
import type { CheckResult, Incomplete, StopReason } from '../../search/result.js';
import { messageOf, UserError } from '../../support/errors.js';
import { Interrupted, unlessAborted } from '../../support/interruption.js';
import { COUNT, checkFields, type Rule, TEXT } from '../../support/validate.js';
import { counted } from '../../trace/text.js';
import { type Explanation, explain } from './explain.js';
import { Follower } from './follower.js';
import { ActionNames } from './names.js';
import { batchesOf, canBeReadAgain, type Entry, EntryParser, type Log } from './read.js';
import { Stepper } from './stepper.js';

export interface ValidateOptions<Parameters = object>
  extends Pick<CheckOptions<never, Parameters>, 'params' | 'maxTime' | 'maxMemory' | 'signal'> {
  /** Actions that may happen with no line in the log. `lose` stands for each `lose(…)`, and `*` for any text. */
  hidden?: string | readonly string[];
  /** The most states that are tried for one line. */
  maxStates?: number;
  /** The most hidden steps in a row. */
  maxHidden?: number;
  /** @internal For the engine's own tests. */
  inPlaceFrom?: number;
  /** @internal Likewise. */
  beam?: number;
}

export interface ValidateResult
  extends Partial<Explanation>,
    Pick<CheckResult, 'verdict' | 'model' | 'params' | 'warnings' | 'incomplete' | 'error'> {
  /** How many lines were explained. Blank ones do not count. */
  explained: number;
  /** The number, from 1, of the line that was not explained or was malformed. */
  line?: number;
  entry?: Entry;
  seconds: number;
}

export const DEFAULT_MAX_STATES = 100_000;
export const DEFAULT_MAX_HIDDEN = 1000;
const IN_PLACE_FROM = 200;
const BEAM = 32;
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

const { params, maxStates, maxTime, maxMemory, signal } = OPTION_RULES;
const HIDDEN: Rule = ['a name or a list of names', (value) => [value].flat().every(TEXT[1])];
const RULES = {
  params,
  maxStates,
  maxTime,
  maxMemory,
  signal,
  hidden: HIDDEN,
  maxHidden: COUNT,
  inPlaceFrom: COUNT,
  beam: COUNT,
};

/** One reading of the log. */
class Validation {
  /** Set if a line was not explained, but the beam had left paths out. */
  needsEveryPath = false;
  readonly #parser = new EntryParser();
  readonly #follower: Follower;
  #line = 0;

  constructor(
    program: Program,
    readonly options: ValidateOptions,
    readonly result: ValidateResult,
    beam: number,
  ) {
    const { maxStates = DEFAULT_MAX_STATES, maxHidden = DEFAULT_MAX_HIDDEN, inPlaceFrom = IN_PLACE_FROM } = options;
    const names = new ActionNames(program);
    const hidden = names.matching([options.hidden ?? []].flat());
    // Only the actions say what can happen. What invariants remember would also tell equal states apart.
    const spec = { ...program.spec, constraint: undefined, view: undefined };
    const stepper = new Stepper({ ...program, spec, checks: [], invariants: [], properties: [], stepProperties: [] });
    this.#follower = new Follower(stepper, names, hidden, { maxStates, maxHidden, inPlaceFrom, beam });
  }

  async run(log: Log, budget: Budget): Promise<void> {
    const { result } = this;
    const driver = new Driver(budget);
    const standing = () => ({ counts: { states: 0, transitions: 0, terminalStates: 0, depth: result.explained } });
    const batches = batchesOf(log);
    const signal = this.#signalForWaiting();
    try {
      while (result.verdict === 'pass' && !this.needsEveryPath) {
        const batch = await unlessAborted(signal, () => batches.next());
        if (batch.done) break;
        const stop = await driver.runThrough(this.#follow(batch.value, log), standing);
        if (stop) this.#stopFor(stop, budget);
      }
      if (result.verdict === 'pass') this.#follower.stepper.interpreter.runner.outside.checkAll();
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      this.#stopFor(this.options.signal?.aborted ? 'interrupted' : 'max-time', budget);
    } finally {
      // It may be waiting for a writer that never comes back.
      batches.return(undefined).catch(() => {});
      this.#sumUp();
    }
  }

  /** A pipe may stay silent for longer than the limit. */
  #signalForWaiting(): AbortSignal {
    const { signal, maxTime = Infinity } = this.options;
    const ms = Math.ceil(maxTime * 1000);
    return AbortSignal.any([
      ...(signal ? [signal] : []),
      ...(ms <= LONGEST_TIMEOUT_MS ? [AbortSignal.timeout(ms)] : []),
    ]);
  }

  #stopFor(reason: StopReason, budget: Budget): void {
    // A line that is known to be wrong stays so, even if there was no time to say why.
    if (this.result.verdict === 'pass')
      Object.assign(this.result, { verdict: 'incomplete', incomplete: budget.describe(reason) });
  }

  *#follow(lines: readonly unknown[], log: Log): Pausing<void> {
    const { result } = this;
    for (const text of lines) {
      const line = ++this.#line;
      let entry: Entry | undefined;
      try {
        entry = this.#parser.parse(text);
        const states = entry && (yield* this.#follower.follow(entry, line));
        if (entry && states) {
          this.needsEveryPath = this.#follower.dropped?.limit === 'beam';
          if (this.needsEveryPath) return;
          const incomplete = this.#doubt(line);
          Object.assign(
            result,
            { verdict: incomplete ? 'incomplete' : 'violation', line, entry },
            incomplete && { incomplete },
          );
          Object.assign(result, yield* explain(this.#follower.stepper, this.#follower.names, states, entry));
          return;
        }
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        const place = `line ${line} of ${typeof log === 'string' ? log : 'the log'}`;
        result.line = line;
        error.message = entry ? `at ${place}, ${messageOf(error)}` : `${place} ${messageOf(error)}`;
        throw error;
      }
      if (entry) result.explained++;
      yield;
    }
  }

  /** Why a line that no kept state explains may yet be right. */
  #doubt(line: number): Incomplete | undefined {
    const { dropped, bounds } = this.#follower;
    if (!dropped) return undefined;
    const [reason, limit] =
      dropped.limit === 'maxStates'
        ? (['max-states', `${counted(bounds.maxStates, 'state')} for one line (--max-states)`] as const)
        : (['max-depth', `${counted(bounds.maxHidden, 'hidden step')} in a row (--max-hidden)`] as const);
    const message = `no path that was tried explains line ${line}, but the limit of ${limit} left some out, first at line ${dropped.line}`;
    return { reason, message };
  }

  #sumUp(): void {
    const { ignored } = this.#parser;
    if (this.needsEveryPath) return;
    if (ignored.size > 0)
      this.result.warnings.push(`these fields of the log were not checked: ${[...ignored].join(', ')}`);
  }
}

/**
 * The verdict is `pass` if some path of the model explains the whole log, and `violation` if none does. It is
 * `incomplete` if a limit left that open. A malformed line or a broken model gives `error`, and does not throw.
 */
export async function validate<State, Parameters extends object>(
  model: Model<State, Parameters>,
  log: Log,
  options: ValidateOptions<NoInfer<Parameters>> = {},
): Promise<ValidateResult> {
  const started = performance.now();
  const result: ValidateResult = {
    verdict: 'pass',
    model: 'model',
    params: {},
    explained: 0,
    seconds: 0,
    warnings: [],
  };
  try {
    checkFields('the options', options, RULES);
    const budget = new Budget({ maxTime: options.maxTime, maxMemory: options.maxMemory, signal: options.signal });
    const program = compile(model, options.params);
    ({ model: result.model, params: result.params } = emptyResult('pass', program));
    // One path is enough for a pass, and the number of all paths may grow with each line.
    const first = new Validation(program, options, result, canBeReadAgain(log) ? (options.beam ?? BEAM) : Infinity);
    await first.run(log, budget);
    if (first.needsEveryPath && result.verdict === 'pass') {
      result.explained = 0;
      await new Validation(program, options, result, Infinity).run(log, budget);
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    Object.assign(result, { verdict: 'error', error: errorReport(error) });
  }
  if (result.verdict === 'pass' && result.explained === 0)
    result.warnings.push('the log is empty, so nothing was checked');
  return { ...result, seconds: (performance.now() - started) / 1000 };
}
