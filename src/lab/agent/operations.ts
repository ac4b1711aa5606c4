import { createInterface } from 'node:readline';
import type { Channel } from './channel.js';

type Operations = Record<string, (...args: never[]) => Promise<unknown>>;

/** The side of a long-lived process: it answers each line of its input, as a `Channel` expects. */
export function serveOperations(operations: Operations): void {
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const [tag, operation, ...args] = JSON.parse(line) as [string, string, ...never[]];
    const answer = await (async () => operations[operation](...args))().then(
      (value) => ({ value }),
      (error: Error) => ({ error: error.message }),
    );
    process.stdout.write(`${JSON.stringify(answer)}\n${tag}\n`);
  });
}

/** The owner's side. */
export async function askOperation<Value>(
  channel: Channel,
  operation: string,
  args: readonly unknown[],
): Promise<{ value: Value; error?: string }> {
  return JSON.parse(await channel.ask((tag) => JSON.stringify([tag, operation, ...args])));
}
