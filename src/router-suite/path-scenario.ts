// A path of a model as a scenario. The model says what each step does, through the test point `scenario_step`.

import { ModelError } from '../support/errors.js';
import { isObject } from '../support/validate.js';
import { jsonByLines } from '../trace/file.js';
import type { Trace } from '../trace/types.js';
import type { Json } from '../values/json.js';
import { SCHEMA_VERSION } from './files/fields.js';
import { fullSchema } from './files/scenario.js';

const STEP_POINT = 'scenario_step';
const LONGEST_ID_PART = 60;
const LONGEST_TITLE = 200;

/** Marks a scenario as written from a model, and so as safe to write again. */
export const MODEL_TAG = 'model-path';

export interface PathOrigin {
  model: string;
  params: Json;
  /** Tells this path from the model's others. */
  label: string;
  /** What the path violates, if anything. */
  violation?: { invariant: string; message: string };
}

const idPart = (text: string): string =>
  text
    .replace(/[^A-Za-z0-9]+/g, '-')
    .slice(0, LONGEST_ID_PART)
    .replace(/^-|-$/g, '');

function stepsOf({ trace, story }: Trace): object[] {
  return trace.flatMap(({ action, choices }, index) =>
    story[index].events
      .filter(({ name }) => name === STEP_POINT)
      .map(({ args: [step] }) => ({ action, choices, ...(isObject(step) && step) })),
  );
}

export interface ScenarioFile {
  id: string;
  text: string;
  /** False for a path of which no step says what it does to a router. */
  isExecutable: boolean;
}

export function scenarioOf(path: Trace, { model, params, label, violation }: PathOrigin): ScenarioFile {
  const id = ['model', idPart(model), idPart(label)].filter(Boolean).join('-');
  const steps = stepsOf(path);
  const isExecutable = steps.length > 0;
  const title = violation
    ? `${violation.invariant}: ${violation.message}`
    : path.trace.map((step) => step.action).join(', ');
  const head = {
    schema_version: SCHEMA_VERSION,
    scenario_id: id,
    title: title.slice(0, LONGEST_TITLE),
    enabled: true,
    implementation_status: isExecutable ? 'EXECUTABLE' : 'DECLARATIVE_ONLY',
    ...(!isExecutable && { implementation_reason: `no step of this path emits ${STEP_POINT}` }),
    tags: [MODEL_TAG, violation ? 'violation' : 'cover'],
    coverage_group: 'model',
    reset_policy: 'rules_only',
    independent: true,
    parameters: { model, params, ...(!isExecutable && { initial: path.initial, trace: path.trace }) },
  };
  if (!isExecutable) return { id, isExecutable, text: `${JSON.stringify(head, null, 2)}\n` };
  const [issue] = fullSchema.safeParse({ ...head, steps }).error?.issues ?? [];
  if (issue)
    throw new ModelError(`what the model emits as ${STEP_POINT} is no step: ${issue.path.join('.')}: ${issue.message}`);
  return { id, isExecutable, text: jsonByLines(head, 'steps', steps) };
}
