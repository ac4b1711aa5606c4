// The child process that answers the page's questions about paths.

import { prepareLoader } from '../load/load.js';
import { compile } from '../model/program.js';
import { isProperty } from '../model/properties.js';
import { errorReport } from '../run/results/error-report.js';
import { emptyResult } from '../run/results/results.js';
import { ModelError, messageOf, UserError } from '../support/errors.js';
import { learningOrders } from '../values/terms/orders.js';
import { statechartsIn } from '../xstate/statecharts.js';
import { downloadOf } from './download.js';
import { drawView } from './draw/view.js';
import { openTrace } from './judge.js';
import { loadChildSubject } from './load-subject.js';
import type { Question, StepperMessage, Subject } from './messages.js';
import { Navigator, PicturingInterpreter } from './navigator.js';
import { hearRequires } from './watch.js';

const send = (message: StepperMessage): unknown => process.send?.(message);

async function serve(subject: Subject): Promise<void> {
  const onImport = (imported: string): unknown => send({ imported });
  await prepareLoader(onImport);
  hearRequires(onImport);
  const { model, params, plugins, invariants, saved } = await loadChildSubject(subject);
  const program = compile(model, params, invariants);
  let navigator = new Navigator(new PicturingInterpreter(program));
  // A place lists actions and picks. To pick from a collection is to observe its order, so no new rule alters a place.
  const navigating = <Answer>(answer: (navigator: Navigator) => Answer | Promise<Answer>): Promise<Answer> =>
    learningOrders(program.orders, () => {
      if (navigator.interpreter.orders.rules.size < program.orders.length)
        navigator = new Navigator(new PicturingInterpreter(program));
      return answer(navigator);
    });
  const source = { model: subject.model, plugins, params: emptyResult('pass', program).params };
  const file = saved && (await navigating((current) => openTrace(current, saved, subject.firstStates)));

  const reply = async ({ id, ...question }: Question & { id: number }): Promise<void> => {
    try {
      const answer = await navigating<unknown>((current) =>
        question.ask === 'view'
          ? drawView(current, question, file?.recorded)
          : downloadOf(current, source, question, file?.recorded),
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
  const hasCharts = statechartsIn(program.states[0], program.states[0]).length > 0;
  send({ outline: { name: program.name, params: source.params, checks, hasCharts, opened: file?.opened } });
}

serve(JSON.parse(process.argv[2])).catch((error) =>
  send({ failed: errorReport(error), isUsage: error instanceof UserError && !(error instanceof ModelError) }),
);
