import { isIP } from 'node:net';
import type { RedisOptions } from 'ioredis';
import { UserError } from '../../../support/errors.js';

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
