import type { Interpreter } from '../execute/interpreter.js';
import type { Origin } from '../load/origin.js';
import type { Recruiter } from '../search/member.js';
import type { Status } from '../search/shard.js';
import { threadMember } from '../search/threads/thread-member.js';
import type { CheckOptions } from './options.js';
import { ThreadPool } from './thread-pool.js';

export function recruiterFor(
  interpreter: Interpreter,
  origin: Origin,
  { params, all, tuning, workers }: CheckOptions<never>,
  count: number,
): Recruiter {
  let pool: ThreadPool | undefined;
  return {
    count,
    atOnce: workers !== undefined,
    async recruit(invitation) {
      pool ??= new ThreadPool(interpreter, origin, params);
      const inbox = new Int32Array(new SharedArrayBuffer(4));
      const { channel, answer } = await pool.start<Status>('search', { all, tuning }, invitation, inbox);
      return threadMember(channel, inbox, invitation.finder, answer);
    },
    dismiss: async () => pool?.dismiss(),
  };
}
