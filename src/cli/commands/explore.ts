import { serve } from '../../explorer/server.js';
import { Session } from '../../explorer/session.js';
import { printError, printResult } from '../../run/results/print-result.js';
import { UserError } from '../../support/errors.js';
import { unlessAborted } from '../../support/interruption.js';
import { PLAIN, printable } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { fileFlag, MODEL_FLAGS, numberFlag, SEARCH_FLAGS, searchOptions } from '../flags/flags.js';

/** The search runs unasked and the model may be infinite, so it does not get the whole machine. */
const DEFAULT_MAX_MIB = 2048;

const isPort = (value: number): boolean => Number.isInteger(value) && value >= 0 && value <= 65_535;

export const flags = {
  ...MODEL_FLAGS,
  port: numberFlag('port', 'Listen on this port of 127.0.0.1; 0 takes any', 'a number from 0 to 65535', isPort),
  trace: fileFlag('trace', 'Open this trace file, with its parameters and plugins'),
  ...SEARCH_FLAGS,
  workers: { ...SEARCH_FLAGS.workers, describe: 'The number of threads; by default one' },
} as const satisfies Flags;

export async function run(args: Arguments<typeof flags, { model: string }>, signal: AbortSignal): Promise<Report> {
  const { model, invariant: plugins = [], param: params, trace } = args;
  // One thread leaves a core for the steps.
  const search = { ...searchOptions(args), maxMemory: args.maxMemory ?? DEFAULT_MAX_MIB, workers: args.workers ?? 1 };
  // Left to their default, these would leave a busy child process behind.
  for (const name of ['SIGTERM', 'SIGHUP']) process.on(name, () => process.emit('SIGINT', 'SIGINT'));
  const session = new Session({ model, plugins, params, search, trace });
  try {
    const loaded = await unlessAborted(signal, () => session.load());
    if ('failed' in loaded) {
      // A broken model is shown in the page, to be mended. No edit mends a wrong command line.
      if (loaded.isUsage) throw new UserError(loaded.failed.message);
      console.error(printError(loaded.failed, PLAIN).join('\n'));
    }
    const server = await serve(session, args.port);
    const place = session.outline?.opened?.place;
    const url = place ? `${server.url}#${place}` : server.url;
    console.log(`Exploring ${printable(session.outline?.name ?? model)} at ${url}\nPress Ctrl-C to stop.`);
    if (!signal.aborted) await new Promise((stop) => signal.addEventListener('abort', stop));
    server.close();
    const result = { ...session.resultSoFar(), url };
    return { result, print: (paint) => printResult(result, paint) };
  } finally {
    session.close();
  }
}
