import { setTimeout } from 'node:timers';
import { warnOf } from '../run/assert.js';
import { errorReport } from '../run/results/error-report.js';
import { Driver, type Pausing, SLICE_MS } from '../search/driver.js';
import { Budget } from '../search/limits.js';
import type { StopReason } from '../search/result.js';
import { ModelError, UserError } from '../support/errors.js';
import type { KnownSource } from '../trace/file.js';
import { PLAIN } from '../trace/text.js';
import { type Json, valueToJson } from '../values/json.js';
import { Judges } from './execution/judges.js';
import { realProcess } from './host/shims.js';
import { HOW_TO_WRAP } from './host/uncontrolled.js';
import { boundsOf, checkOptions, type Settings, settingsOf } from './options.js';
import { printAsyncResult } from './print.js';
import { resultOf } from './result.js';
import { readReplay } from './schedules/replay.js';
import { Search } from './search.js';
import type { AsyncBody, AsyncOptions, AsyncResult } from './types.js';

const DEFAULT_STEP_SECONDS = 3;
/** How long a body that seems to hang is given to show that it waits for something real. */
const WAKE_MS = 40;
const NO_COUNTS = { states: 0, transitions: 0, depth: 0, terminalStates: 0 };

/** No test runner's fake timers stop this clock. */
const realSeconds = (): number => realProcess.uptime();

class RealBudget extends Budget {
  readonly #started = realSeconds();

  override get seconds(): number {
    return realSeconds() - this.#started;
  }
}

function budgetOf(settings: Settings, search: Search): Budget {
  const { maxTime, maxMemory, signal, replay, onProgress } = settings;
  // A replay may be stopped at a breakpoint.
  const maxRunTime = settings.maxStepTime ?? (replay === undefined ? DEFAULT_STEP_SECONDS : undefined);
  const report =
    onProgress && (({ seconds }: { seconds: number }) => onProgress({ executions: search.executions, seconds }));
  return new RealBudget({ maxTime, maxMemory, maxRunTime, signal, onProgress: report });
}

function drive(search: Search, work: Pausing<void>, budget: Budget): Promise<StopReason | undefined> {
  let isOver = false;
  const slice = (): void => {
    const end = realSeconds() + SLICE_MS / 1000;
    search.host.open();
    do isOver = work.next().done === true;
    while (!isOver && realSeconds() < end);
    search.host.close();
  };
  const advance = (): Promise<unknown> =>
    budget.runSlice(slice).finally(() => {
      search.host.close();
      search.stopRecording();
    });
  return new Driver(budget).run({ isOver: () => isOver, advance, standing: () => ({ counts: NO_COUNTS }) });
}

/** What makes no async resource and no call that has a shim, such as `import()`, shows only by waking the body. */
async function refuseIfWoken(search: Search): Promise<void> {
  const { found } = search;
  if (search.error || found?.execution.failure?.kind !== 'hang') return;
  await new Promise((resolve) => setTimeout(resolve, WAKE_MS));
  if (!found.execution.wasWoken) return;
  const lines = found.timeline.awaits.lines();
  const where = lines.length > 0 ? ` at ${lines.join(', ')}` : '';
  const what = 'waits for real work that the checker does not control, such as import() or a socket opened earlier';
  search.error = new ModelError(`the code${where} ${what}. Load modules before the check. ${HOW_TO_WRAP}`);
}

/** Saves the trace of a violation, with the bounds as its parameters. */
export async function saveTrace(
  result: AsyncResult,
  files: Omit<KnownSource, 'params'>,
  given: string | undefined,
): Promise<void> {
  const { saveTraces } = await import('../run/results/save.js');
  const { name, violations, warnings, bounds } = result;
  const saved = Object.entries({ ...bounds, now: violations[0]?.now });
  const params: Record<string, Json> = Object.fromEntries(saved.map(([key, value]) => [key, valueToJson(value)]));
  saveTraces({ model: name, params, violations, warnings }, files, { given });
}

async function search(body: AsyncBody, given: AsyncOptions): Promise<AsyncResult> {
  if (typeof body !== 'function') throw new UserError('the body must be a function, such as async (t) => { … }');
  checkOptions(given);
  const { traceOut } = given;
  if (traceOut !== undefined) (await import('../run/results/save.js')).refuseSourceFiles({ 'trace-out': traceOut });
  const replay = given.replay === undefined ? undefined : await readReplay(given.replay);
  const options = { ...given, ...replay?.saved };
  checkOptions(options);
  const settings = settingsOf(options);
  const search = new Search({ body, settings, judges: new Judges(settings.invariants), seen: {} });
  const budget = budgetOf(settings, search);
  const stop = await drive(search, replay ? search.replay(replay.scheduler) : search.explore(), budget);
  await refuseIfWoken(search);
  const result = resultOf(search, budget, stop);
  if (traceOut !== undefined) await saveTrace(result, { plugins: [] }, traceOut);
  return result;
}

/**
 * Runs `body` under every schedule of its operations, timers and failures, within the bounds.
 * Work that the checker does not control, or a bad option, gives the verdict `error`, and does not throw.
 */
export async function checkAsync(body: AsyncBody, options: AsyncOptions = {}): Promise<AsyncResult> {
  try {
    return await search(body, options);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const coverage = { actions: {}, testPoints: {}, labels: {} };
    const nothing = { executions: 0, bounds: boundsOf(settingsOf({}), false), violations: [], coverage, warnings: [] };
    return { verdict: 'error', name: 'async', ...nothing, seconds: 0, error: errorReport(error) };
  }
}

/**
 * Returns the result of a pass, and prints its warnings.
 * Anything else, `incomplete` too, throws an error that carries it as `result`.
 */
export async function assertAsync(body: AsyncBody, options: AsyncOptions = {}): Promise<AsyncResult> {
  const result = await checkAsync(body, options);
  // Not enumerable, or test runners would print the trace a second time, as an object.
  if (result.verdict !== 'pass')
    throw Object.defineProperty(new Error(printAsyncResult(result, PLAIN)), 'result', { value: result });
  warnOf({ model: result.name, warnings: result.warnings });
  return result;
}
