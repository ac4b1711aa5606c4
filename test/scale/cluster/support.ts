import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { startRedis } from '../../../bench/redis.js';
import { CLI, untilPrinted } from '../../cli/support.js';
import { requires } from '../../support/requires.js';

export const PATIENCE = { timeout: 300_000 };

/** A Redis of the test's own, and a way to start workers on it. All of them end with the test. */
export async function cluster(context, ...redisFlags: string[]) {
  requires(context, { 'redis-server': 'redis-server' });
  const server = await startRedis(...redisFlags);
  onTestFinished(server.stop);
  const startWorker = async (url = server.url, options = {}) => {
    const worker = execa(process.execPath, [CLI, 'worker', '--cluster', url, '--workers', '1'], {
      reject: false,
      ...options,
    });
    onTestFinished(async () => {
      worker.kill('SIGINT');
      await worker;
    });
    const failed = worker.then(({ stderr }) => Promise.reject(new Error(stderr)));
    await Promise.race([untilPrinted(worker.stderr, 'waiting for jobs'), failed]);
    return { process: worker };
  };
  /** The keys of runs, without BullMQ's own. */
  const runKeys = async () => (await server.redis.keys('*')).filter((key) => !/^everypath:(jobs:|heartbeat)/.test(key));
  /** The deepest level that any job has committed, or -1. */
  const level = async () => {
    const run = (await runKeys()).find((key) => key.endsWith(':run'));
    const ids = run ? await server.redis.hkeys(run) : [];
    return Math.max(-1, ...ids.filter((id) => /^\d/.test(id)).map((id) => Number.parseInt(id, 10)));
  };
  return { ...server, startWorker, runKeys, level };
}

export async function until(condition: () => unknown): Promise<void> {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 5));
}
