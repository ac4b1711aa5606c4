import type { Interpreter } from '../../execute/interpreter.js';
import { recordInputsOf } from '../../execute/outside/inputs.js';
import type { Origin } from '../../load/origin.js';
import { settingsOf } from '../../load/project.js';
import { sourcesOf } from '../../load/sources.js';
import type { Params } from '../../model/spec.js';
import type { Budget } from '../../search/limits.js';
import type { SearchOutcome } from '../../search/outcome.js';
import type { SearchPlan } from '../../search/plan.js';
import { stagesFor } from '../../search/stages.js';
import { UserError } from '../../support/errors.js';
import { identityOf } from '../identity.js';
import { bundleOf } from './bundle.js';
import { Run } from './checker/run.js';
import { ClusterSearch } from './checker/search.js';
import { walkOnCluster } from './checker/simulation.js';
import { MAX_PARTITIONS } from './coding/links.js';
import { type Plan, VERSION } from './protocol.js';

export async function searchOnCluster(
  { url, partitions, origin, params }: { url: string; partitions?: number; origin?: Origin; params?: Params },
  interpreter: Interpreter,
  budget: Budget,
  asked: SearchPlan,
): Promise<SearchOutcome> {
  if ((partitions ?? 0) > MAX_PARTITIONS) throw new UserError(`--partitions takes at most ${MAX_PARTITIONS}`);
  if (!origin)
    throw new UserError('a cluster can only run a model and plugins that came from loadModel and loadPlugins');
  recordInputsOf(interpreter.program);
  const sources = sourcesOf(origin);
  const files = new Map([...settingsOf(sources.keys()), ...sources]);
  const bundle = bundleOf({ ...origin, params }, files, identityOf(interpreter, [...sources.values()]));
  // A run is known by its plan, and must be the same run under another time limit or from another machine.
  const search = { ...asked, limits: { ...asked.limits, maxTime: undefined }, threads: { count: 1, atOnce: false } };
  const plan: Plan = { version: VERSION, bundle, search, orders: interpreter.program.orders.toSorted() };
  if (search.order === 'random') {
    return Run.during({ url, plan, partitions: 0, isResumable: false }, (run) =>
      walkOnCluster(run, interpreter, budget, search),
    );
  }
  const stages = await stagesFor(interpreter, budget, search);
  return Run.during({ url, plan, partitions, isResumable: true }, (run) =>
    new ClusterSearch(run, interpreter, budget, search, stages).search(),
  );
}
