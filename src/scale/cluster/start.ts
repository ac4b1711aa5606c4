import type { Interpreter } from '../../execute/interpreter.js';
import { recordInputsOf } from '../../execute/outside/inputs.js';
import { originOf } from '../../load/origin.js';
import { sourcesOf } from '../../load/sources.js';
import type { AnyModel } from '../../model/spec.js';
import type { CheckOptions } from '../../run/options.js';
import type { Budget } from '../../search/limits.js';
import type { SearchOutcome } from '../../search/outcome.js';
import type { WalkOutcome } from '../../search/random/report.js';
import type { WalkOptions } from '../../search/random/walks.js';
import { UserError } from '../../support/errors.js';
import { identityOf } from '../identity.js';
import { bundleOf } from './bundle.js';
import { MAX_PARTITIONS } from './messages.js';
import { type Plan, VERSION } from './protocol.js';
import { Run } from './run.js';
import { ClusterSearch } from './search.js';
import { walkOnCluster } from './simulation.js';

const DEFAULT_PARTITIONS = 16;

function planFor(model: AnyModel, interpreter: Interpreter, options: CheckOptions<never>): Plan {
  const { invariants, params, all = false, tuning } = options;
  const origin = originOf(model, invariants);
  if (!origin)
    throw new UserError('a cluster can only run a model and plugins that came from loadModel and loadPlugins');
  recordInputsOf(interpreter.program);
  const sources = sourcesOf(origin);
  const bundle = bundleOf({ ...origin, params }, sources, identityOf(interpreter, [...sources.values()]));
  return { version: VERSION, bundle, options: { all, tuning }, orders: interpreter.program.orders.toSorted() };
}

export function searchOnCluster(
  url: string,
  model: AnyModel,
  interpreter: Interpreter,
  budget: Budget,
  options: CheckOptions<never>,
): Promise<SearchOutcome> {
  const { partitions = DEFAULT_PARTITIONS } = options;
  if (partitions > MAX_PARTITIONS) throw new UserError(`--partitions takes at most ${MAX_PARTITIONS}`);
  const plan = planFor(model, interpreter, options);
  return Run.during({ url, plan, partitions, isResumable: true }, (run) =>
    new ClusterSearch(run, interpreter, budget, plan.options, partitions).search(),
  );
}

export function simulateOnCluster(
  url: string,
  model: AnyModel,
  interpreter: Interpreter,
  budget: Budget,
  options: CheckOptions<never>,
  sample: { options: WalkOptions; walks: number },
): Promise<WalkOutcome> {
  if (options.workers !== undefined || options.maxMemory !== undefined) {
    throw new UserError('--cluster cannot be used with --workers or --max-memory: they would not apply to its workers');
  }
  const plan = planFor(model, interpreter, options);
  return Run.during({ url, plan, partitions: 0, variant: sample, isResumable: false }, (run) =>
    walkOnCluster(run, interpreter, budget, sample.options, sample.walks),
  );
}
