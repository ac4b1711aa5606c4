import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { Redis } from 'ioredis';

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((closed) => server.close(closed));
  return port;
}

const HASH_SLOTS = 16384;

async function launch(settings: string[]) {
  const server = execa('redis-server', settings, { reject: false });
  await new Promise((ready, reject) => {
    let log = '';
    server.stdout.on('data', (chunk) => {
      log += chunk;
      if (/ready to accept connections/i.test(log)) ready(undefined);
    });
    server.then(({ message }) => reject(new Error(`redis-server did not start: ${message}`)));
  });
  return async (): Promise<void> => {
    server.kill('SIGKILL');
    await server;
  };
}

/** A Redis on a free loopback port that saves nothing, with a client for it. */
export async function startRedis(...flags: string[]) {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'everypath-redis-'));
  const settings = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', folder, ...flags];
  let end = await launch(settings);
  const password = flags.includes('--requirepass') ? flags[flags.indexOf('--requirepass') + 1] : undefined;
  const redis = new Redis({ host: '127.0.0.1', port, password, lazyConnect: true }).on('error', () => {});
  return {
    port,
    url: `redis://127.0.0.1:${port}`,
    redis,
    kill: () => end(),
    /** With its settings and its place in a cluster, but no keys. */
    async restart(): Promise<void> {
      await end();
      end = await launch(settings);
    },
    async stop(): Promise<void> {
      redis.disconnect();
      await end();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type RedisServer = Awaited<ReturnType<typeof startRedis>>;

export async function untilFormed(nodes: RedisServer[]): Promise<void> {
  const isFormed = async ({ redis }: RedisServer): Promise<boolean> =>
    new RegExp(`cluster_state:ok\\s[^]*cluster_slots_ok:${HASH_SLOTS}\\s`).test(await redis.cluster('INFO'));
  while (!(await Promise.all(nodes.map(isFormed))).every(Boolean)) await setTimeout(50);
}

/** A Redis Cluster of masters on loopback, with equal shares of the slots. `flagsOf` is asked once for each. */
export async function startRedisCluster(count: number, flagsOf: () => string[] | Promise<string[]> = () => []) {
  const nodes: RedisServer[] = [];
  const stop = async (): Promise<void> => void (await Promise.all(nodes.map((node) => node.stop())));
  try {
    const buses: number[] = [];
    for (let at = 0; at < count; at++) {
      buses.push(await freePort());
      nodes.push(await startRedis('--cluster-enabled', 'yes', '--cluster-port', `${buses[at]}`, ...(await flagsOf())));
      const { redis } = nodes[at];
      const [first, end] = [at, at + 1].map((each) => Math.round((each * HASH_SLOTS) / count));
      await redis.call('CLUSTER', 'ADDSLOTSRANGE', first, end - 1);
      await redis.call('CLUSTER', 'SET-CONFIG-EPOCH', at + 1);
      for (let other = 0; other < at; other++)
        await redis.call('CLUSTER', 'MEET', '127.0.0.1', nodes[other].port, buses[other]);
    }
    await untilFormed(nodes);
    return { url: nodes[0].url, nodes, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
