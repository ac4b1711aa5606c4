import { isIP } from 'node:net';
import type { Redis, RedisOptions } from 'ioredis';
import { messageOf, UserError } from '../../support/errors.js';
import { requirePeers } from '../../support/optional.js';

const CONNECT_SECONDS = 10;
const ANSWER_SECONDS = 30;
const RECONNECT_MS = 500;

export interface Address {
  /** With no password, for messages. */
  shown: string;
  options: RedisOptions;
}

/** A URL that is refused is not repeated, since there is no telling which part of it is the password. */
export function addressOf(text: string): Address {
  try {
    const { protocol, hostname, port, username, password, pathname, search, hash } = new URL(text);
    if (!/^rediss?:$/.test(protocol) || !hostname || !/^(\/\d*)?$/.test(pathname) || search || hash) throw new Error();
    const host = hostname.replace(/^\[|\]$/g, '');
    const options = {
      host,
      port: Number(port || 6379),
      db: Number(pathname.slice(1)),
      username: decodeURIComponent(username) || undefined,
      password: decodeURIComponent(password) || process.env.EVERYPATH_REDIS_PASSWORD || undefined,
      tls: protocol === 'rediss:' ? { servername: isIP(host) ? undefined : host } : undefined,
    };
    return { shown: `${protocol}//${hostname}:${options.port}${pathname}`, options };
  } catch {
    throw new UserError(
      '--cluster takes redis://[[user]:password@]host[:port][/database], or the same with rediss:// for TLS. ' +
        'Percent-encode any punctuation in the password',
    );
  }
}

export async function loadLibraries(): Promise<[typeof import('bullmq'), { Redis: typeof Redis }]> {
  requirePeers('--cluster', 'bullmq', 'ioredis');
  return Promise.all([import('bullmq'), import('ioredis')]);
}

/** Bounds a wait for Redis, and words its failure. */
export async function answered<Value>(
  { shown }: Address,
  answer: Promise<Value>,
  seconds = ANSWER_SECONDS,
): Promise<Value> {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer in ${seconds} s`)), seconds * 1000);
  });
  try {
    return await Promise.race([answer, silence]);
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(`cannot use Redis at ${shown}: ${messageOf(error) || (error as NodeJS.ErrnoException).code}`);
  } finally {
    clearTimeout(timer);
  }
}

/** The first attempt must succeed. After that, a lost connection is made again, and commands wait for it. */
export async function connect(address: Address): Promise<Redis> {
  const [, { Redis }] = await loadLibraries();
  const redis = new Redis({ ...address.options, maxRetriesPerRequest: null, retryStrategy: () => RECONNECT_MS });
  const ready = new Promise((resolve, reject) => redis.once('ready', resolve).on('error', reject));
  try {
    await answered(address, ready, CONNECT_SECONDS);
    return redis;
  } catch (error) {
    redis.disconnect();
    throw error;
  }
}
