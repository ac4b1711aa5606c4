import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Interpreter } from '../../dist/src/execute/interpreter.js';
import { compile } from '../../dist/src/model/program.js';
import { checkpointsFor, restoreOrders, watchInputsFor } from '../../dist/src/run/checkpoints.js';
import { resultOf } from '../../dist/src/run/results/results.js';
import { joinSearch, workerPoolOn } from '../../dist/src/scale/threads/thread-member.js';
import { BreadthFirstSearch } from '../../dist/src/search/breadth-first/search.js';
import { Budget } from '../../dist/src/search/limits.js';
import { planFor } from '../../dist/src/search/plan.js';
import { stagesFor } from '../../dist/src/search/stages.js';
import { learningOrders } from '../../dist/src/values/terms/orders.js';
import { folder, ROOT } from '../cli/support.js';
import { type Blueprint, moduleOf, render } from '../differential/blueprint.js';
import type { Rng } from '../differential/rng.js';

/** The package as Node loads it. In the copy that vitest makes, `loadModel` cannot use its module hooks. */
export const everypath: typeof import('everypath') = createRequire(import.meta.url)('everypath');

export const TWO_PHASE = join(ROOT, 'models', 'classic', 'two-phase.ts');
/** The search waits for its threads, and they share out single states. */
export const EAGER = { smallestShare: 1 };

/** What must not depend on threads, spilling or checkpoints. */
export const essenceOf = ({ verdict, states, transitions, depth, terminalStates, coverage, violations }) => ({
  ...{ verdict, states, transitions, depth, terminalStates, coverage },
  violations: violations.map(({ invariant, trace }) => [invariant, trace.length]),
});

/** Loads a model from a file that holds this function body, as threads need. */
export function loaded(body: string, place = folder()) {
  place.write('model.mjs', moduleOf(body));
  return everypath.loadModel(join(place.path, 'model.mjs'));
}

export const loadedBlueprint = (blueprint: Blueprint) => loaded(render(blueprint));

/** A worker with an interpreter of its own, as on a thread, whose messages take as many turns as the generator says. */
async function mockThread(program, invitation, inbox, rng: Rng) {
  // A flag that stays raised ends each slice after one batch.
  inbox[0] = rng.below(2);
  const { status, services } = await joinSearch(new Interpreter(program), invitation, inbox);
  let queue: Promise<unknown> = Promise.resolve();
  const call = (name, ...args) => {
    queue = queue.then(async () => {
      for (let turns = rng.below(3); turns > 0; turns--) await setImmediate();
      return structuredClone(await services[name](...structuredClone(args)));
    });
    return queue;
  };
  return { channel: { call }, answer: status };
}

/** As `check`, with workers that take turns on this thread. They cost little to start, and a seed repeats their order. */
export async function checkInTurns(model, { workers, ...given }, rng: Rng) {
  const options = { ...given, tuning: { ...EAGER, ...given.tuning } };
  const [program, budget] = [compile(model), new Budget(options)];
  const plan = planFor(program, { ...options, workers });
  const workerPool = workerPoolOn({
    start: (_, invitation, inbox) =>
      mockThread({ ...compile(model), orders: [...program.orders] }, invitation, inbox, rng),
    dismiss: async () => {},
  });
  watchInputsFor(options);
  await restoreOrders(program, options);
  return learningOrders(program.orders, async () => {
    const interpreter = new Interpreter(program);
    const extras = {
      stages: await stagesFor(interpreter, budget, plan),
      workerPool: workers > 1 ? workerPool : undefined,
      checkpoints: await checkpointsFor(interpreter, plan, undefined, options),
    };
    return resultOf(interpreter, await new BreadthFirstSearch(interpreter, budget, plan, extras).run(), budget);
  });
}
