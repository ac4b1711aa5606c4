import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export interface Measurement {
  seconds: number;
  /** The peak resident set. */
  mebibytes: number;
  stdout: string;
}

export interface Search extends Measurement {
  states: number;
}

/** A path in the package. This file runs from dist/bench. */
export function inPackage(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

export async function inTemporaryFolder<Result>(body: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'everypath-bench-'));
  try {
    return await body(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs a program to its end, and throws unless it succeeds. */
export async function run(program: string, args: readonly string[], cwd: string): Promise<string> {
  const result = await execa(program, args, { cwd, reject: false });
  if (result.code === 'ENOENT') throw new Error(`${program} not found; run: sudo apt-get install -y ${program}`);
  if (result.failed) throw new Error(result.message);
  return result.stdout;
}

/** Times a whole process, start-up included. Only its parent can learn its peak memory, so GNU time is that parent. */
export function measure(program: string, args: readonly string[]): Promise<Measurement> {
  return inTemporaryFolder(async (folder) => {
    const report = join(folder, 'peak-kibibytes');
    const started = performance.now();
    const stdout = await run('time', ['--format=%M', `--output=${report}`, program, ...args], folder);
    const seconds = (performance.now() - started) / 1000;
    return { seconds, mebibytes: Number(await readFile(report, 'utf8')) / 1024, stdout };
  });
}

/** `everypath check` of a build, on its own copy of one of the package's models, from the TypeScript. It must pass. */
export async function measureCheck(
  model: string,
  flags: readonly string[] = [],
  build = inPackage(''),
): Promise<Search> {
  const command = [join(build, 'dist/src/cli/main.js'), 'check', join(build, model), '--json', ...flags];
  const measurement = await measure(process.execPath, command);
  return { ...measurement, states: JSON.parse(measurement.stdout).states };
}

/** The run with the median time. */
export function median<Run extends Measurement>(runs: readonly Run[]): Run {
  return runs.toSorted((left, right) => left.seconds - right.seconds)[runs.length >> 1];
}
