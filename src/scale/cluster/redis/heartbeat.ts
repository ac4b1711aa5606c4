// Which workers are alive, by Redis's clock. The key goes when the last has.

import { randomUUID } from 'node:crypto';
import type { Cluster, Redis } from 'ioredis';
import { QUEUE } from '../protocol.js';

const KEY = `${QUEUE.prefix}:workers`;
const LIFE_SECONDS = 3;

/** ARGV: the worker, and how long a beat lasts. */
const BEAT = `
local now = tonumber(redis.call('TIME')[1])
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[2] - 1)
return redis.call('EXPIRE', KEYS[1], ARGV[2])`;

export function heartbeatOf(redis: Redis | Cluster, threads: number): () => Promise<unknown> {
  const worker = `${threads}:${randomUUID()}`;
  return () => redis.eval(BEAT, 1, KEY, worker, LIFE_SECONDS);
}

/** Over all workers. */
export async function liveThreads(redis: Redis | Cluster): Promise<number> {
  return (await redis.zrange(KEY, 0, -1)).reduce((sum, worker) => sum + Number.parseInt(worker, 10), 0);
}

/** Throws if the queue's node is full. Workers can then neither take jobs nor say so. */
export async function checkRoomToBeat(redis: Redis | Cluster): Promise<void> {
  await redis.set(`${KEY}:probe`, '', 'PX', 1);
}
