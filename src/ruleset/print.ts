import { counted, type Paint, printable } from '../trace/text.js';
import type { Change, RulesetResult, RulesetViolation } from './report.js';

const MOST_ROWS = 40;
const MOST_TRACES = 5;

const more = (count: number, most: number): string[] =>
  count > most ? [`  and ${count - most} more; see --json`] : [];

function printChanges(changes: readonly Change[], paint: Paint): string[] {
  if (changes.length === 0) return ['no probed flow changes its fate'];
  const rows = [{ flow: 'flow', before: 'before', after: 'after' }, ...changes.slice(0, MOST_ROWS)];
  const [flowWidth, beforeWidth] = (['flow', 'before'] as const).map((key) =>
    Math.max(...rows.map((row) => row[key].length)),
  );
  const [heading, ...lines] = rows.map(
    ({ flow, before, after }) => `${flow.padEnd(flowWidth)}   ${before.padEnd(beforeWidth)}   ${after}`,
  );
  return [paint('bold', heading), ...lines, ...more(changes.length, MOST_ROWS)];
}

function printViolation({ invariant, message, trace }: RulesetViolation, paint: Paint): string[] {
  const steps = trace.flatMap(({ action, detail, rule }, index) => [
    `${String(index + 1).padStart(3)}  ${action.padEnd(5)}  ${printable(detail)}`,
    ...(rule ? [paint('dim', `            by ${printable(rule)}`)] : []),
  ]);
  return [`${paint('red', `✗ ${invariant}`)}: ${message}   (${counted(trace.length, 'step')}, shortest)`, '', ...steps];
}

export function printRuleset(result: RulesetResult, paint: Paint): string {
  const { verdict, changes, violations, unreached, unchecked, warnings } = result;
  const verdicts = {
    pass: paint(
      'green',
      `✓ pass${unreached.length > 0 ? `, with ${counted(unreached.length, 'rule')} not checked` : ''}`,
    ),
    violation: paint('red', `✗ ${counted(violations.length, 'violation')}`),
    incomplete: paint('yellow', '? incomplete'),
  };
  const counts = (['flow', 'order', 'packet'] as const).map((noun) => counted(result[`${noun}s`], noun));
  const rules = unreached.map(
    ({ chain, rule, onlyIn }) => `${chain}: ${rule}${onlyIn ? `   (in ${onlyIn.join(', ')})` : ''}`,
  );
  const paragraphs = [
    printChanges(changes, paint),
    ...violations.slice(0, MOST_TRACES).map((violation) => printViolation(violation, paint)),
    more(violations.length, MOST_TRACES),
    rules.length > 0 ? ['not checked, as no probe reached them:', ...rules.map((rule) => `  ${printable(rule)}`)] : [],
    unchecked.map((doubt) => `${paint('yellow', 'not checked:')} ${printable(doubt)}`),
    warnings.map((warning) => `${paint('yellow', 'warning:')} ${printable(warning)}`),
    [`${verdicts[verdict]}   ${counts.join(', ')}, ${result.seconds.toFixed(2)} s`],
  ];
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
