import { messageOf } from '../support/errors.js';
import type { Findings } from './findings.js';
import type { TableHandle } from './fingerprint-table.js';
import type { SharedLimits } from './limits.js';
import type { Parcel } from './parcel.js';
import type { RouteEnd } from './parent-links.js';
import type { Order, Shard, Share, Status } from './shard.js';

/** A thread takes about this long to load the model and start work. */
export const SECONDS_BEFORE_THREADS = 0.5;
export const BYTES_PER_THREAD = 2 ** 27;

export const didNotStart = (error: unknown): string =>
  `a thread did not start, and the search went on without it: ${messageOf(error)}`;

/** What a search asks of each of its shards. */
export function servicesOf(shard: Shard) {
  return {
    work: (order: Order): Promise<Status> => shard.work(order),
    donate: (level: number, share?: Share): { parcels: Parcel[]; status: Status } => shard.donate(level, share),
    audit: (): Status => shard.audit(),
    findings: (): Findings => shard.findings(),
    traceBack: (state: number): RouteEnd => shard.links.traceBack(state),
    /** Gives the checksums of the sections that it added to the file. */
    save: async (level: number, file: string): Promise<string[]> => {
      const { appendShard } = await import('./checkpoint/contents.js');
      shard.enter(level);
      return appendShard(shard, file);
    },
  };
}

export type Services = ReturnType<typeof servicesOf>;

/** A shard as the search sees it, on this thread or another. */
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
  /** The first shard's flag, to raise with each answer. */
  attention: Int32Array;
  shelf: { quota: number; folder?: string };
  maxDepth?: number;
  limits: SharedLimits;
}

/** Starts the threads of a search. */
export interface Recruiter {
  /** How many to start besides the calling one. */
  readonly count: number;
  /** True if the user asked for them; otherwise they start only once the search is large. */
  readonly atOnce: boolean;
  recruit(invitation: Invitation): Promise<Member>;
  dismiss(): Promise<void>;
}
