import { expect, it } from 'vitest';
import { Store } from '../../../src/scale/cluster/redis/store.js';
import { cluster, PATIENCE } from './support.js';

const TASK = { kind: 'level', level: 0, partition: 0 };
const commitOf = (byte) => ({
  report: { byte },
  accepted: { fingerprints: [Uint8Array.of(byte)], links: [Uint8Array.of(byte)] },
  messages: [[], [Uint8Array.of(byte)]],
});

it('keeps only the first commit of a job, and none outside a run', PATIENCE, async (context) => {
  const { redis, runKeys } = await cluster(context);
  const store = await Store.claim(redis, 'name', {}, ['a', 'b']);
  expect(await store.commit('job', TASK, 'second', commitOf(2))).toBe(true);
  expect(await store.commit('job', TASK, 'third', commitOf(3))).toBe(false);
  expect([await store.report('job', TASK), await store.report('other', TASK)]).toEqual([{ byte: 2 }, null]);
  expect((await store.fingerprints(0).next()).value).toEqual([Buffer.of(2)]);
  expect(await store.links(0, 0, 0)).toEqual(Buffer.of(2));
  expect(await store.messages({ level: 1, partition: 1, senders: ['second'] })).toEqual([Buffer.of(2)]);
  await expect(store.links(0, 0, 1)).rejects.toThrow('Redis lost part of the search');

  await store.commit('next', { ...TASK, level: 1, partition: 1 }, 'fourth', { ...commitOf(4), messages: [] });
  await store.commit('job', TASK, 'late', commitOf(5));
  expect(await redis.keys('*inbox*')).toEqual([]);
  await store.release('nobody listens');
  expect(await store.commit('job', TASK, 'too late', commitOf(6))).toBe(false);
  expect(await runKeys()).toEqual([]);
});

it(
  'clears what a run of the same name left, and leaves the keys of another version alone',
  PATIENCE,
  async (context) => {
    const { redis, runKeys } = await cluster(context);
    await redis.hset('everypath:name:run', 'plan', 'of the first version');
    const lost = await Store.claim(redis, 'name', {}, ['a', 'b']);
    await lost.commit('job', TASK, 'first', commitOf(1));
    await redis.del('everypath:2:{name}:run');
    const store = await Store.claim(redis, 'name', {}, ['a', 'b']);
    await lost.release('nobody listens');
    await expect(lost.verify()).rejects.toThrow('Redis lost part of the search');
    await store.verify();
    expect([await store.report('job', TASK), (await store.fingerprints(0).next()).value]).toEqual([null, undefined]);
    await store.release('nobody listens');
    expect(await runKeys()).toEqual(['everypath:name:run']);
  },
);
