import { compile } from '../../model/program.js';
import type { Model } from '../../model/spec.js';
import { checkFields, FUNCTION } from '../../support/validate.js';
import { narrate } from '../../trace/narrate.js';
import type { Trace } from '../../trace/types.js';
import type { Adapter } from '../drive/adapter.js';
import { COVER_RULES, type CoverOptions, type CoverSummary, Plan } from './plan.js';

export interface PathsOptions<State = never, Parameters = object>
  extends CoverOptions<State, Parameters>,
    Pick<Adapter<State>, 'refuse'> {}

export interface CoveringPaths extends CoverSummary {
  /** Each can be given to `replay`. */
  paths: Trace[];
}

/** Few, short paths that cover a model: those that `conform` runs. Throws on a broken model or a bad option. */
export async function coveringPaths<State, Parameters extends object>(
  model: Model<State, Parameters>,
  options: PathsOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CoveringPaths> {
  checkFields('the options', options, { ...COVER_RULES, refuse: FUNCTION });
  const plan = new Plan(compile(model, options.params, options.invariants), options);
  await plan.explore(false);
  const paths: Trace[] = [];
  for await (const route of plan.routes(options)) {
    paths.push(narrate(plan.exact.interpreter, plan.exact.walk(route)));
    plan.covered.addRoute(route);
  }
  return { ...plan.summary(), paths };
}
