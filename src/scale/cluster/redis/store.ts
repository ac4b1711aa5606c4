/*
 * One run's keys. Those with the same hash tag are on one node, and only they can be written together.
 *
 *   {name}:run                    hash: the token, the plan, the partitions' tags, and the reports of walks
 *   name:{tag}:head               hash: the token, the latest level, and the reports of the partition's jobs
 *   name:{tag}:seen               list: pages of fingerprints
 *   name:{tag}:links              hash: pages of links, by level and page
 *   name:{tag}:inbox:<parity>     hash: the messages for an odd or an even level, by attempt
 *
 * An attempt first sends its messages, which mean nothing yet. Then it writes its pages and its report in one step, unless
 * another attempt has. The next level reads only the messages of the attempts that the reports name.
 */
import { randomUUID } from 'node:crypto';
import type { Cluster, Redis } from 'ioredis';
import { UserError } from '../../../support/errors.js';
import { type Commit, type LevelTask, LOST_DATA, type Plan, PREFIX, type RunId, type Task } from '../protocol.js';

/** KEYS: the run. ARGV: a new token, the plan, the tags. */
const CLAIM = `
if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('HSET', KEYS[1], 'token', ARGV[1], 'plan', ARGV[2], 'tags', ARGV[3]) end
return redis.call('HMGET', KEYS[1], 'token', 'tags', 'isOpen')`;

/** KEYS: a partition's, which an earlier run may have left. ARGV: the token. */
const OPEN = `
if redis.call('HGET', KEYS[1], 'token') == ARGV[1] then return 0 end
redis.call('UNLINK', unpack(KEYS))
return redis.call('HSET', KEYS[1], 'token', ARGV[1], 'level', -1)`;

/** The other scripts' first key is a run or a head, and their first argument the token. Nothing is written once a run is over. */
const ifCurrent = (script: string): string =>
  `if redis.call('HGET', KEYS[1], 'token') ~= ARGV[1] then return 0 end${script}`;

const MARK_OPEN = ifCurrent(`
return redis.call('HSET', KEYS[1], 'isOpen', 1)`);

/** KEYS: the inbox. ARGV: the level, a field, a message. */
const SEND = ifCurrent(`
if tonumber(redis.call('HGET', KEYS[1], 'level')) >= tonumber(ARGV[2]) then return 0 end
return redis.call('HSET', KEYS[2], ARGV[3], ARGV[4])`);

/**
 * KEYS: seen, links and the inbox, if states were accepted. ARGV: the job, its report, the level, the number of pages of
 * fingerprints, those pages, and the pages of links. A full node refuses only a script's first write, so it is all or nothing.
 */
const COMMIT = ifCurrent(`
if redis.call('HSETNX', KEYS[1], ARGV[2], ARGV[3]) == 0 then return 0 end
if #KEYS == 1 then return 1 end
local links = 6 + tonumber(ARGV[5])
for at = 6, links - 1 do redis.call('RPUSH', KEYS[2], ARGV[at]) end
for at = links, #ARGV do redis.call('HSET', KEYS[3], ARGV[4] .. ':' .. (at - links), ARGV[at]) end
redis.call('HSET', KEYS[1], 'level', ARGV[4])
redis.call('UNLINK', KEYS[4])
return 1`);

/** Each checker of a run listens on the run's key, at its node, and only the last to leave deletes it. */
const RELEASE = `
if redis.call('PUBLISH', ARGV[2], '') > 0 then return 0 end
if redis.call('HGET', KEYS[1], 'token') == ARGV[1] then redis.call('UNLINK', KEYS[1]) end
return 1`;

const DELETE = ifCurrent(`
return redis.call('UNLINK', unpack(KEYS))`);

/** Answers wait in a node's memory, and count towards its limit. */
const PAGES_PER_READ = 64;
const MESSAGES_PER_READ = 32;

type Argument = string | number | Uint8Array;

export const runKeyOf = (name: string): string => `${PREFIX}:{${name}}:run`;

export class Store implements RunId {
  readonly #run: string;

  private constructor(
    readonly redis: Redis | Cluster,
    readonly name: string,
    readonly token: string,
    /** By partition. */
    readonly tags: string[],
  ) {
    this.#run = runKeyOf(name);
  }

