import type { ProbeClient } from '../client/probe-client.js';
import type { EndpointLog } from '../endpoint/types.js';
import type { Daemon } from '../world/daemon.js';
import type { Capability } from './capabilities.js';
import type { Rule } from './rules.js';
import type { BinaryHash, HealthCheck, Target } from './target.js';

/** Where a router's command runs, once that has started. */
export interface Surroundings {
  clients: readonly ProbeClient[];
  endpoint: EndpointLog;
  /** The SOCKS5 server, if it is ours to stop. */
  backend?: Daemon;
  curl?: Target['curl'];
  /** The command, set up with these rules but not started. Throws if it cannot take them. */
  prepare(rules: readonly Rule[], onOutput: (text: string) => void): { daemon: Daemon; install?(): Promise<unknown> };
  /** Removes what the last command, and its `install`, have left behind. */
  sweep(): Promise<void>;
  health(): Promise<HealthCheck[]>;
  hashes(): Promise<BinaryHash[]>;
  close(): Promise<void>;
}

/** The lab, or the user's own machines. */
export interface Site extends Pick<Target, 'network' | 'applications' | 'variables'> {
  lacking: Partial<Record<Capability, string>>;
  start(program: string, patienceMs: number): Promise<Surroundings>;
}
