import { serveCluster } from '../../scale/cluster/worker/worker.js';
import { defaultThreads } from '../../search/plan.js';
import { UserError } from '../../support/errors.js';
import { counted } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { countFlag, MODEL_FLAGS, textFlag } from '../flags/flags.js';

export const flags = {
  cluster: textFlag(
    'cluster',
    'Take jobs from the Redis, or Redis Cluster, at this URL. They run code, so it must be one that you trust',
  ),
  workers: countFlag('workers', "How many jobs to run at once; by default the machine's cores", 1),
  json: MODEL_FLAGS.json,
} as const satisfies Flags;

export async function run({ cluster, workers }: Arguments<typeof flags>, signal: AbortSignal): Promise<Report> {
  if (cluster === undefined) throw new UserError('worker needs --cluster URL');
  const jobs = await serveCluster(cluster, {
    threads: workers ?? defaultThreads(),
    entry: new URL('../../scale/cluster/worker/thread.js', import.meta.url),
    signal,
    log: (line) => process.stderr.write(`${line}\n`),
  });
  const result = { verdict: 'pass', jobs } as const;
  return { result, print: () => `stopped after ${counted(jobs, 'job')}` };
}
