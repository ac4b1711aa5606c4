import { once } from 'node:events';
import { deployEndpoint } from '../../lab/endpoint/deploy.js';
import { readEnvFile } from '../../lab/target/env.js';
import { TargetError } from '../../lab/target/errors.js';
import { UserError } from '../../support/errors.js';
import type { Arguments, Flags, Report } from '../command.js';
import { fileFlag, MODEL_FLAGS } from '../flags/flags.js';

export const flags = {
  env: fileFlag('env', 'Read this file in place of ./.env'),
  hold: { type: 'boolean', describe: 'Keep the endpoint running until Ctrl-C' },
  json: MODEL_FLAGS.json,
} as const satisfies Flags;

export async function run({ env = '.env', hold }: Arguments<typeof flags>, signal: AbortSignal): Promise<Report> {
  try {
    const endpoint = await deployEndpoint(readEnvFile(env));
    const { addresses, ports } = endpoint;
    const where = `${addresses.join(' and ')}, ports ${ports.join(', ')}`;
    try {
      await endpoint.query([]);
      if (hold) console.error(`the endpoint listens on ${where}; Ctrl-C removes it`);
      if (hold && !signal.aborted) await once(signal, 'abort');
    } finally {
      await endpoint.close();
    }
    const result = { verdict: 'pass', addresses, ports } as const;
    return {
      result,
      print: (paint) => `${paint('green', '✓')} the endpoint ran on ${where}, answered over SSH, and was removed`,
    };
  } catch (error) {
    throw error instanceof TargetError ? new UserError(error.message) : error;
  }
}
