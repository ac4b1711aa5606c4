import type { Experience } from '../../cache/state-space.js';
import { messageOf } from '../../support/errors.js';
import type { Ring } from '../assist/ring.js';
import type { SharedLimits } from '../limits.js';
import type { Section } from '../pipeline.js';
import type { SearchPlan } from '../plan.js';
import type { TableHandle } from '../store/fingerprint-table.js';
import type { PackedStates } from '../store/packed-states.js';
import type { RouteEnd } from '../store/parent-links.js';
import { type Head, resultSections, workerSections } from './sections.js';
import type { BfsWorker, Order, Share, Status } from './worker.js';

/** A thread takes about this long to load the model and start work. */
export const SECONDS_BEFORE_THREADS = 0.5;
export const BYTES_PER_THREAD = 2 ** 27;
const PAGE_BYTES = 2 ** 23;

export const didNotStart = (error: unknown): string =>
  `a thread did not start, and the search went on without it: ${messageOf(error)}`;

/** What a search asks of each of its workers. */
export function servicesOf(worker: BfsWorker) {
  let sections: Iterator<Section<Head>>;
  return {
    work: (order: Order): Promise<Status> => worker.work(order),
    donate: (level: number, share?: Share): { packs: PackedStates[]; status: Status } => worker.donate(level, share),
    audit: (): Status => worker.audit(),
    traceBack: (state: number): RouteEnd => worker.links.traceBack(state),
    assist: (stage: number, task: unknown): void => worker.stages[stage].assist?.(task),
    /** With a level, all that is needed to go on from there; without, only the results. */
    startExport: (level?: number): void => {
      if (level !== undefined) worker.enter(level);
      sections = level === undefined ? resultSections(worker) : workerSections(worker);
    },
    /** Empty once the export has ended. */
    nextPage: (): Section<Head>[] => {
      const page: Section<Head>[] = [];
      for (let bytes = 0; bytes < PAGE_BYTES; ) {
        const { done, value } = sections.next();
        if (done) break;
        const { head, body } = value;
        // A message would carry the whole buffer that a body lies in.
        page.push({ head, body: !body || body.buffer instanceof SharedArrayBuffer ? body : new Uint8Array(body) });
        bytes += body?.length ?? 0;
      }
      return page;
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

/** See `startExport`. */
export async function* exportOf(member: Member, level?: number): AsyncGenerator<Section<Head>> {
  await member.call('startExport', level);
  for (let page = await member.call('nextPage'); page.length > 0; page = await member.call('nextPage')) yield* page;
}

/** What a thread needs to take part in a search. */
export interface Invitation {
  table: TableHandle;
  seat: number;
  finder: number;
  /** The first worker's flag, to raise with each answer. */
  attention: Int32Array;
  spill: { quota: number; folder?: string };
  plan: SearchPlan;
  limits: SharedLimits;
  experience: Experience;
}

/** Starts the threads of a search. */
export interface WorkerPool {
  /** Has the thread in a seat serve a ring, until that is closed. */
  assist(seat: number, table: TableHandle, ring: Ring): Promise<void>;
  /** It takes a thread that was an assistant, if there is one. */
  start(invitation: Invitation): Promise<Member>;
  dismiss(): Promise<void>;
}
