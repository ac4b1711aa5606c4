import { Interpreter } from '../../execute/interpreter.js';
import { compile, type Program } from '../../model/program.js';
import type { Model } from '../../model/spec.js';
import type { CheckOptions } from '../../run/options.js';
import { errorReport } from '../../run/results/error-report.js';
import { emptyResult } from '../../run/results/results.js';
import type { CheckResult } from '../../search/result.js';
import { UserError } from '../../support/errors.js';
import { Interrupted } from '../../support/interruption.js';
import { ANYTHING, COUNT, checkFields, isObject, LIST, OBJECT } from '../../support/validate.js';
import { addExplanations } from '../../trace/explain/on-demand.js';
import { stepsWithPicks } from '../../trace/file.js';
import { loopProblem, violationsOfLoop } from '../../trace/lasso.js';
import { narrate, stateOf, type Walk } from '../../trace/narrate.js';
import { type PathStep, retrace } from '../../trace/retrace.js';
import type { Observation, StepStory, Trace } from '../../trace/types.js';
import { learningOrders } from '../../values/terms/orders.js';
import type { Adapter } from './adapter.js';
import { CONFORMANCE, describeDeparture } from './divergence.js';
import { checkAdapter, Driver, refusalOf, thrownAt } from './drive.js';

/** A violation from `check` is one, and so is a list of steps that you write. */
export interface Path {
  trace: readonly PathStep[];
  initial?: number;
  /** For liveness: the index in `trace` from which the steps repeat for ever. */
  loop?: number;
  /** The invariant that it is known to violate. */
  invariant?: string;
  story?: StepStory[];
  pathless?: true;
  /** From `conform`: how the real system departed from it. */
  departure?: Pick<Observation, 'threw' | 'behind'>;
}

export interface ReplayOptions<State = never, Parameters = object>
  extends Pick<CheckOptions<State, Parameters>, 'params' | 'invariants' | 'signal'> {
  adapter?: Adapter<State>;
}

export interface ReplayResult
  extends Trace,
    Pick<CheckResult, 'verdict' | 'model' | 'params' | 'violations' | 'warnings' | 'incomplete' | 'error'> {
  /** Whether the path's own invariant was violated again, and, given an adapter, the real system went along. */
  reproduced: boolean;
  /** Given an adapter: one for each step that was performed. */
  observations?: Observation[];
  /** The step at which the real system departed from the model. */
  departure?: Observation;
}

const OPTION_RULES = { params: OBJECT, invariants: LIST, signal: OBJECT, adapter: ANYTHING };

function stepsOf(path: Path): PathStep[] {
  if (!Array.isArray(path?.trace) || !path.trace.every((step) => isObject(step) && typeof step.action === 'string')) {
    throw new UserError('a path to replay needs "trace", a list of { action, choices }');
  }
  if (path.pathless) throw new UserError(`no single path violates "${path.invariant}", so there is none to replay`);
  if (path.loop !== undefined && !(COUNT[1](path.loop) && path.loop <= path.trace.length)) {
    throw new UserError(`"loop" must be a whole number from 0 to ${path.trace.length}, the length of the trace`);
  }
  return stepsWithPicks({ trace: path.trace, story: path.story ?? [] });
}

/** A loop that the model no longer allows is no violation, just as a mended model's safety trace is none. */
function judgeLoop(interpreter: Interpreter, walk: Walk, loop: number, result: ReplayResult): void {
  const problem = loopProblem(interpreter, walk, loop);
  if (problem) {
    result.warnings.push(`no fair path repeats the trace's loop: ${problem}`);
    return;
  }
  result.loop = loop;
  const { initial, trace, story } = result;
  for (const { check, message } of violationsOfLoop(interpreter, walk, loop)) {
    const invariant = interpreter.program.checks[check].name;
    result.violations.push({ invariant, message, initial, trace, story, loop, shortest: false });
  }
}

/** Runs the path on the model alone, and fills in `result`. */
function replayOnModel(program: Program, path: Path, result: ReplayResult): void {
  const steps = stepsOf(path);
  const interpreter = new Interpreter(program);
  const walk: Walk = { initial: path.initial ?? 0, transitions: [] };
  try {
    const sightings = retrace(interpreter, walk, steps, path.invariant);
    result.violations = sightings.map(({ invariant, message, steps: length }) => {
      const prefix = narrate(interpreter, { ...walk, transitions: walk.transitions.slice(0, length) });
      return { invariant, message, ...prefix, shortest: false };
    });
  } finally {
    Object.assign(result, narrate(interpreter, walk));
  }
  if (path.loop !== undefined) judgeLoop(interpreter, walk, path.loop, result);
}

