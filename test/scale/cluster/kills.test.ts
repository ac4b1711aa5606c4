// All on one Redis Cluster of three nodes. The checker knows the first, and the workers the last.

import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { check } from 'everypath';
import { afterAll, expect, it } from 'vitest';
import { startRedisCluster, untilFormed } from '../../../bench/redis.js';
import twoPhase from '../../../dist/models/classic/two-phase.js';
import { folder, modelThat, ROOT } from '../../cli/support.js';
import { requires } from '../../support/requires.js';
import { ACTIVE_JOBS, PATIENCE, toolsFor, until } from './support.js';

const MODEL = [join(ROOT, 'models/classic/two-phase.ts'), '--param', 'managers=6'];
const LOST = 'Redis lost part of the search';
const between = (least, most) => least + Math.floor(Math.random() * (most - least + 1));
const resultOf = async (checker) => JSON.parse((await checker).stdout);

let shared: ReturnType<typeof startRedisCluster> | undefined;
afterAll(async () => (await shared)?.stop());

async function exact() {
  const { verdict, states, transitions, depth, terminalStates, coverage } = await check(twoPhase, {
    params: { managers: 6 },
  });
  expect({ verdict, states }).toEqual({ verdict: 'pass', states: 50_816 });
  return { verdict, states, transitions, depth, terminalStates, coverage };
}

async function setUp(context, workerCount, files = {}) {
  requires(context, { 'redis-server': 'redis-server' });
  shared ??= startRedisCluster(3, () => ['--cluster-node-timeout', '2000']);
  const { url, nodes } = await shared;
  await untilFormed(nodes);
  for (const { redis } of nodes) await redis.flushall();
  const tools = toolsFor(nodes);
  const project = folder(files);
  const workers = await Promise.all(Array.from({ length: workerCount }, () => tools.startWorker()));
  const start = (args = MODEL) => project.start(['check', ...args, '--cluster', url, '--json']);
  /** Waits for that level and a little more, or for the end of the checker. */
  const reach = async (level, checker) => {
    await until(async () => checker.exitCode !== null || (await tools.level()) >= level);
    await setTimeout(between(0, 20));
  };
  /** Stops a worker in the middle of a job. It must be the only one. */
  const suspend = (worker) =>
    until(async () => {
      worker.process.kill('SIGSTOP');
      await setTimeout(20);
      const lengths = await Promise.all(nodes.map(({ redis }) => redis.llen(ACTIVE_JOBS).catch(() => 0)));
      if (lengths.some(Boolean)) return true;
      worker.process.kill('SIGCONT');
    });
  return { ...tools, nodes, workers, start, reach, suspend };
}

it('spreads a search over the nodes, and counts exactly when a worker is killed', PATIENCE, async (context) => {
  const { nodes, workers, startWorker, start, reach, suspend, runKeys } = await setUp(context, 1);
  const checker = start([...MODEL, '--partitions', '6']);
  await reach(between(4, 6), checker);
  for (const node of nodes) expect((await runKeys([node])).filter((key) => key.endsWith(':seen'))).toHaveLength(2);
  await suspend(workers[0]);
  workers[0].process.kill('SIGKILL');
  await startWorker();
  expect(await resultOf(checker)).toMatchObject(await exact());
  expect(await runKeys()).toEqual([]);
});

it('goes on from where a killed checker stopped', PATIENCE, async (context) => {
  const { nodes, start, reach, runKeys } = await setUp(context, 2);
  const tokens = new Set();
  for (const level of [between(0, 4), between(6, 9)]) {
    const checker = start();
    await reach(level, checker);
    checker.kill('SIGKILL');
    expect((await checker).signal).toBe('SIGKILL');
    for (const { redis } of nodes)
      for (const key of await redis.keys('*:run')) tokens.add(await redis.hget(key, 'token'));
  }
  expect(tokens.size).toBe(1);
  const expected = await exact();
  // Two at once share the run, and the first to end must not delete it under the other.
  for (const result of await Promise.all([start(), start()].map(resultOf))) expect(result).toMatchObject(expected);
  expect(await runKeys()).toEqual([]);
});

