import type { Interpreter } from '../execute/interpreter.js';
import { UserError } from '../support/errors.js';
import type { UnknownRecordType } from '../values/intern.js';

const MOST_STATES = 20_000;
const TOO_LATE = 'which the model first makes too late for another thread or run to find its factory';

/** By its words, as an error from another thread has lost its class. */
export const isLateRecord = (error: UserError): boolean => error.message.includes(TOO_LATE);

/** A `Record` factory is code, which no stored state can carry. So run the model until it makes such a record. */
export function meetRecordType(interpreter: Interpreter, { tag }: UnknownRecordType): void {
  const seen = new Set(interpreter.starts.map(({ state }) => state));
  for (const state of seen) {
    for (const next of interpreter.successors(state)) seen.add(next.state);
    if (interpreter.store.recordTypes.has(tag)) return;
    if (seen.size > MOST_STATES) break;
  }
  throw new UserError(
    `a state holds the immutable Record "${tag.split(':')[0]}", ${TOO_LATE}. ` +
      'Put one in the initial state, or search in one go with --workers 1',
  );
}
