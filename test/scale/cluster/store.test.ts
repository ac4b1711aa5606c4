import { expect, it } from 'vitest';
import { Store } from '../../../src/scale/cluster/store.js';
import { cluster, PATIENCE } from './support.js';

const commitOf = (byte) => ({
  report: { byte },
  accepted: { level: 0, partition: 0, fingerprints: [Uint8Array.of(byte)], links: [Uint8Array.of(byte)] },
  outgoing: { level: 1, messages: [[Uint8Array.of(byte)]] },
});

it('keeps only the first commit of a job, and none outside a run', PATIENCE, async (context) => {
  const { redis, runKeys } = await cluster(context);
  const store = new Store(redis, 'token');
  await store.commit('0-0', commitOf(1));
  expect(await runKeys()).toEqual([]);

  await redis.hset('everypath:token:run', 'plan', '{}');
  for (const byte of [2, 3]) await store.commit('0-0', commitOf(byte));
  expect(await store.reports(['0-0', '0-1'])).toEqual([{ byte: 2 }, null]);
  expect((await store.fingerprints(0).next()).value).toEqual([Buffer.of(2)]);
  expect(await store.links(0, 0, 0)).toEqual(Buffer.of(2));
  expect(await store.messages({ level: 1, partition: 0 })).toEqual([Buffer.of(2)]);
  expect(await store.messages({ level: 3, partition: 0 })).toEqual([]);
  await expect(store.links(0, 0, 1)).rejects.toThrow('Redis lost part of the search');
});
