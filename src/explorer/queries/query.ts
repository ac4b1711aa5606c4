import { UserError } from '../../support/errors.js';
import { startChild } from '../child.js';
import type { Query, Reply, Subject } from '../messages.js';

/** Answers in a process of its own, so that steps go on meanwhile and a model that hangs costs nothing. */
export function runQuery(subject: Subject, query: Query, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const end = ({ answer, refusal }: Reply): void => {
      child.stop();
      if (refusal === undefined) resolve(answer);
      else reject(new UserError(refusal));
    };
    const child = startChild('queries/query', subject, end, (refusal) => end({ refusal }));
    signal.addEventListener('abort', () => end({ refusal: `no answer: ${signal.reason}` }));
    child.process.send(query);
  });
}
