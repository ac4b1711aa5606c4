// The child process that answers one question by a search.
import { once } from 'node:events';
import { compile } from '../../model/program.js';
import { messageOf } from '../../support/errors.js';
import { loadChildSubject } from '../load-subject.js';
import type { Query, Reply, Subject } from '../messages.js';

/** Someone is waiting, and the model may be infinite. */
const DEFAULT_SECONDS = { find: 30, groups: 10 };

async function answer(subject: Subject): Promise<unknown> {
  const [query] = (await once(process, 'message')) as [Query];
  const { model, params, invariants } = await loadChildSubject(subject);
  const program = compile(model, params, invariants);
  const { maxStates, maxDepth, maxMemory, maxTime = DEFAULT_SECONDS[query.ask] } = subject.search;
  const limits = { maxStates, maxDepth, maxMemory, maxTime };
  if (query.ask === 'find') return (await import('./nearest.js')).findNearest(program, query, limits);
  return (await import('./groups.js')).drawGroups(program, query.groupBy, limits);
}

const send = (reply: Reply): unknown => process.send?.(reply);
answer(JSON.parse(process.argv[2])).then(
  (answered) => send({ answer: answered }),
  (error) => send({ refusal: messageOf(error) }),
);
