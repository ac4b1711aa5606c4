// The nearest state in which a condition holds is the shortest violation of its opposite.
import { Interpreter } from '../../execute/interpreter.js';
import { compile, type Program } from '../../model/program.js';
import { always } from '../../model/properties.js';
import { defineModel } from '../../model/spec.js';
import { standingFor } from '../../model/stand-ins.js';
import { resultOf } from '../../run/results/results.js';
import { BreadthFirstSearch } from '../../search/breadth-first/search.js';
import { Budget, type Limits } from '../../search/limits.js';
import { planFor } from '../../search/plan.js';
import type { CheckResult } from '../../search/result.js';
import { UserError } from '../../support/errors.js';
import { counted } from '../../trace/text.js';
import { thaw } from '../../values/copy.js';
import { learningOrders } from '../../values/terms/orders.js';
import { extend, formatPlace, type Place, parsePlace } from '../browser/place.js';
import type { Found, PageRequest } from '../browser/protocol.js';
import { movesOf, placeOf } from '../leads.js';
import { Navigator } from '../navigator.js';
import { Condition } from './condition.js';

/** The model with that one property. A condition may tell apart what a symmetry or a view would merge, so it has none. */
function seeking({ name, states, actions, spec }: Program, condition: Condition): Program {
  const { present, constraint: bound } = spec;
  const fails = (state: unknown): boolean => !condition.holds(state, ...(present ? [present(state)] : []));
  const invariants = [always('the condition', standingFor({ present }, fails))];
  const constraint = bound && standingFor({ bound, present }, (state: unknown) => bound(present?.(state) ?? state));
  return compile(defineModel({ name, states, actions, invariants, constraint }));
}

/** Searches from a place, or else from the initial states. */
function searchFrom(program: Program, limits: Limits, place?: Place): Promise<CheckResult> {
  const budget = new Budget(limits);
  const plan = planFor(program, { ...limits, workers: 1 });
  return learningOrders(program.orders, async () => {
    const interpreter = new Interpreter(program);
    const state = place && new Navigator(interpreter).follow(place).states[place.at];
    if (state) Object.assign(interpreter, { starts: [{ state, reports: [], labels: [] }] });
    const result = await resultOf(interpreter, await new BreadthFirstSearch(interpreter, budget, plan).run(), budget);
    if (result.error) throw new UserError(`the search for it failed: ${result.error.message}`);
    return result;
  });
}

export async function findNearest(model: Program, request: PageRequest, limits: Limits): Promise<Found> {
  const condition = new Condition(request.condition);
  const program = seeking(model, condition);
  const exact = Interpreter.exact(program);
  const { place, states } = new Navigator(exact).follow(parsePlace(request.place));
  const [state] = thaw(exact.store, states[place.at]);
  condition.refuseUnknownFields(state as object, program.states[0], model.spec.present?.(state));

  const ahead = await searchFrom(program, limits, place);
  const lacking = (): string => condition.missing.map((name) => `. No state that was tried has ${name}`).join('');
  const within = model.spec.constraint ? ' within the constraint' : '';
  const [near] = ahead.violations;
  if (near) {
    const { length } = near.trace;
    const message =
      length === 0 ? 'It holds here' : `It holds after ${counted(length, 'more step')}, and no sooner${within}`;
    return { message: message + lacking(), place: formatPlace(extend(place, place.at, movesOf(near))) };
  }
  const isEverywhere = place.at === 0 && program.states.length === 1;
  const whole = ahead.incomplete || isEverywhere ? ahead : await searchFrom(program, limits);
  const [far] = whole.violations;
  if (far) {
    const message = `It cannot come to hold from where you were${within}. It holds ${counted(far.trace.length, 'step')} from the start`;
    return { message: message + lacking(), place: placeOf(far) };
  }
  const tried = counted(whole.states, 'state');
  if (!whole.incomplete) return { message: `It holds in none of the model's ${tried}${within}${lacking()}` };
  return { message: `Not decided: it holds in none of the nearest ${tried}; ${whole.incomplete.message}${lacking()}` };
}
