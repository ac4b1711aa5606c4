import { stripVTControlCharacters } from 'node:util';
import { paragraphs, printError, printWarnings } from '../run/results/print-result.js';
import { printHeadline, printSteps } from '../trace/print.js';
import { counted, grouped, type Paint, printable, shellWord } from '../trace/text.js';
import type { Trace } from '../trace/types.js';
import type { AsyncResult, AsyncViolation, Bounds, TimedStory } from './types.js';

/** Puts its time before each step. What was chosen is told in the step's own lines. */
export function withTimes<Path extends Pick<Trace, 'trace' | 'story'>>(path: Path): Path {
  const times = (path.story as TimedStory[]).map(({ time }) => `${grouped(time)} ms`);
  const width = times.at(-1)?.length ?? 0;
  const trace = path.trace.map(({ action }, index) => ({
    action: `${times[index].padStart(width)}  ${action}`,
    choices: [],
  }));
  return { ...path, trace };
}

export function showBounds({ faults, lateTimers, maxLatency, lateImmediates, random }: Bounds): string {
  const bounds = Object.entries({ faults, lateTimers, maxLatency, lateImmediates, random });
  const show = (value: unknown): string => (Array.isArray(value) ? `[${value.join(', ')}]` : String(value));
  return bounds.flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${show(value)}`)).join(', ');
}

export function printViolation(violation: AsyncViolation, paint: Paint, isCommand = false): string {
  const { invariant, message, trace, shortest, stack, schedule, traceFile } = violation;
  const headline = printHeadline(
    { invariant, message: stripVTControlCharacters(message).trim().split('\n')[0] },
    paint,
  );
  const size = paint('dim', `(${counted(trace.length, 'step')}${shortest ? ', simplest' : ''})`);
  const replay =
    isCommand && traceFile
      ? `everypath replay ${shellWord(traceFile.replace(/^-/, './-'))}`
      : `pass the option { replay: '${schedule}' }`;
  return paragraphs(
    [`${headline}   ${size}`],
    printSteps(withTimes(violation), paint),
    // Colours in an assertion's message would show as escapes.
    stack?.split(/\r?\n/).map((line) => `  ${printable(stripVTControlCharacters(line))}`.trimEnd()) ?? [],
    [`  replay: ${replay}`],
  );
}

function printSummary({ verdict, name, executions, seconds, bounds, incomplete }: AsyncResult, paint: Paint): string[] {
  if (verdict === 'error') return [];
  const headline = {
    pass: paint('green', '✓ pass'),
    violation: paint('red', '✗ 1 violation'),
    incomplete: paint('yellow', '? incomplete'),
  }[verdict];
  const lines = [`${headline}: ${printable(name)}   ${counted(executions, 'execution')}, ${seconds.toFixed(2)} s`];
  if (incomplete) lines.push(`  ${printable(incomplete.message)}`);
  if (verdict === 'pass') lines.push(paint('dim', `  every schedule within ${showBounds(bounds)}`));
  return lines;
}

/** `isCommand` is for the command line, which has its own way to replay. */
export function printAsyncResult(result: AsyncResult, paint: Paint, isCommand = false): string {
  const { error, violations, warnings } = result;
  const path = error?.trace && withTimes({ trace: error.trace, story: error.story ?? [] });
  return paragraphs(
    error ? printError({ ...error, ...path }, paint) : [],
    violations.map((violation) => printViolation(violation, paint, isCommand)),
    printWarnings(warnings, paint),
    printSummary(result, paint),
  );
}
