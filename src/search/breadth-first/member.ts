import { messageOf } from '../../support/errors.js';
import type { SharedLimits } from '../limits.js';
import type { Findings } from '../observe/findings.js';
import type { TableHandle } from '../store/fingerprint-table.js';
import type { PackedStates } from '../store/packed-states.js';
import type { RouteEnd } from '../store/parent-links.js';
import type { BfsWorker, Order, Share, Status } from './worker.js';

/** A thread takes about this long to load the model and start work. */
export const SECONDS_BEFORE_THREADS = 0.5;
export const BYTES_PER_THREAD = 2 ** 27;

export const didNotStart = (error: unknown): string =>
  `a thread did not start, and the search went on without it: ${messageOf(error)}`;

/** What a search asks of each of its workers. */
export function servicesOf(worker: BfsWorker) {
  return {
    work: (order: Order): Promise<Status> => worker.work(order),
    donate: (level: number, share?: Share): { packs: PackedStates[]; status: Status } => worker.donate(level, share),
    audit: (): Status => worker.audit(),
    findings: (): Findings => worker.findings(),
    traceBack: (state: number): RouteEnd => worker.links.traceBack(state),
    /** Gives the checksums of the sections that it added to the file. */
    save: async (level: number, file: string): Promise<string[]> => {
      const { appendWorker } = await import('../../scale/checkpoint/contents.js');
      worker.enter(level);
      return appendWorker(worker, file);
    },
  };
}

export type Services = ReturnType<typeof servicesOf>;

/** A worker as the search sees it, on this thread or another. */
export interface Member {
  readonly finder: number;
  /** The latest that it reported. */
  status: Status;
  call<Name extends keyof Services>(
    name: Name,
    ...args: Parameters<Services[Name]>
  ): Promise<Awaited<ReturnType<Services[Name]>>>;
}

/** What a thread needs to take part in a search. */
export interface Invitation {
  table: TableHandle;
  seat: number;
  finder: number;
  /** The first worker's flag, to raise with each answer. */
  attention: Int32Array;
  spill: { quota: number; folder?: string };
  maxDepth?: number;
  limits: SharedLimits;
}

/** Starts the threads of a search. */
export interface WorkerPool {
  /** How many to start besides the calling one. */
  readonly count: number;
  /** True if the user asked for them; otherwise they start only once the search is large. */
  readonly atOnce: boolean;
  start(invitation: Invitation): Promise<Member>;
  dismiss(): Promise<void>;
}