it('ignores a worker that wakes up after its job was done by another', PATIENCE, async (context) => {
  const { workers, startWorker, start, reach, suspend, level } = await setUp(context, 1);
  const checker = start();
  await reach(6, checker);
  await suspend(workers[0]);
  try {
    const stoppedAt = await level();
    await startWorker();
    await reach(stoppedAt + 2, checker);
  } finally {
    workers[0].process.kill('SIGCONT');
  }
  expect(await resultOf(checker)).toMatchObject(await exact());
});

it('finds a trace as short as one machine does, and keeps to the limits', PATIENCE, async (context) => {
  const { start, runKeys } = await setUp(context, 1, {
    'hoard.ts': modelThat('for (const all = []; s.n === 1; ) all.push(Array(1e5).fill(0)); s.n++;'),
  });
  const params = { managers: 6, waitForAll: false };
  const [{ trace }] = (await check(twoPhase, { params })).violations;
  const { violations } = await resultOf(
    start([...MODEL, '--param', 'waitForAll=false', '--max-depth', `${trace.length}`]),
  );
  expect(violations[0].trace).toHaveLength(trace.length);
  expect(await resultOf(start([...MODEL, '--max-states', '1000']))).toMatchObject({
    verdict: 'incomplete',
    states: 1000,
    incomplete: { reason: 'max-states' },
  });
  expect((await resultOf(start(['hoard.ts', '--max-memory', '400']))).incomplete).toMatchObject({
    reason: 'max-memory',
    running: { action: 'go', location: expect.stringMatching(/^(?!.*everypath-model).*hoard\.ts:4/) },
  });
  expect(await runKeys()).toEqual([]);
});

it('lets a job kill only one worker, and names its action', PATIENCE, async (context) => {
  const { workers, start } = await setUp(context, 2, {
    'killer.ts': modelThat(
      `if (s.n++ === 1) execSync('kill -KILL $PPID');`,
      `import { execSync } from 'node:child_process';`,
    ),
  });
  const { verdict, error } = await resultOf(start(['killer.ts']));
  expect(verdict).toBe('error');
  expect(error.message).toMatch(/at depth 1 crashed while action "go" was running: its process was killed by SIGKILL/);
  expect(workers.map(({ process }) => process.signalCode).sort()).toEqual(['SIGKILL', null]);
});

it('gives an error when Redis loses keys or is full', PATIENCE, async (context) => {
  const { nodes, start, reach, runKeys } = await setUp(context, 1);
  for (const pattern of ['*:seen', '*:inbox:*', '*:run']) {
    const checker = start();
    await reach(4, checker);
    await until(async () => {
      for (const { redis } of nodes) for (const key of await redis.keys(pattern)) await redis.del(key);
      return checker.exitCode !== null;
    });
    expect(await resultOf(checker)).toMatchObject({
      verdict: 'error',
      error: { message: expect.stringContaining(LOST) },
    });
    expect(await runKeys()).toEqual([]);
  }
  const limit = (bytes) => Promise.all(nodes.map(({ redis }) => redis.config('SET', 'maxmemory', bytes)));
  const checker = start();
  await reach(4, checker);
  await limit(1);
  const { error } = await resultOf(checker).finally(() => limit(0));
  expect(error.message).toMatch(/a node is full.*the same command goes on/);
  expect(await resultOf(start())).toMatchObject(await exact());
});

it('gives an error when a node restarts empty or is lost, and then searches again', PATIENCE, async (context) => {
  const { nodes, start, reach, runKeys } = await setUp(context, 1);
  let checker = start();
  await reach(4, checker);
  await nodes[between(0, 2)].restart();
  expect(await resultOf(checker)).toMatchObject({
    verdict: 'error',
    error: { message: expect.stringContaining(LOST) },
  });
  expect(await runKeys()).toEqual([]);

  checker = start();
  await reach(4, checker);
  await nodes[1].kill();
  const { verdict, error } = await resultOf(checker);
  expect([verdict, error.message]).toEqual([
    'error',
    expect.stringContaining(`its node 127.0.0.1:${nodes[1].port} is down`),
  ]);
});
