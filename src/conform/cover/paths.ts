import { compile, type Program } from '../../model/program.js';
import type { Machine, Model } from '../../model/spec.js';
import { standingFor } from '../../model/stand-ins.js';
import { asModel } from '../../run/library-check.js';
import { checkFields, FUNCTION } from '../../support/validate.js';
import { narrate } from '../../trace/narrate.js';
import type { Trace } from '../../trace/types.js';
import type { Adapter } from '../drive/adapter.js';
import { COVER_RULES, type CoverOptions, type CoverSummary, Plan } from './plan.js';

export interface PathsOptions<State = never, Parameters = object>
  extends CoverOptions<State, Parameters>,
    Pick<Adapter<State>, 'refuse'> {
  /** No path goes on from such a state, and each goes on to one if it can. */
  stopAt?: (state: State) => unknown;
}

export interface CoveringPaths extends CoverSummary {
  /** Each can be given to `replay`. */
  paths: Trace[];
}

function stoppingAt(program: Program, stopAt: (state: unknown) => unknown): Program {
  const { present = (state) => state } = program.spec;
  const actions = program.actions.map((action) => {
    const when = (state: unknown): unknown => !stopAt(present(state)) && (action.when ? action.when(state) : true);
    return { ...action, when: standingFor({ stopAt, when: action.when, present: program.spec.present }, when) };
  });
  return { ...program, actions };
}

/** Few, short paths that cover a model: those that `conform` runs. Throws on a broken model or a bad option. */
export async function coveringPaths<State, Parameters extends object>(
  model: Model<State, Parameters> | Machine<State>,
  options: PathsOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<CoveringPaths> {
  checkFields('the options', options, { ...COVER_RULES, refuse: FUNCTION, stopAt: FUNCTION });
  const stopAt = options.stopAt as PathsOptions<unknown>['stopAt'];
  const program = compile(await asModel(model), options.params, options.invariants);
  const plan = new Plan(stopAt ? stoppingAt(program, stopAt) : program, options);
  await plan.explore(false);
  const paths: Trace[] = [];
  const { interpreter, states } = plan.graph;
  const ends: boolean[] = [];
  const isEnd = (state: number): boolean => {
    ends[state] ??= Boolean(stopAt?.(interpreter.modelOf(states[state])));
    return ends[state];
  };
  for await (const dealt of plan.routes(options)) {
    const route = stopAt ? plan.toEnd(dealt, isEnd) : dealt;
    paths.push(narrate(plan.exact.interpreter, plan.exact.walk(route)));
    plan.covered.addRoute(route);
  }
  return { ...plan.summary(), paths };
}
