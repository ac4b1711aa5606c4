// What a path shows on the model as it is now. An address or a trace file only says what to look for.
import { Interpreter } from '../execute/interpreter.js';
import { livenessOf } from '../model/liveness.js';
import { stateId } from '../report/marks.js';
import type { Tone } from '../report/parts/basics.js';
import { ModelError } from '../support/errors.js';
import type { TraceFile } from '../trace/file.js';
import { loopProblem, violationsOfLoop } from '../trace/lasso.js';
import { narrate, stateOf, violationsAtEnd, type Walk } from '../trace/narrate.js';
import { retrace } from '../trace/retrace.js';
import type { Counterexample } from '../trace/types.js';
import { formatMoves, formatPlace, type Move } from './browser/place.js';
import { labelOf, movesOf } from './leads.js';
import type { Outline } from './messages.js';
import type { Journey, Navigator } from './navigator.js';

export interface Judgement {
  tone: Tone;
  summary: string;
  /** What the path as a whole violates, though none of its states does. */
  violation?: Pick<Counterexample, 'invariant' | 'message' | 'loop' | 'departure'>;
}

/** A divergence from a trace file. Only the real system could show it again, so it stands while its states do. */
export interface Recorded extends Judgement {
  invariant: string;
  moves: Move[];
}

const cleared = (name: string, reason = ''): Judgement => ({
  tone: 'good',
  summary: `this path does not violate ${name} any more${reason && `: ${reason}`}`,
});

function judgeLoop({ interpreter }: Navigator, { place, walk, states }: Journey, check: number): Judgement {
  const invariant = interpreter.program.checks[check].name;
  const last = states.at(-1);
  const loops = place.loop === undefined ? [...states.keys()].filter((at) => states[at] === last) : [place.loop];
  let problem: string | undefined;
  for (const loop of loops) {
    problem = loopProblem(interpreter, walk, loop);
    const [{ message = undefined } = {}] = problem ? [] : violationsOfLoop(interpreter, walk, loop, check);
    if (message) return { tone: 'bad', summary: `${invariant}: ${message}`, violation: { invariant, message, loop } };
  }
  return cleared(invariant, problem && `no fair path repeats its loop, as ${problem}`);
}

function judgeCheck(navigator: Navigator, journey: Journey, name: string): Judgement {
  const { interpreter } = navigator;
  const { program } = interpreter;
  const { walk, states } = journey;
  const check = program.checks.findIndex((each) => each.name === name);
  if (check < 0) return { tone: 'warn', summary: `this model has no invariant named ${name}` };
  if (livenessOf(program).some((each) => each.check === check)) return judgeLoop(navigator, journey, check);
  const sought = program.properties.findIndex((each) => each.name === name && each.kind === 'sometimes');
  if (sought >= 0) {
    if (interpreter.holds(stateOf(interpreter, walk), sought))
      return { tone: 'good', summary: `${name}: it is reached` };
    return { tone: 'warn', summary: `this path does not reach ${name} any more` };
  }
  // Other properties may throw in the last state, and so hide this one from the navigator.
  const atEnd =
    navigator.violationsAt(journey, walk.transitions.length).find((each) => each.invariant === name) ??
    violationsAtEnd(interpreter, walk, check).find((report) => report.check === check);
  if (atEnd) return { tone: 'bad', summary: `${name} is violated at step ${walk.transitions.length}` };
  const step = states.findIndex((_, at) => navigator.violationsAt(journey, at).some((each) => each.invariant === name));
  return step < 0 ? cleared(name) : { tone: 'bad', summary: `${name} is violated at step ${step}` };
}

export function judge(navigator: Navigator, journey: Journey, recorded?: Recorded): Judgement | undefined {
  const { show, moves } = journey.place;
  if (show === undefined) return undefined;
  if (show === recorded?.invariant && formatMoves(moves) === formatMoves(recorded.moves)) return recorded;
  try {
    return judgeCheck(navigator, journey, show);
  } catch (error) {
    if (error instanceof ModelError) return { tone: 'warn', summary: `${show} cannot be judged: ${error.message}` };
    throw error;
  }
}

/** As much of a trace file as the model can still follow. */
export function openTrace(navigator: Navigator, saved: TraceFile, firstStates?: string) {
  const { invariant, message = '', initial = 0, loop, departure } = saved;
  const exact = Interpreter.exact(navigator.interpreter.program);
  const walk: Walk = { initial, transitions: [] };
  let obstacle: string | undefined;
  try {
    retrace(exact, walk, saved.trace, invariant);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    obstacle = error.message;
  }
  const moves = movesOf(narrate(exact, walk));
  const states = labelOf(walk.transitions.map(({ state }) => stateId(state)));
  const journey = navigator.follow({ initial, moves, at: moves.length, ...(!obstacle && { show: invariant, loop }) });

  let recorded: Recorded | undefined;
  if (departure && invariant !== undefined && !obstacle) {
    const violation = { invariant, message, departure };
    recorded =
      states === (firstStates ?? states)
        ? { invariant, moves, tone: 'bad', summary: `${invariant}, as conform recorded it: ${message}`, violation }
        : { invariant, moves, tone: 'warn', summary: 'the model has changed on this path: run conform again' };
  }
  const judgement = judge(navigator, journey, recorded);
  const opened: Outline['opened'] = {
    kind: 'file',
    invariant: invariant ?? 'saved path',
    message: obstacle ?? (judgement?.tone === 'bad' ? 'violated' : (judgement?.summary ?? '')),
    isViolated: judgement?.tone === 'bad',
    steps: moves.length,
    place: formatPlace(journey.place),
    firstStates: firstStates ?? states,
  };
  return { opened, recorded };
}
