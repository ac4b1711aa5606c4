import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { type PortableError, revived } from '../../../search/portable-error.js';
import { UserError } from '../../../support/errors.js';

export type Answer = { value: unknown } | { error: PortableError };

const KEPT_OUTPUT = 1 << 16;
const MEANINGS: Record<string, string> = { SIGKILL: ', as when the machine runs out of memory' };

/** A `Channel` whose thread is in a process of its own, so that the worker outlives it. It takes one call at a time. */
export class ProcessChannel {
  readonly #child: ChildProcess;
  readonly #ended: Promise<never>;
  #output = '';

  constructor(entry: URL, workerData: string) {
    this.#child = fork(new URL('./relay.js', import.meta.url), [entry.href, workerData], {
      execArgv: [],
      serialization: 'advanced',
      stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
    });
    this.#child.stderr?.on('data', (chunk) => {
      process.stderr.write(chunk);
      this.#output = (this.#output + chunk).slice(-KEPT_OUTPUT);
    });
    this.#ended = once(this.#child, 'close').then(([code, signal]) => Promise.reject(this.#errorFor(code, signal)));
    this.#ended.catch(() => {});
  }

  async call<Value>(name: string, ...args: unknown[]): Promise<Value> {
    // It fails only if the process has ended, which says more.
    this.#child.send({ name, args }, () => {});
    const [answer] = (await Promise.race([once(this.#child, 'message'), this.#ended])) as [Answer];
    if ('error' in answer) throw revived(answer.error);
    return answer.value as Value;
  }

  async close(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#ended.catch(() => {});
  }

  #errorFor(code: number | null, signal: string | null): Error {
    // These are sent to a whole group of processes, to stop the worker.
    if (signal === 'SIGINT' || signal === 'SIGTERM') return new Error(`it was stopped by ${signal}`);
    const fatal = /^(?:FATAL ERROR|# Fatal).*/m.exec(this.#output)?.[0];
    const ending = signal ? `was killed by ${signal}${MEANINGS[signal] ?? ''}` : `exited with code ${code}`;
    return new UserError(`its process ${ending}${fatal ? ` (${fatal})` : ''}`);
  }
}
