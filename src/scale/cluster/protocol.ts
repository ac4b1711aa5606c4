// What a checker and its workers say to each other.

import { createRequire } from 'node:module';
import type { Input } from '../../execute/outside/inputs.js';
import type { Head } from '../../search/breadth-first/sections.js';
import type { Findings } from '../../search/observe/findings.js';
import type { Section } from '../../search/pipeline.js';
import type { SearchPlan } from '../../search/plan.js';
import type { PortableError } from '../../search/portable-error.js';
import type { StopReason } from '../../search/result.js';
import type { Identity } from '../identity.js';

export const QUEUE = { name: 'jobs', prefix: 'everypath' };
/** Every worker keeps this key from expiring. */
export const HEARTBEAT = 'everypath:heartbeat';
/** Two releases need not agree on fingerprints, so they never share a run. */
export const VERSION: string = createRequire(import.meta.url)('everypath/package.json').version;
export const LOST_DATA = 'Redis lost part of the search. Its maxmemory-policy must be noeviction';

/** A model as it travels. Paths are relative to `root`, with forward slashes. */
export interface Bundle {
  /** Where the files are on the checker's machine, for messages. */
  root: string;
  files: [path: string, text: string][];
  model: string;
  plugins: string[];
  /** In V8's serialisation, as base64. */
  params: string;
  identity: Identity;
}

/** All that the jobs of one run share. */
export interface Plan {
  version: string;
  bundle: Bundle;
  search: SearchPlan;
  /** The program's rules of order. A run that needs one more is given up for a new one. */
  orders: string[];
}

/** One partition's share of one level. The counts let the job notice if Redis has lost any states. */
export interface LevelTask {
  kind: 'level';
  level: number;
  partition: number;
  partitions: number;
  incoming: number;
  earlier: number;
}

export interface WalksTask {
  kind: 'walks';
  from: number;
  to: number;
}

export type Task = LevelTask | WalksTask;

export interface JobData {
  token: string;
  id: string;
  task: Task;
}

export interface LevelReport {
  /** Its `states` are the incoming ones that were new. */
  findings: Findings;
  stages: Section<Head>[];
  /** How many states went to each partition. */
  sent: number[];
  blind: number[];
  /** What the worker's steps have read from its machine. */
  inputs?: Input[];
  halted?: StopReason;
  failure?: { error: PortableError; state?: number };
}

/** What a job of any kind reports if it met an `OrderChanged`. */
export interface RestartReport {
  rule: string;
}

/** What a job leaves in Redis, all at once or not at all. */
export interface Commit<Report = unknown> {
  report: Report;
  /** Pages of the new states' fingerprints and of their links. */
  accepted?: { level: number; partition: number; fingerprints: Uint8Array[]; links: Uint8Array[] };
  /** By partition, for that level. */
  outgoing?: { level: number; messages: Uint8Array[][] };
}