/** An adapter may go through any part of a state, so it gets each with every order that JavaScript would give it. */
function exactWalk(program: Program, { initial, trace, story }: ReplayResult, sought?: string): [Interpreter, Walk] {
  const interpreter = Interpreter.exact(program);
  const walk: Walk = { initial, transitions: [] };
  retrace(interpreter, walk, stepsWithPicks({ trace, story }), sought);
  return [interpreter, walk];
}

function refuseIfUnfit(adapter: Adapter, interpreter: Interpreter, walk: Walk): void {
  const reason = refusalOf(adapter, {
    state: interpreter.modelOf(stateOf(interpreter, walk, 0)),
    steps: walk.transitions.map(({ action, choices, events }) => ({
      action: interpreter.program.actions[action].name,
      choices,
      events,
    })),
  });
  if (reason !== undefined) throw new UserError(`the adapter refuses this path: ${reason}`);
}

/** What a trace from `conform` violates is that the real system departs from it. */
function reproducedDeparture(result: ReplayResult, departure: Observation): ReplayResult {
  const [trace, story] = [result.trace.slice(0, departure.step), result.story.slice(0, departure.step)];
  const message = describeDeparture(departure);
  const violation = { invariant: CONFORMANCE, message, initial: result.initial, trace, story, shortest: false };
  return { ...result, verdict: 'violation', reproduced: true, violations: [violation], departure };
}

/**
 * Runs one path. The verdict is `violation` if it violates an invariant and, given an adapter, the real system
 * follows it to its end; for a path from `conform`, if the real system departs from it again.
 * A step that is missing or disabled gives `error`, as does a throw from the adapter, unless the path is of one.
 */
export async function replay<State, Parameters extends object>(
  model: Model<State, Parameters>,
  path: Path,
  options: ReplayOptions<NoInfer<State>, NoInfer<Parameters>> = {},
): Promise<ReplayResult> {
  const result: ReplayResult = {
    verdict: 'pass',
    model: 'model',
    params: {},
    reproduced: false,
    violations: [],
    initial: 0,
    trace: [],
    story: [],
    warnings: [],
  };
  try {
    checkFields('the options', options, OPTION_RULES);
    const { adapter, signal } = options;
    const program = compile(model, options.params, options.invariants);
    ({ model: result.model, params: result.params } = emptyResult('pass', program));
    if (adapter !== undefined) checkAdapter('the adapter', adapter);
    await learningOrders(program.orders, () => replayOnModel(program, path, result));
    await addExplanations(program, result);
    const unchecked = program.checks.some(({ name }) => name === path.invariant) ? undefined : path.invariant;
    if (unchecked !== undefined && unchecked !== CONFORMANCE) {
      result.warnings.push(`the trace violated "${unchecked}", which this model does not check`);
    }
    if (adapter === undefined && unchecked === CONFORMANCE) {
      result.warnings.push('the real system departed from this trace, so only an adapter can reproduce it');
    }
    if (adapter !== undefined) {
      const [interpreter, walk] = exactWalk(program, result, path.invariant);
      const observations: Observation[] = [];
      result.observations = observations;
      await Driver.use(adapter, { params: program.params, signal }, async (driver) => {
        refuseIfUnfit(adapter, interpreter, walk);
        for await (const seen of driver.drive(interpreter, walk, path.departure?.behind)) {
          const thrown = thrownAt(seen);
          if (thrown && path.departure?.threw === undefined) throw thrown;
          observations.push(seen);
        }
      });
      const departure = observations.findLast(({ matches }) => !matches);
      if (departure && unchecked === CONFORMANCE) return reproducedDeparture(result, departure);
      if (departure) return { ...result, departure };
    }
  } catch (error) {
    if (error instanceof UserError) return { ...result, verdict: 'error', error: errorReport(error) };
    if (!(error instanceof Interrupted)) throw error;
    return { ...result, verdict: 'incomplete', incomplete: { reason: 'interrupted', message: 'interrupted' } };
  }
  const reproduced = result.violations.some(({ invariant }) => invariant === (path.invariant ?? invariant));
  return { ...result, verdict: result.violations.length > 0 ? 'violation' : 'pass', reproduced };
}
