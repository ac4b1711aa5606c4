import { paragraphs, printError, printWarnings } from '../../run/results/print-result.js';
import { showChange, showStep } from '../../trace/print.js';
import { counted, type Paint, printable, showJson } from '../../trace/text.js';
import type { Json } from '../../values/json.js';
import type { Allowed } from './explain.js';
import type { ValidateResult } from './validate.js';

const MOST_CHANGES = 4;

function printAllowed(step: Allowed, paint: Paint): string[] {
  const changes = step.changes.map((change) => `      ${printable(change.field)}  ${showChange(change)}`);
  const more = changes.length - MOST_CHANGES;
  return [
    `    ${paint('bold', showStep(step))}`,
    ...changes.slice(0, MOST_CHANGES),
    ...(more > 0 ? [`      … and ${counted(more, 'more change')}`] : []),
  ];
}

function printRejection({ entry, reason, allowed, allowsMore }: ValidateResult, paint: Paint): string[][] {
  const fields = Object.entries(entry ?? {}).map(([name, field]) => `  ${name.padEnd(7)}  ${showJson(field as Json)}`);
  if (!allowed || reason === undefined) return [fields];
  const heading = allowed.length > 0 ? '  The model allowed there:' : '  The model allowed no step there.';
  const steps = allowed.flatMap((step) => printAllowed(step, paint));
  return [fields, [`  ${printable(reason)}`], [heading, ...steps, ...(allowsMore ? ['    …'] : [])]];
}

export function printValidation(result: ValidateResult, log: string, paint: Paint): string {
  const { verdict, explained, line, incomplete, error, seconds } = result;
  const [model, file] = [printable(result.model), printable(log)];
  const warnings = printWarnings(result.warnings, paint);
  if (error) return paragraphs(warnings, printError(error, paint));
  const lines = counted(explained, 'line');
  if (verdict === 'pass') {
    return paragraphs(warnings, [
      `${paint('green', '✓ pass')}: ${model} explains ${file}: ${lines}, ${seconds.toFixed(2)} s`,
    ]);
  }
  const headline = incomplete
    ? `${paint('yellow', '? incomplete')}: ${printable(incomplete.message)}   (${lines} explained)`
    : `${paint('red', `✗ line ${line}`)} of ${file}: no path of ${model} explains it`;
  return paragraphs([headline], ...printRejection(result, paint), warnings);
}
