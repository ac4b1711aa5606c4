import type { Variables } from '../lab/target/env.js';
import type { Target, TargetOptions } from '../lab/target/target.js';
import { messageOf, UserError } from '../support/errors.js';
import type { Execution, RunMode } from './files/config.js';
import { Mistakes } from './files/document.js';
import { loadEnv, loadProject, type Sources } from './files/project.js';
import { select } from './plan/selection.js';
import { variablesOf } from './plan/variables.js';
import { describeChoice, describeEnvironment, hashOfVariables } from './reports/descriptions.js';
import { RunFolder } from './reports/folder.js';
import { tallyOf } from './reports/print.js';
import { Redactor } from './reports/redact.js';
import type { ScenarioResult, SuiteResult } from './result.js';
import { type OnProgress, Session } from './run/session.js';
import { kindOf } from './statuses.js';

export interface SuiteOptions extends Sources {
  out: string;
  createTarget(options: TargetOptions): Target | Promise<Target>;
  mode?: RunMode;
  allowReal?: boolean;
  resume?: boolean;
  faults?: string[];
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

function modeOf({ mode, allowReal }: SuiteOptions, { runtime_mode, dry_run, mock_runtime }: Execution): RunMode {
  const chosen = mode ?? (dry_run ? 'dry-run' : mock_runtime ? 'mock' : runtime_mode);
  if (!chosen) throw new UserError('give --mode dry-run, mock or real');
  if (chosen === 'real' && !allowReal)
    throw new UserError('real mode starts the target and sends traffic: add --allow-real');
  return chosen;
}

function verdictOf(results: readonly ScenarioResult[], stopped: string | undefined): SuiteResult['verdict'] {
  const kinds = new Set(results.map(({ status }) => kindOf(status)));
  if (stopped) return 'incomplete';
  if (kinds.has('failure')) return 'violation';
  return kinds.has('error') ? 'incomplete' : 'pass';
}

async function run(options: SuiteOptions, env: Variables, redactor: Redactor): Promise<SuiteResult> {
  const started = performance.now();
  const { out, faults, resume = false } = options;
  const mistakes = new Mistakes();
  const project = loadProject(options, mistakes);
  const { suite } = project;
  const target = await options.createTarget({ env, faults });
  const variables = variablesOf(target, env);
  const choices = select(project, target, variables, mistakes);
  mistakes.throwIfAny();
  const mode = modeOf(options, suite.execution);
  const identity = {
    run_mode: mode,
    target: target.name,
    faults: (faults ?? process.env.EVERYPATH_LAB_FAULTS?.match(/\w+/g) ?? []).toSorted(),
    files_sha256: project.sha256,
    variables_sha256: hashOfVariables(env),
  };
  const suite_id = redactor.text(suite.suite_id);

  const folder = new RunFolder(out);
  try {
    const session = new Session({ mode, suite, target, choices, folder, redactor });
    const earlier = folder.earlierResults(identity, resume);
    const scenarios = choices.map((choice) => describeChoice(choice, redactor));
    const manifest = {
      suite_id,
      ...identity,
      selection: redactor.data(suite.selection),
      execution: suite.execution,
      scenarios,
    };
    folder.begin(manifest, session.opening(earlier));
    folder.writeJson('environment-snapshot.json', redactor.data(describeEnvironment(target, project, env, variables)));
    folder.narrate(
      `${earlier.length > 0 ? 'resumed' : 'started'} ${suite_id}, ${mode} on ${target.name}: ${tallyOf(folder.results)}`,
    );
    session.sumUp();

    const stopped = await session.run(options.signal, options.onProgress);
    const { results } = folder;
    folder.narrate(`${stopped ? `stopped, because ${stopped}` : 'finished'}: ${tallyOf(results)}`);
    const seconds = Math.round(performance.now() - started) / 1000;
    const verdict = verdictOf(results, stopped);
    return {
      verdict,
      suite_id,
      run_mode: mode,
      target: target.name,
      out,
      seconds,
      stopped,
      results,
      ...session.sumUp(),
    };
  } finally {
    folder.release();
    if (mode === 'real') await target.close();
  }
}

export async function runSuite(options: SuiteOptions): Promise<SuiteResult> {
  const env = loadEnv(options);
  const redactor = new Redactor(env);
  try {
    return await run(options, env, redactor);
  } catch (error) {
    const isMendable = error instanceof UserError || (error as Error)?.name === 'TargetError';
    if (isMendable) throw new UserError(redactor.text(messageOf(error)));
    throw Object.assign(new Error(), { stack: redactor.text((error as Error)?.stack ?? messageOf(error)) });
  }
}
