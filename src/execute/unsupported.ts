import { ModelError } from '../support/errors.js';
import { unsupportedValueError } from '../values/field-names.js';
import { UnsupportedValue } from '../values/terms/store.js';
import type { Term } from '../values/terms/term.js';
import { Tracer } from './diagnosis/tracer.js';
import type { Environment } from './drafts/context.js';
import type { Runner } from './runner.js';
import { View } from './view.js';

/**
 * Names the routine, the field and the line in an error that came up while the result of the runner's latest run was
 * being saved. To find the line, it makes that run again.
 */
export function explained(
  error: unknown,
  environment: Environment,
  runner: Runner,
  routine: number,
  state: Term,
): unknown {
  if (!(error instanceof UnsupportedValue)) return error;
  let traced = error;
  try {
    const view = new View(environment, state);
    view.context.tracer = new Tracer();
    view.run(runner, routine, runner.picks.slice());
    view.freeze();
  } catch (again) {
    if (again instanceof UnsupportedValue) traced = again;
  }
  const { message, field, cause } = unsupportedValueError(traced);
  const { routines } = runner;
  return new ModelError(`${routines.describe(routine)} ${message}`, {
    action: routines.actionName(routine),
    field,
    cause,
  });
}
