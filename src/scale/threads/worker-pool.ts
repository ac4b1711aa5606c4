import type { Interpreter } from '../../execute/interpreter.js';
import type { Origin } from '../../load/origin.js';
import type { CheckOptions } from '../../run/options.js';
import type { WorkerPool } from '../../search/breadth-first/member.js';
import type { Status } from '../../search/breadth-first/worker.js';
import { threadMember } from './thread-member.js';
import { ThreadPool } from './thread-pool.js';

export function workerPoolFor(
  interpreter: Interpreter,
  origin: Origin,
  { params, all, tuning, workers }: CheckOptions<never>,
  count: number,
): WorkerPool {
  let pool: ThreadPool | undefined;
  return {
    count,
    atOnce: workers !== undefined,
    async start(invitation) {
      pool ??= new ThreadPool(interpreter, origin, params);
      const inbox = new Int32Array(new SharedArrayBuffer(4));
      const { channel, answer } = await pool.start<Status>('search', { all, tuning }, invitation, inbox);
      return threadMember(channel, inbox, invitation.finder, answer);
    },
    dismiss: async () => pool?.dismiss(),
  };
}
