// The child process that answers the page's questions about paths.

import { Interpreter } from '../execute/interpreter.js';
import { prepareLoader } from '../load/load.js';
import { compile } from '../model/program.js';
import { isProperty } from '../model/properties.js';
import { errorReport } from '../run/results/error-report.js';
import { emptyResult } from '../run/results/results.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import type { TraceFile } from '../trace/file.js';
import { narrate, type Walk } from '../trace/narrate.js';
import { retrace } from '../trace/retrace.js';
import { learningOrders } from '../values/terms/orders.js';
import { downloadOf } from './download.js';
import { drawView } from './draw/view.js';
import { leadOf } from './leads.js';
import { loadChildSubject } from './load-subject.js';
import type { Lead, Question, StepperMessage, Subject } from './messages.js';
import { Navigator } from './navigator.js';

const send = (message: StepperMessage): unknown => process.send?.(message);

/** As much of a trace file as the model can still follow. */
function openTrace(interpreter: Interpreter, saved: TraceFile): Lead {
  const { invariant = 'saved path', initial = 0, loop, departure } = saved;
  const walk: Walk = { initial, transitions: [], loop };
  let { message = '' } = saved;
  try {
    retrace(interpreter, walk, saved.trace, invariant);
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    message = error.message;
    walk.loop = undefined;
  }
  return { ...leadOf('file', { invariant, message, ...narrate(interpreter, walk) }), departure };
}

async function serve(subject: Subject): Promise<void> {
  await prepareLoader((imported) => send({ imported }));
  const { model, params, plugins, invariants, saved } = await loadChildSubject(subject);
  const program = compile(model, params, invariants);
  let navigator = new Navigator(new Interpreter(program));
  // A place lists actions and picks. To pick from a collection is to observe its order, so no new rule alters a place.
  const navigating = <Answer>(answer: (navigator: Navigator) => Answer | Promise<Answer>): Promise<Answer> =>
    learningOrders(program.orders, () => {
      if (navigator.interpreter.orders.rules.size < program.orders.length)
        navigator = new Navigator(new Interpreter(program));
      return answer(navigator);
    });
  const source = { model: subject.model, plugins, params: emptyResult('pass', program).params };

  const reply = async ({ id, ...question }: Question & { id: number }): Promise<void> => {
    try {
      const answer = await navigating<unknown>((current) =>
        question.ask === 'view' ? drawView(current, question) : downloadOf(current, source, question),
      );
      send({ id, answer });
    } catch (error) {
      send({ id, refusal: messageOf(error) });
    }
  };
  // One at a time, or two questions could ask for the same rule.
  let replied = Promise.resolve();
  process.on('message', (question: Question & { id: number }) => {
    replied = replied.then(() => reply(question));
  });
  const checks = program.checks.map((check) => ({ name: check.name, kind: isProperty(check) ? check.kind : 'class' }));
  const opened = saved && openTrace(Interpreter.exact(program), saved);
  send({ outline: { name: program.name, params: source.params, checks, opened } });
}

serve(JSON.parse(process.argv[2])).catch((error) =>
  send({ failed: errorReport(error), isUsage: error instanceof UserError && !(error instanceof ModelError) }),
);
