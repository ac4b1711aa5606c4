import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { wholeNumber } from '../../support/validate.js';
import { TargetError } from './errors.js';
import type { Addresses, TargetOptions } from './target.js';

/** The values of `.env`. A mistake names its variable and never quotes it, since it may be a secret. */
export class Settings {
  constructor(private readonly env: TargetOptions['env'] = {}) {}

  optional(name: string): string | undefined {
    return this.env?.[name]?.trim() || undefined;
  }

  text(name: string): string {
    const value = this.optional(name);
    if (value === undefined) throw new TargetError('usage', `.env must set ${name}`);
    return value;
  }

  number(name: string, fallback: number): number {
    const value = Number(this.optional(name) ?? fallback);
    const [expected, accepts] = wholeNumber(1, 65_535);
    if (accepts(value)) return value;
    throw new TargetError('usage', `${name} in .env must be ${expected}`);
  }

  /** `PREFIX_IPV4` and `PREFIX_IPV6`, where they are set. */
  addresses(prefix: string): Addresses {
    const addresses: Addresses = {};
    for (const family of [4, 6] as const) {
      const name = `${prefix}_IPV${family}`;
      const value = this.optional(name);
      if (value && isIP(value) !== family)
        throw new TargetError('usage', `${name} in .env must be an IPv${family} address`);
      if (value) addresses[family] = value;
    }
    return addresses;
  }

  /** The content of the file that a variable names. */
  file(name: string): Buffer {
    const path = this.text(name);
    try {
      return readFileSync(path);
    } catch (error) {
      throw new TargetError(
        'usage',
        `the file that ${name} names cannot be read (${(error as NodeJS.ErrnoException).code})`,
      );
    }
  }
}
