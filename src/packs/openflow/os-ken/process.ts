// A step cannot wait for a promise, so Python is reached through named pipes, which can be read with a blocking call.
import { execFileSync, spawn } from 'node:child_process';
import { closeSync, existsSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { memoize, value } from 'everypath';

const RUNNER = fileURLToPath(new URL('../../../../../src/packs/openflow/os-ken/runner.py', import.meta.url));

/** A value. With the file's text in it, a checkpoint is refused once that has changed. */
export interface Program {
  python: string;
  file: string;
  text: string;
  ignoresThreads: boolean;
}

interface Python {
  /** Its first line of output. */
  greeting: string;
  input: number;
  output: number;
}

function readLine(descriptor: number): string {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== 10) {
    const chunk = Buffer.alloc(1 << 16);
    const length = readSync(descriptor, chunk);
    if (length === 0) throw new Error("the application's Python process has ended");
    chunks.push(chunk.subarray(0, length));
  }
  return Buffer.concat(chunks).toString();
}

/** Each end of a named pipe blocks until the other is open, unless something holds both. */
function openPipe(path: string): [read: number, write: number] {
  const both = openSync(path, 'r+');
  const ends: [number, number] = [openSync(path, 'r'), openSync(path, 'w')];
  closeSync(both);
  return ends;
}

/** One process for each program. It ends with its input, which this process holds. */
export const startPython = memoize(({ python, file, ignoresThreads }: Program): Python => {
  if (python.includes('/') && !existsSync(python))
    throw new Error(`${python} does not exist; name another with "python"`);
  const folder = mkdtempSync(join(tmpdir(), 'everypath-python-'));
  const paths = ['questions', 'answers'].map((name) => join(folder, name));
  execFileSync('mkfifo', paths);
  const [[theirInput, input], [output, theirOutput]] = paths.map(openPipe);
  rmSync(folder, { recursive: true });
  const child = spawn(python, [RUNNER, file, String(ignoresThreads)], {
    stdio: [theirInput, theirOutput, 'ignore'],
    // The order of a set must be the same in every process.
    env: { ...process.env, PYTHONHASHSEED: '0' },
    detached: true,
  });
  child.on('error', () => {}).unref();
  for (const descriptor of [theirInput, theirOutput]) closeSync(descriptor);
  if (child.pid === undefined) throw new Error(`${python} cannot be run; name another with "python"`);
  return value({ greeting: readLine(output), input, output });
});

/** Python remembers nothing, so each question is asked once. */
export const ask = memoize((program: Program, question: string): string => {
  const { input, output } = startPython(program);
  writeFileSync(input, `${question}\n`);
  return readLine(output);
});
