import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { folder, ROOT } from '../../cli/support.js';
import { cluster, PATIENCE, until } from './support.js';

const MODEL = [join(ROOT, 'models/classic/two-phase.ts'), '--param', 'managers=6'];
const between = (least, most) => least + Math.floor(Math.random() * (most - least + 1));
const resultOf = async (checker) => JSON.parse((await checker).stdout);

async function setUp(context, workerCount) {
  const own = await cluster(context);
  const project = folder();
  const workers = await Promise.all(Array.from({ length: workerCount }, () => own.startWorker()));
  const start = () => project.start(['check', ...MODEL, '--cluster', own.url, '--json']);
  /** Waits for that level and a little more, or for the end of the checker. */
  const reach = async (level, checker) => {
    await until(async () => checker.exitCode !== null || (await own.level()) >= level);
    await setTimeout(between(0, 20));
  };
  const exact = async () => {
    const { verdict, states, transitions, depth, terminalStates, coverage } = await project.json('check', ...MODEL);
    expect({ verdict, states }).toEqual({ verdict: 'pass', states: 50_816 });
    return { verdict, states, transitions, depth, terminalStates, coverage };
  };
  return { ...own, workers, start, reach, exact };
}

it('counts exactly when one of three workers is killed, again and again', PATIENCE, async (context) => {
  const { workers, startWorker, start, reach, exact, runKeys } = await setUp(context, 3);
  const checker = start();
  for (const level of [between(2, 3), between(4, 6), between(7, 9)]) {
    await reach(level, checker);
    expect(checker.exitCode).toBeNull();
    const victim = between(0, 2);
    workers[victim].process.kill('SIGKILL');
    if (level < 7) workers[victim] = await startWorker();
  }
  expect(await resultOf(checker)).toMatchObject(await exact());
  expect(await runKeys()).toEqual([]);
});

it('goes on from where a killed checker stopped', PATIENCE, async (context) => {
  const { start, reach, exact, runKeys } = await setUp(context, 3);
  const names = new Set();
  for (const level of [between(0, 3), between(4, 6), between(7, 9)]) {
    const checker = start();
    await reach(level, checker);
    checker.kill('SIGKILL');
    expect((await checker).signal).toBe('SIGKILL');
    for (const key of await runKeys()) if (key.endsWith(':run')) names.add(key);
  }
  expect(names.size).toBe(1);
  const expected = await exact();
  // Two at once share the run, and the first to end must not delete it under the other.
  for (const result of await Promise.all([start(), start()].map(resultOf))) expect(result).toMatchObject(expected);
  expect(await runKeys()).toEqual([]);
});

it('ignores a worker that wakes up after its job was done by another', PATIENCE, async (context) => {
  const { workers, startWorker, redis, start, reach, exact, level } = await setUp(context, 1);
  const checker = start();
  const [{ process: sleeper }] = workers;
  await reach(6, checker);
  await until(async () => {
    sleeper.kill('SIGSTOP');
    await setTimeout(20);
    if ((await redis.llen('everypath:jobs:active')) > 0) return true;
    sleeper.kill('SIGCONT');
  });
  try {
    const stoppedAt = await level();
    await startWorker();
    await reach(stoppedAt + 2, checker);
  } finally {
    sleeper.kill('SIGCONT');
  }
  expect(await resultOf(checker)).toMatchObject(await exact());
});

it.for([':seen:', ':inbox:', ':run'])('gives an error when Redis loses %s keys', PATIENCE, async (part, context) => {
  const { redis, start, reach, runKeys } = await setUp(context, 1);
  const checker = start();
  await reach(4, checker);
  await redis.eval("for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end", 0, `*${part}*`);
  const { verdict, error } = await resultOf(checker);
  expect(verdict).toBe('error');
  expect(error.message).toContain('Redis lost part of the search');
  expect(await runKeys()).toEqual([]);
});