  /** Joins the run of this name, or starts one with these tags. */
  static async claim(redis: Redis | Cluster, name: string, plan: Plan, tags: string[]): Promise<Store> {
    const claim = redis.eval(CLAIM, 1, runKeyOf(name), randomUUID(), JSON.stringify(plan), JSON.stringify(tags));
    const [token, kept, isOpen] = (await claim) as string[];
    const store = new Store(redis, name, token, JSON.parse(kept));
    if (isOpen) return store;
    await Promise.all(store.tags.map((_, partition) => store.#script(OPEN, store.#keysOf(partition))));
    await store.#script(MARK_OPEN, [store.#run]);
    return store;
  }

  /** Nothing if the run is over. */
  static async find(redis: Redis | Cluster, { name, token }: RunId): Promise<Store | undefined> {
    const [current, tags] = await redis.hmget(runKeyOf(name), 'token', 'tags');
    return current === token ? new Store(redis, name, token, JSON.parse(tags as string)) : undefined;
  }

  /** Deletes the run, unless another checker still listens on the channel. */
  async release(channel: string): Promise<void> {
    if (!(await this.#script(RELEASE, [this.#run], channel))) return;
    await Promise.all(this.tags.map((_, partition) => this.#script(DELETE, this.#keysOf(partition))));
  }

  async exists(): Promise<boolean> {
    return (await this.redis.hget(this.#run, 'token')) === this.token;
  }

  /** Throws if a node has forgotten the run. */
  async verify(): Promise<void> {
    const heads = [this.#run, ...this.tags.map((_, partition) => this.#key(partition, 'head'))];
    const tokens = await Promise.all(heads.map((key) => this.redis.hget(key, 'token')));
    if (tokens.some((token) => token !== this.token)) throw new UserError(LOST_DATA);
  }

  async plan(): Promise<Plan | null> {
    const [token, plan] = await this.redis.hmget(this.#run, 'token', 'plan');
    return token === this.token ? JSON.parse(plan as string) : null;
  }

  /** Null if the job has not committed. */
  async report<Report>(id: string, task: Task): Promise<Report | null> {
    const [token, report] = await this.redis.hmget(this.#reportsKey(task), 'token', id);
    if (token !== this.token) throw new UserError(LOST_DATA);
    return JSON.parse(report ?? 'null');
  }

  async forget(id: string, task: Task): Promise<void> {
    await this.redis.hdel(this.#reportsKey(task), id);
  }

  /** `messages` are by partition. */
  async send(level: number, attempt: string, messages: Uint8Array[][]): Promise<void> {
    const writes = messages.flatMap((list, to) => {
      const keys = [this.#key(to, 'head'), this.#inbox(level, to)];
      return list.map((bytes, at) => this.#script(SEND, keys, level, `${attempt}:${at}`, bytes));
    });
    await Promise.all(writes);
  }

  /** True if this is the attempt that counts. A job may run any number of times. */
  async commit(id: string, task: Task, attempt: string, { report, accepted, messages }: Commit): Promise<boolean> {
    const keys = [this.#reportsKey(task)];
    const values: Argument[] = [id, JSON.stringify(report)];
    if (task.kind === 'level' && accepted) {
      const { level, partition } = task;
      await this.send(level + 1, attempt, messages ?? []);
      keys.push(this.#key(partition, 'seen'), this.#key(partition, 'links'), this.#inbox(level, partition));
      values.push(level, accepted.fingerprints.length, ...accepted.fingerprints, ...accepted.links);
    }
    return (await this.#script(COMMIT, keys, ...values)) === 1;
  }

  /** In a fixed order, so that all attempts at a job number its states alike. */
  async messages({ level, partition, senders }: LevelTask): Promise<Uint8Array[]> {
    const inbox = this.#inbox(level, partition);
    const present = new Set(await this.redis.hkeys(inbox));
    const fields: string[] = [];
    for (const sender of senders) for (let at = 0; present.has(`${sender}:${at}`); at++) fields.push(`${sender}:${at}`);
    const messages: (Uint8Array | null)[] = [];
    for (let from = 0; from < fields.length; from += MESSAGES_PER_READ)
      messages.push(...(await this.redis.hmgetBuffer(inbox, ...fields.slice(from, from + MESSAGES_PER_READ))));
    return messages.filter((message) => message !== null);
  }

  /** A few pages at a time. */
  async *fingerprints(partition: number): AsyncGenerator<Uint8Array[]> {
    for (let from = 0; ; from += PAGES_PER_READ) {
      const pages = await this.redis.lrangeBuffer(this.#key(partition, 'seen'), from, from + PAGES_PER_READ - 1);
      if (pages.length > 0) yield pages;
      if (pages.length < PAGES_PER_READ) return;
    }
  }

  async links(level: number, partition: number, page: number): Promise<Uint8Array> {
    const bytes = await this.redis.hgetBuffer(this.#key(partition, 'links'), `${level}:${page}`);
    if (!bytes) throw new UserError(LOST_DATA);
    return bytes;
  }

  #script(script: string, keys: string[], ...values: Argument[]): Promise<unknown> {
    const given = values.map((value) =>
      typeof value === 'object' ? Buffer.from(value.buffer, value.byteOffset, value.length) : value,
    );
    return this.redis.eval(script, keys.length, ...keys, this.token, ...given);
  }

  #reportsKey(task: Task): string {
    return task.kind === 'walks' ? this.#run : this.#key(task.partition, 'head');
  }

  #keysOf(partition: number): string[] {
    return ['head', 'seen', 'links', 'inbox:0', 'inbox:1'].map((part) => this.#key(partition, part));
  }

  #inbox(level: number, partition: number): string {
    return this.#key(partition, `inbox:${level % 2}`);
  }

  #key(partition: number, part: string): string {
    return `${PREFIX}:${this.name}:{${this.tags[partition]}}:${part}`;
  }
}
