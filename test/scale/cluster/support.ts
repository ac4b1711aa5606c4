import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { type RedisServer, startRedis } from '../../../bench/redis.js';
import { CLI, untilPrinted } from '../../cli/support.js';
import { requires } from '../../support/requires.js';

export const PATIENCE = { timeout: 300_000 };
export const ACTIVE_JOBS = 'everypath:2:{queue}:jobs:active';

/** A way to start workers that end with the test, and to look at the keys of these nodes. */
export function toolsFor(nodes: RedisServer[]) {
  const startWorker = async (url = nodes.at(-1).url, options = {}) => {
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
  /** The keys of runs, without the queue's. */
  const runKeys = async (some = nodes) =>
    (await Promise.all(some.map(({ redis }) => redis.keys('*')))).flat().filter((key) => !key.includes('{queue}'));
  /** The deepest level that any job has committed, or -1. */
  const level = async () => {
    const levels = nodes.map(async ({ redis }) =>
      Promise.all((await redis.keys('*:head')).map((key) => redis.hget(key, 'level'))),
    );
    return Math.max(-1, ...(await Promise.all(levels)).flat().map(Number));
  };
  return { startWorker, runKeys, level };
}

/** A single Redis of the test's own. */
export async function cluster(context, ...redisFlags: string[]) {
  requires(context, { 'redis-server': 'redis-server' });
  const server = await startRedis(...redisFlags);
  onTestFinished(server.stop);
  return { ...server, ...toolsFor([server]) };
}

export async function until(condition: () => unknown): Promise<void> {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 10));
}
