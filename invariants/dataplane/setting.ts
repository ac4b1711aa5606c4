import { memoize, value } from 'everypath';
import type { Family } from './addresses.js';
import { type Config, showConfig } from './config.js';
import { Evidence } from './evidence.js';
import type { Suite } from './suites/suite.js';

export const EMPTY_SLOT = 'nothing';
const TIMEOUT_TICKS = 2;

/** The suite that is running, and the configuration that some of its pieces make. */
export class Setting extends Evidence {
  constructor(
    readonly suite: Suite,
    readonly pieces: readonly string[],
    readonly config: Config,
  ) {
    super();
  }

  toString(): string {
    return showConfig(this.config);
  }
}

export type Settings = (family: Family, pieces: readonly string[]) => Setting;

/** Each configuration is a value: a subject may keep any part of it, and cannot change what it is held to. */
export function settingsOf(suite: Suite): Settings {
  const configOf = memoize((family: Family, ...pieces: string[]): Config => {
    const config: Config = { family, exposes: [], acl: [], routes: [], timeout: TIMEOUT_TICKS };
    for (const [slot, name] of pieces.entries()) if (name !== EMPTY_SLOT) suite.pieces[name](config, slot);
    return value(config) as Config;
  });
  return (family, pieces) => new Setting(suite, [...pieces], configOf(family, ...pieces));
}
