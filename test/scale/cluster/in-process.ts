// The checker's search and the workers' jobs in this process, with maps in the place of Redis and no queue.

import { Interpreter } from '../../../dist/src/execute/interpreter.js';
import { compile } from '../../../dist/src/model/program.js';
import { resultOf } from '../../../dist/src/run/results/results.js';
import { ClusterSearch } from '../../../dist/src/scale/cluster/checker/search.js';
import { jobServices } from '../../../dist/src/scale/cluster/worker/services.js';
import { identityOf } from '../../../dist/src/scale/identity.js';
import { Budget } from '../../../dist/src/search/limits.js';
import { planFor } from '../../../dist/src/search/plan.js';
import { revived } from '../../../dist/src/search/portable-error.js';
import { stagesFor } from '../../../dist/src/search/stages.js';
import { learningOrders } from '../../../dist/src/values/terms/orders.js';

const THREADS = 2;
const asJson = (value) => JSON.parse(JSON.stringify(value));

function runOn(threads, partitions: number, draw: (below: number) => number) {
  const inboxes = new Map();
  const links = new Map();
  const seen = Array.from({ length: partitions }, () => []);
  const send = (level, attempt, messages) => messages.map((list, to) => inboxes.set(`${level} ${to} ${attempt}`, list));
  let attempts = 0;
  const attempt = async (task, counts: boolean) => {
    const { level, partition, senders } = task;
    const thread = threads[draw(THREADS)];
    thread.services.offer(
      task,
      senders.flatMap((sender) => inboxes.get(`${level} ${partition} ${sender}`)),
    );
    thread.services.strikeOut(seen[partition]);
    if (task.kind === 'count') return thread.services.count().report;
    const name = `attempt ${attempts++}`;
    const { report, accepted, messages = [] } = await thread.services.expand(name, thread.counted);
    if (report.failure?.error.rule) throw revived(report.failure.error);
    thread.counted = counts ? name : undefined;
    send(level + 1, name, messages);
    if (counts) seen[partition].push(...accepted.fingerprints);
    if (counts) links.set(`${level} ${partition}`, accepted.links);
    return asJson(report);
  };
  return {
    ask: (answer) => answer,
    store: {
      tags: seen,
      send,
      verify: () => {},
      links: (level, partition, page) => links.get(`${level} ${partition}`)[page],
    },
    async *perform(tasks) {
      for (const [id, task] of tasks) {
        if (draw(6) === 0) await attempt(task, false);
        yield [id, await attempt(task, true)];
      }
    },
  };
}

/** `build` makes the model anew for each thread. `draw` picks the thread of each attempt, and the attempts that are lost. */
export function checkInProcess(build, { partitions, params, ...options }, draw: (below: number) => number) {
  const program = compile(build(), params);
  const search = asJson(planFor(program, { ...options, cluster: 'none' }));
  return learningOrders(program.orders, async () => {
    const interpreter = new Interpreter(program);
    const threads = Array.from({ length: THREADS }, () => ({ services: jobServices(() => compile(build(), params)) }));
    const plan = { bundle: { identity: identityOf(interpreter) }, search, orders: [...program.orders] };
    for (const { services } of threads) await services.load({}, plan);
    const budget = new Budget(options);
    const stages = await stagesFor(interpreter, budget, search);
    const run = runOn(threads, partitions, draw);
    return resultOf(interpreter, await new ClusterSearch(run, interpreter, budget, search, stages).search(), budget);
  });
}
