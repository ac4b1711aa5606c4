import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import type { Cluster, Redis, RedisOptions } from 'ioredis';
import { messageOf, UserError } from '../../../support/errors.js';
import { requirePeers } from '../../../support/optional.js';
import type { Address } from './address.js';
import { HASH_SLOTS, lostMasterIn, type Master, mastersIn, tagsFor } from './nodes.js';

const CONNECT_SECONDS = 10;
const ANSWER_SECONDS = 30;
const RECONNECT_MS = 500;
const RETRY_MS = 250;

type Library = Pick<typeof import('ioredis'), 'Redis' | 'Cluster' | 'Command'>;

export async function loadLibraries(): Promise<[typeof import('bullmq'), Library]> {
  requirePeers('--cluster', 'bullmq', 'ioredis');
  return Promise.all([import('bullmq'), import('ioredis')]);
}

export const isFull = (error: unknown): boolean => messageOf(error).includes('OOM command not allowed');

/** One Redis, or all the nodes of a Redis Cluster. A lost connection is made again, and commands wait for it. */
export class Connection {
  /** Whether a wait for it has been given up. */
  isDown = false;
  /** As they were at the start. A single Redis serves every slot. */
  masters: Master[] = [];
  redis = undefined as unknown as Redis | Cluster;

  private constructor(
    readonly address: Address,
    readonly library: Library,
  ) {}

  /** The first attempt must succeed. */
  static async to(address: Address): Promise<Connection> {
    const [, library] = await loadLibraries();
    const connection = new Connection(address, library);
    const first = await connection.#toNode(address.options);
    connection.redis = first;
    try {
      connection.masters = await connection.ask(connection.#mastersOf(first), CONNECT_SECONDS);
      // A node that has never met another does not know its own address.
      if (connection.masters[0].host) connection.redis = await connection.#toCluster();
    } catch (error) {
      first.disconnect();
      throw error;
    }
    if (connection.redis !== first) first.disconnect();
    return connection;
  }

  /** Bounds a wait for Redis, and words its failure. */
  async ask<Value>(answer: Promise<Value>, seconds = ANSWER_SECONDS): Promise<Value> {
    let timer: NodeJS.Timeout | undefined;
    const silence = new Promise<never>((_, reject) => {
      let waited = 0;
      const giveUp = (reason: string): void => {
        if (!timer) return;
        this.isDown = true;
        reject(new Error(reason));
      };
      timer = setInterval(async () => {
        if (++waited >= seconds) giveUp(`no answer in ${seconds} s`);
        const lost = await this.#lostMaster();
        if (lost) giveUp(`its node ${lost} is down, and has no replica`);
      }, 1000);
    });
    try {
      return await Promise.race([answer, silence]);
    } catch (error) {
      throw this.worded(error);
    } finally {
      clearInterval(timer);
      timer = undefined;
    }
  }

  worded(error: unknown): UserError {
    if (error instanceof UserError) return error;
    const reason = isFull(error)
      ? 'a node is full; raise its maxmemory, or add nodes'
      : messageOf(error) || (error as NodeJS.ErrnoException).code;
    return new UserError(`cannot use Redis at ${this.address.shown}: ${reason}`);
  }

  tagsFor(partitions: number): string[] {
    return tagsFor(partitions, this.masters, (key) => this.#slotOf(key));
  }

  /** Another connection, to the node that has this key. */
  toNodeOf(key: string): Promise<Redis> {
    const { host, port } = this.masters.find(({ slots }) => slots.has(this.#slotOf(key))) as Master;
    return this.#toNode(host ? { ...this.#nodeOptions, host, port } : this.address.options);
  }

  #slotOf(key: string): number {
    return new this.library.Command('get', [key]).getSlot() as number;
  }

  /** A node's certificate may name the node, or the host of the URL. */
  get #nodeOptions(): RedisOptions {
    const { host = '', username, password, tls } = this.address.options;
    const check = (node: string, certificate: PeerCertificate) =>
      checkServerIdentity(host, certificate) && checkServerIdentity(node, certificate);
    return { username, password, tls: tls && { ...tls, checkServerIdentity: check, servername: undefined } };
  }

  async #mastersOf(node: Redis): Promise<Master[]> {
    if (!(await node.info('cluster')).includes('cluster_enabled:1')) return mastersIn([[0, HASH_SLOTS - 1, ['', 0]]]);
    const lost = lostMasterIn(String(await node.cluster('NODES')));
    if (lost) throw new Error(`its node ${lost} is down, and has no replica`);
    const masters = mastersIn(await node.cluster('SLOTS'));
    if (masters.reduce((sum, { slots }) => sum + slots.size, 0) === HASH_SLOTS) return masters;
    throw new Error('some hash slots of its cluster have no node; see redis-cli --cluster create');
  }

  #toNode(options: RedisOptions): Promise<Redis> {
    const retryStrategy = (): number => RECONNECT_MS;
    return this.#ready(new this.library.Redis({ ...options, maxRetriesPerRequest: null, retryStrategy }));
  }

  #toCluster(): Promise<Cluster> {
    const nodes = this.masters.map(({ host, port }) => ({ host, port }));
    const cluster = new this.library.Cluster(nodes, {
      redisOptions: { ...this.#nodeOptions, maxRetriesPerRequest: null },
      // A name must stay one, for the sake of certificates.
      dnsLookup: (name, done) => done(null, name),
      clusterRetryStrategy: () => RECONNECT_MS,
      // Each retry counts as a redirection, and they must outlast a failover.
      maxRedirections: (2 * ANSWER_SECONDS * 1000) / RETRY_MS,
      retryDelayOnClusterDown: RETRY_MS,
      retryDelayOnFailover: RETRY_MS,
      retryDelayOnTryAgain: RETRY_MS,
      slotsRefreshTimeout: CONNECT_SECONDS * 1000,
    });
    return this.#ready(cluster);
  }

  async #ready<Client extends Redis | Cluster>(client: Client): Promise<Client> {
    const ready = new Promise((resolve, reject) => {
      client.once('ready', resolve);
      client.on('error', (error) => reject(error.lastNodeError ?? error));
    });
    try {
      await this.ask(ready, CONNECT_SECONDS);
      return client;
    } catch (error) {
      client.disconnect();
      throw error;
    }
  }

  async #lostMaster(): Promise<string | undefined> {
    if (!(this.redis instanceof this.library.Cluster)) return undefined;
    const views = this.redis.nodes().map(async (node) => lostMasterIn(String(await node.cluster('NODES'))));
    return Promise.any(views).catch(() => undefined);
  }
}
