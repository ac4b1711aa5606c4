// Users' code runs in this process. Whatever it does, the process ends with one report and that report's exit code.

import { fstatSync, writeFileSync, writeSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { stopOnSigint } from '../execute/watchdog/stoppable.js';
import { printResult } from '../run/results/print-result.js';
import { emptyResult, errorResult } from '../run/results/results.js';
import type { CheckResult, Verdict } from '../search/result.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { Interrupted } from '../support/interruption.js';
import { COLOURED, PLAIN } from '../trace/text.js';
import type { Report } from './command.js';

export const EXIT_CODES: Record<Verdict, number> = { pass: 0, violation: 1, error: 2, incomplete: 3 };
/** npm passes on a Ctrl-C that the terminal has already delivered, and that is not a second one. */
const ECHO_MS = 100;

const reportOf = (result: CheckResult): Report => ({ result, print: (paint) => printResult(result, paint) });

function failure(error: unknown): Report {
  if (error instanceof Interrupted) {
    return reportOf({ ...emptyResult('incomplete'), incomplete: { reason: 'interrupted', message: 'interrupted' } });
  }
  if (error instanceof UserError) return reportOf(errorResult(error));
  return reportOf(errorResult(new Error(`everypath crashed: ${(error as Error)?.stack ?? messageOf(error)}`)));
}

function wantsColour({ isTTY }: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR ? !['0', 'false'].includes(FORCE_COLOR) : isTTY && TERM !== 'dumb';
}

/** Gives the error that lost some of the text, unless the reader has only gone away. */
async function printOut(text: string, write: typeof process.stdout.write): Promise<Error | undefined> {
  try {
    // Node's stream for a file takes a short write, as on a full disk, for a whole one.
    if (fstatSync(1).isFile()) writeFileSync(1, text);
    else await new Promise((drained, failed) => write(text, (error) => (error ? failed(error) : drained(undefined))));
    return undefined;
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    return ['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(code) ? undefined : (error as Error);
  }
}

/** Runs the command, prints its report and exits. */
export async function supervise(json: boolean, command: (signal: AbortSignal) => Promise<Report>): Promise<void> {
  const { stdout, stderr } = process;
  const exit = process.exit.bind(process);
  const writeOut = stdout.write.bind(stdout);
  const controller = new AbortController();
  let exitCode: number | undefined;
  let mishap: UserError | undefined;
  let interruptedAt: number | undefined;

  const toStdout = ({ result }: Report): boolean => json || result.verdict !== 'error';
  const textOf = (report: Report): string => {
    if (json) return `${JSON.stringify(report.result)}\n`;
    return `${report.print(wantsColour(toStdout(report) ? stdout : stderr) ? COLOURED : PLAIN)}\n`;
  };
  const reportAtOnce = (report: Report): void => {
    if (exitCode !== undefined) return;
    exitCode = EXIT_CODES[report.result.verdict];
    writeSync(toStdout(report) ? stdout.fd : stderr.fd, textOf(report));
  };
  const settle = (): void => {
    reportAtOnce(failure(mishap ?? new UserError('the process ended before the command did')));
    process.exitCode = exitCode;
  };
  // The command is stopped and not abandoned, so that an adapter is still torn down.
  const stop = (error: UserError): void => {
    mishap ??= error;
    controller.abort();
  };

  if (json) stdout.write = stderr.write.bind(stderr);
  // A reader that has gone away, such as `head`, does not change the verdict.
  for (const stream of [stdout, stderr]) stream.on('error', () => {});
  process.exit = (code) => {
    if (exitCode !== undefined) exit(exitCode);
    throw new Error(`process.exit(${code ?? ''}) was called, which only everypath may do`);
  };
  process.on('uncaughtException', (cause) => stop(new ModelError(`uncaught error: ${messageOf(cause)}`, { cause })));
  process.once('beforeExit', async () => {
    await setImmediate();
    stop(new UserError('the command was left waiting for a promise that nothing can settle'));
  });
  process.on('exit', settle);
  stopOnSigint();
  process.on('SIGINT', () => {
    interruptedAt ??= performance.now();
    controller.abort();
    if (performance.now() - interruptedAt < ECHO_MS) return;
    reportAtOnce(failure(new Interrupted()));
    exit(exitCode);
  });

  let report = await command(controller.signal).catch(failure);
  // A rejection that nobody handled is only raised on the next turn.
  await setImmediate();
  if (mishap && report.result.verdict !== 'error') report = failure(mishap);
  const text = textOf(report);
  exitCode = EXIT_CODES[report.result.verdict];
  // Exiting before a pipe has drained would cut the text off; not exiting would wait for users' timers.
  await new Promise((drained) => stderr.write(toStdout(report) ? '' : text, drained));
  const lost = toStdout(report) ? await printOut(text, writeOut) : undefined;
  if (lost) {
    exitCode = EXIT_CODES.error;
    await new Promise((drained) => stderr.write(`error: could not write standard output: ${lost.message}\n`, drained));
  }
  // Added last, so that it has the last word among the listeners.
  process.on('exit', settle);
  exit(exitCode);
}
