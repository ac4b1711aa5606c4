// What a checker and its workers say to each other.

import { createRequire } from 'node:module';
import type { Input } from '../../execute/outside/inputs.js';
import type { Head } from '../../search/breadth-first/sections.js';
import type { Findings } from '../../search/observe/findings.js';
import type { Section } from '../../search/pipeline.js';
import type { SearchPlan } from '../../search/plan.js';
import type { PortableError } from '../../search/portable-error.js';
import type { StopReason } from '../../search/result.js';
import type { Runaway } from '../../search/runaways.js';
import type { Identity } from '../identity.js';

/** Every key starts with the version of the keys, tasks and codes, so those of another version are never read. */
export const PREFIX = 'everypath:2';
/** BullMQ's scripts need all its keys in one hash slot. */
export const QUEUE = { name: 'jobs', prefix: `${PREFIX}:{queue}` };
/** Two releases need not agree on fingerprints, so they never share a run. */
export const VERSION: string = createRequire(import.meta.url)('everypath/package.json').version;
export const LOST_DATA =
  'Redis lost part of the search: a node restarted or failed over, or its maxmemory-policy is not noeviction. ' +
  'The same command starts again';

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
  /** Near a limit, the new states are counted first. That changes nothing. */
  kind: 'level' | 'count';
  level: number;
  partition: number;
  partitions: number;
  /** The attempts whose messages count, in a fixed order. */
  senders: string[];
  incoming: number;
  earlier: number;
  /** If the limit on states falls in this level: how many to accept. They are judged, and lead nowhere. */
  room?: number;
}

export interface WalksTask {
  kind: 'walks';
  from: number;
  to: number;
}

export type Task = LevelTask | WalksTask;

export function describeTask(task: Task): string {
  if (task.kind === 'walks') return `the job of walks ${task.from + 1} to ${task.to}`;
  return `the job of partition ${task.partition} at depth ${task.level}`;
}

/** The name says what a run computes, and the token tells it from an earlier run of that name. */
export interface RunId {
  name: string;
  token: string;
}

export interface JobData extends RunId {
  id: string;
  task: Task;
}

export interface LevelReport {
  /** A job may run many times, and each sends other messages. This names the time that counts. */
  attempt: string;
  /** It left out the states that this attempt had sent, and those that that one left out. */
  reliesOn?: string;
  /** A digest of the task. */
  task: string;
  /** Its `states` are the incoming ones that were new. */
  findings: Findings;
  stages: Section<Head>[];
  /** How many states went to each partition. */
  sent: number[];
  blind: number[];
  /** What the worker's steps have read from its machine. */
  inputs?: Input[];
  halted?: StopReason;
  runaway?: Runaway;
  failure?: { error: PortableError; state?: number };
}

export interface CountReport {
  fresh: number;
}

/** What a job of any kind reports if it met an `OrderChanged`. */
export interface RestartReport {
  rule: string;
}

/** What one attempt at a job leaves in Redis. */
export interface Commit<Report = unknown> {
  report: Report;
  /** Pages of the new states' fingerprints and of their links. */
  accepted?: { fingerprints: Uint8Array[]; links: Uint8Array[] };
  /** By partition, for the next level. */
  messages?: Uint8Array[][];
}
