import { z } from 'zod';
import { TRACE_VERSION, type TraceFile } from './file.js';

const name = z.string().min(1);
const index = z.int().min(0);
// Whatever `JSON.parse` returned is JSON, and need not be walked again.
const json = z.any();

/** Strict, because a misspelt `params` or `plugins` would otherwise make a violation vanish. */
export const traceSchema: z.ZodType<TraceFile> = z
  .strictObject({
    $schema: z.string().optional(),
    version: z.literal(TRACE_VERSION),
    note: z.string().optional().describe('Free text, for people.'),
    model: name.optional().describe('The model file, relative to this file.'),
    params: z.record(z.string(), json).optional(),
    plugins: z.array(name).optional().describe('The files given to --invariant, relative to this file.'),
    origin: name.optional().describe('The folder in which this file was written, for when it is moved alone.'),
    invariant: name.optional().describe('The invariant that the trace violated.'),
    message: z.string().optional(),
    initial: index.optional().describe('An index into the initial states of the model.'),
    loop: index.optional().describe('For liveness: the index in trace from which the steps repeat for ever.'),
    departure: z
      .strictObject({
        step: index,
        action: name,
        expected: json,
        observed: json,
        matches: z.boolean(),
        threw: z.string().optional(),
        behind: z.literal(true).optional(),
      })
      .optional()
      .describe('From conform: the step at which the real system did something else.'),
    trace: z.array(
      z.strictObject({
        action: name,
        choices: z.array(json).optional().describe('The value taken at each choose.'),
        picks: z.array(index).optional().describe('The index taken at each choose, which only breaks ties.'),
      }),
    ),
  })
  .meta({ title: 'everypath trace' });

export function traceJsonSchema(): object {
  return z.toJSONSchema(traceSchema);
}
