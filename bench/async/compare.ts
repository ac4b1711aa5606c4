import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { type AsyncOptions, checkAsync } from 'everypath/async';
import fc from 'fast-check';
import type { Findings } from '../suite.js';
import { showCount, showTarget } from '../table.js';
import { CORRECT, FAULTY, type Program } from './programs.js';

const TARGET_RATE = 20_000;
const SEEDS = 21;
const MOST_RUNS = 2000;

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));
const ours = (program: Program, options: AsyncOptions) => checkAsync(({ io }) => program({ io, sleep }), options);

/** The effect and the arrival are scheduled apart, as `t.io` has them. */
function theirs(program: Program, numRuns: number, seed: number) {
  const property = fc.asyncProperty(fc.scheduler(), async (scheduler) => {
    const pause = () => scheduler.schedule(Promise.resolve());
    async function io<Result>(_: string, effect?: () => Result): Promise<Awaited<Result>> {
      const result = effect && (await pause().then(effect));
      await pause();
      return result as Awaited<Result>;
    }
    await scheduler.waitFor(program({ io, sleep: pause }));
  });
  return fc.check(property, { numRuns, seed, endOnFailure: true });
}

async function rateOf(run: () => Promise<number>): Promise<number> {
  const started = performance.now();
  return Math.round(((await run()) * 1000) / (performance.now() - started));
}

async function speed(executions: number, { rows, errors }: Findings): Promise<void> {
  for (const [name, program] of Object.entries(CORRECT)) {
    const rate = await rateOf(async () => {
      const result = await ours(program, { maxExecutions: executions });
      if (result.verdict !== 'incomplete') errors.push(`${name}: ${result.verdict}`);
      return result.executions;
    });
    const peer = await rateOf(async () => (await theirs(program, executions / 5, 1)).numRuns);
    rows.push({
      program: name,
      measure: 'executions a second',
      everypath: showCount(rate),
      'fast-check': showCount(peer),
      ratio: `${(rate / peer).toFixed(1)}x`,
      target: showTarget(showCount(TARGET_RATE), rate >= TARGET_RATE),
    });
  }
}

async function bugs(mostRuns: number, { rows, errors }: Findings): Promise<void> {
  for (const [name, program] of Object.entries(FAULTY)) {
    const { verdict, executions } = await ours(program, {});
    if (verdict !== 'violation') errors.push(`${name}: ${verdict}`);
    const runs: number[] = [];
    for (let seed = 0; seed < SEEDS; seed++) {
      const { failed, numRuns } = await theirs(program, mostRuns, seed);
      runs.push(failed ? numRuns : Infinity);
      if (runs.filter((count) => count === Infinity).length > SEEDS / 2) break;
    }
    const median = runs.sort((left, right) => left - right)[runs.length >> 1];
    const peer = median === Infinity ? `over ${showCount(mostRuns)}` : showCount(median);
    rows.push({
      program: name,
      measure: 'runs to the bug',
      everypath: showCount(executions),
      'fast-check': peer,
      ratio: '',
      target: '',
    });
  }
}

async function memory(executions: number, { rows }: Findings): Promise<void> {
  setFlagsFromString('--expose-gc');
  const collect: () => void = runInNewContext('gc');
  const heaps: number[] = [];
  const onProgress = (progress: { executions: number }): void => {
    if (progress.executions < (executions / 10) * (heaps.length + 1)) return;
    collect();
    heaps.push(process.memoryUsage().heapUsed / 2 ** 20);
  };
  const [[name, program]] = Object.entries(CORRECT);
  await ours(program, { maxExecutions: executions, onProgress });
  rows.push({
    program: name,
    measure: `heap at each tenth of ${showCount(executions)} executions`,
    everypath: `${Math.min(...heaps).toFixed(0)} to ${Math.max(...heaps).toFixed(0)} MiB`,
    'fast-check': '',
    ratio: '',
    target: showTarget('flat', Math.max(...heaps) < heaps[0] * 1.1),
  });
}

export async function compare(quick: boolean): Promise<Findings> {
  const findings: Findings = { rows: [], errors: [] };
  await speed(quick ? 500 : 100_000, findings);
  await bugs(quick ? 10 : MOST_RUNS, findings);
  await memory(quick ? 10_000 : 1_000_000, findings);
  return findings;
}
