/*
 * One run's keys in Redis, each after `everypath:<token>:`
 *
 *   run                          hash: the plan, and each finished job's report
 *   links                        hash: pages of links, by level, partition and page
 *   seen:<partition>             list: pages of fingerprints
 *   inbox:<parity>:<partition>   hash: the messages for an odd or an even level
 */
import type { Redis } from 'ioredis';
import { UserError } from '../../support/errors.js';
import { type Commit, type LevelTask, LOST_DATA, type Plan } from './protocol.js';

/** KEYS: the run, then the key of each write. ARGV: the job, its report, then each write's command, field and value. */
const COMMIT = `
if redis.call('EXISTS', KEYS[1]) == 0 or redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then return 0 end
for at = 2, #KEYS do
  local command, field, value = ARGV[at * 3 - 3], ARGV[at * 3 - 2], ARGV[at * 3 - 1]
  if command == 'HSET' then redis.call(command, KEYS[at], field, value)
  elseif command == 'RPUSH' then redis.call(command, KEYS[at], value)
  else redis.call(command, KEYS[at]) end
end
return redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])`;

const PAGES_PER_READ = 64;

type Write = [key: string, command: 'HSET' | 'RPUSH' | 'UNLINK', field: string, value: Uint8Array];

export const prefixOf = (token: string): string => `everypath:${token}:`;

export class Store {
  readonly #prefix: string;
  readonly #run: string;
  readonly #links: string;

  constructor(
    readonly redis: Redis,
    readonly token: string,
  ) {
    this.#prefix = prefixOf(token);
    this.#run = `${this.#prefix}run`;
    this.#links = `${this.#prefix}links`;
  }

  keys(partitions: number): string[] {
    const each = Array.from({ length: partitions }, (_, at) => [
      this.#seen(at),
      this.#inbox(0, at),
      this.#inbox(1, at),
    ]);
    return [this.#run, this.#links, ...each.flat()];
  }

  async exists(): Promise<boolean> {
    return (await this.redis.exists(this.#run)) === 1;
  }

  async plan(): Promise<Plan | null> {
    return JSON.parse((await this.redis.hget(this.#run, 'plan')) ?? 'null');
  }

  /** Null for each job that has not committed. */
  async reports<Report>(ids: string[]): Promise<(Report | null)[]> {
    return (await this.redis.hmget(this.#run, ...ids)).map((text) => JSON.parse(text ?? 'null'));
  }

  async forget(id: string): Promise<void> {
    await this.redis.hdel(this.#run, id);
  }

  /** Only a job's first commit counts, and none once the run is over. So a job may run any number of times. */
  async commit(id: string, { report, accepted, outgoing }: Commit): Promise<void> {
    const writes: Write[] = [];
    if (accepted) {
      const { level, partition, fingerprints, links } = accepted;
      writes.push([this.#inbox(level, partition), 'UNLINK', '', new Uint8Array()]);
      for (const page of fingerprints) writes.push([this.#seen(partition), 'RPUSH', '', page]);
      for (const [at, page] of links.entries()) writes.push([this.#links, 'HSET', `${level}:${partition}:${at}`, page]);
    }
    outgoing?.messages.forEach((messages, partition) => {
      const inbox = this.#inbox(outgoing.level, partition);
      for (const [at, bytes] of messages.entries())
        writes.push([inbox, 'HSET', `${outgoing.level}:${id}:${at}`, bytes]);
    });
    const keys = [this.#run, ...writes.map(([key]) => key)];
    const values = writes.flatMap(([, command, field, { buffer, byteOffset, length }]) => [
      command,
      field,
      Buffer.from(buffer, byteOffset, length),
    ]);
    await this.redis.call('EVAL', [COMMIT, keys.length, ...keys, id, JSON.stringify(report), ...values]);
  }

  /** In a fixed order, so that a trace does not depend on which job ended first. */
  async messages({ level, partition }: LevelTask): Promise<Uint8Array[]> {
    const inbox = await this.redis.hgetallBuffer(this.#inbox(level, partition));
    const fields = Object.keys(inbox).filter((field) => field.startsWith(`${level}:`));
    return fields.sort().map((field) => inbox[field]);
  }

  /** A few pages at a time. */
  async *fingerprints(partition: number): AsyncGenerator<Uint8Array[]> {
    for (let from = 0; ; from += PAGES_PER_READ) {
      const pages = await this.redis.lrangeBuffer(this.#seen(partition), from, from + PAGES_PER_READ - 1);
      if (pages.length > 0) yield pages;
      if (pages.length < PAGES_PER_READ) return;
    }
  }

  async links(level: number, partition: number, page: number): Promise<Uint8Array> {
    const bytes = await this.redis.hgetBuffer(this.#links, `${level}:${partition}:${page}`);
    if (!bytes) throw new UserError(LOST_DATA);
    return bytes;
  }

  #seen(partition: number): string {
    return `${this.#prefix}seen:${partition}`;
  }

  #inbox(level: number, partition: number): string {
    return `${this.#prefix}inbox:${level % 2}:${partition}`;
  }
}
