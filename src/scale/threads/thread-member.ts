import type { Interpreter } from '../../execute/interpreter.js';
import { Assistant } from '../../search/assist/assistant.js';
import type { Ring } from '../../search/assist/ring.js';
import {
  type Invitation,
  type Member,
  type Services,
  servicesOf,
  type WorkerPool,
} from '../../search/breadth-first/member.js';
import { BfsWorker, type Status } from '../../search/breadth-first/worker.js';
import { Budget } from '../../search/limits.js';
import { type PortableError, portable, revived } from '../../search/portable-error.js';
import { stagesFor } from '../../search/stages.js';
import { FingerprintTable, type TableHandle } from '../../search/store/fingerprint-table.js';
import { SpillStore } from '../../search/store/spill-store.js';
import { VisitedSet } from '../../search/store/visited.js';
import type { ModelError } from '../../support/errors.js';
import type { Channel } from './channel.js';
import type { ThreadPool } from './thread-pool.js';

type Sent = Status & { broken?: { error: PortableError; state?: number } };

/** Counts the calls that a thread has yet to start, and so is its worker's attention flag. */
export type Inbox = Int32Array;

export function workerPoolOn(pool: ThreadPool): WorkerPool {
  return {
    assist: (seat, table, ring) => pool.assist(seat, table, ring),
    async start(invitation) {
      const inbox = new Int32Array(new SharedArrayBuffer(4));
      const { channel, answer } = await pool.start<Status>('search', invitation, inbox);
      return threadMember(channel, inbox, invitation.finder, answer);
    },
    dismiss: () => pool.dismiss(),
  };
}

/** The calling side of a worker on another thread. */
function threadMember(channel: Channel, inbox: Inbox, finder: number, status: Status): Member {
  return {
    finder,
    status,
    async call(name, ...args) {
      Atomics.add(inbox, 0, 1);
      const answer = await channel.call<Sent | undefined>(name, ...args);
      if (answer?.broken) answer.failure = { ...answer.broken, error: revived(answer.broken.error) as ModelError };
      return answer as never;
    },
  };
}

/** The side of a thread that assists. It returns once the ring is closed. */
export function assist(seat: number, table: TableHandle, ring: Ring): void {
  new Assistant(ring, seat, new VisitedSet(new FingerprintTable(table, seat))).serve();
}

/** The thread's side: a worker on the shared table, and the functions to serve for it. */
export async function joinSearch(interpreter: Interpreter, invitation: Invitation, inbox: Inbox) {
  const { table, seat, finder, spill, plan, limits } = invitation;
  const budget = new Budget(plan.limits, limits);
  const parts = {
    visited: new VisitedSet(new FingerprintTable(table, seat)),
    spill: new SpillStore(spill.quota, spill.folder),
    finder,
    stages: await stagesFor(interpreter, budget, plan),
  };
  const worker = new BfsWorker(interpreter, budget, plan, parts);
  worker.space.learnFrom(invitation.experience);
  worker.attention = inbox;
  // A slice waits for a task of its own, and a later call must not overtake it.
  let latest: Promise<unknown> = Promise.resolve();
  const inTurn =
    (service: (...args: unknown[]) => unknown) =>
    (...args: unknown[]) =>
      (latest = latest.catch(() => {}).then(() => service(...args)));
  const served = Object.entries(servicesOf(worker)).map(([name, service]) => [
    name,
    inTurn(async (...args) => {
      Atomics.sub(inbox, 0, 1);
      const answer = await (service as (...args: unknown[]) => Status | undefined)(...args);
      const failure = answer?.failure;
      return failure
        ? { ...answer, failure: undefined, broken: { ...failure, error: portable(failure.error) } }
        : answer;
    }),
  ]);
  return { status: worker.status(), services: Object.fromEntries(served) as Services };
}
