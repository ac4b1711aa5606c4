import type { Json } from '../values/json.js';
import { besideArrows, printChart } from './messages/chart.js';
import { counted, grouped, type Paint, printable, shellWord, showJson, tagOf } from './text.js';
import type { Change, Counterexample, Ending, Trace, TraceStep, Witness } from './types.js';

const STEPS_AT_EACH_END = 40;
const MOST_LINES_PER_STEP = 24;
const WIDEST_COLUMN = 36;
/** A longer list or set in the last state gets a line for each item. */
const LONGEST_LIST = 100;

/** The items of a list or a set, and whether their order matters. */
function itemsOf(value: Json): { kind: string; items: Json[]; ordered: boolean } | undefined {
  const [kind, items] = tagOf(value) ?? ['array', value];
  if (kind === 'Bag' && Array.isArray(items)) return { kind, items, ordered: false };
  if (!Array.isArray(items) || !/^(array|list|stack|.*set)$/i.test(kind)) return undefined;
  return { kind, items, ordered: !/^(value)?set$/i.test(kind) };
}

function difference(removed: Json[], added: Json[], tag?: string): string {
  const show = (items: Json[]): string => showJson(tag ? { [tag]: items } : items);
  return [removed.length > 0 && `-${show(removed)}`, added.length > 0 && `+${show(added)}`].filter(Boolean).join(' ');
}

/** The entries of a bag that changed, each a member and its count. */
function showCopies(before: Json[], after: Json[]): string {
  const surplus = (entries: Json[], others: Json[]): Json[] => {
    const counts = new Map((others as [Json, number][]).map(([member, count]) => [JSON.stringify(member), count]));
    return (entries as [Json, number][]).flatMap(([member, count]) =>
      Array(Math.max(0, count - (counts.get(JSON.stringify(member)) ?? 0))).fill(member),
    );
  };
  return difference(surplus(before, after), surplus(after, before), '#set');
}

/** What entered and left a set, a queue or a stack; nothing if the change is of another shape. */
function showMovement(before: Json, after: Json): string | undefined {
  const [old, now] = [itemsOf(before), itemsOf(after)];
  if (!old || !now || old.kind !== now.kind) return undefined;
  const [oldTexts, nowTexts] = [old, now].map(({ items }) => items.map((item) => JSON.stringify(item)));
  if (!old.ordered) {
    const [had, has] = [new Set(oldTexts), new Set(nowTexts)];
    const removed = old.items.filter((_, index) => !has.has(oldTexts[index]));
    const added = now.items.filter((_, index) => !had.has(nowTexts[index]));
    return old.kind === 'Bag' ? showCopies(removed, added) : difference(removed, added, '#set');
  }
  const isPrefix = (part: string[], whole: string[]): boolean => part.every((text, index) => text === whole[index]);
  const growth = nowTexts.length - oldTexts.length;
  if (growth > 0 && isPrefix(oldTexts, nowTexts)) return difference([], now.items.slice(-growth));
  if (growth < 0 && isPrefix(oldTexts.slice(-growth), nowTexts)) return difference(old.items.slice(0, -growth), []);
  if (growth < 0 && isPrefix(nowTexts, oldTexts)) return `${difference(old.items.slice(growth), [])} from the end`;
  return undefined;
}

export function showChange({ before, after }: Change): string {
  if (before === undefined) return `(new) ${showJson(after ?? null)}`;
  if (after === undefined) return `${showJson(before)} → (deleted)`;
  return showMovement(before, after) || `${showJson(before)} → ${showJson(after)}`;
}

export function showStep({ action, choices }: TraceStep): string {
  return printable(action) + (choices.length > 0 ? ` chose ${choices.map(showJson).join(', ')}` : '');
}

const columnWidth = (texts: string[]): number =>
  texts.reduce((widest, { length }) => (length <= WIDEST_COLUMN ? Math.max(widest, length) : widest), 0);

function capped(lines: string[], noun: string): string[] {
  if (lines.length <= MOST_LINES_PER_STEP) return lines;
  return [
    ...lines.slice(0, MOST_LINES_PER_STEP),
    `… and ${counted(lines.length - MOST_LINES_PER_STEP, `more ${noun}`)}`,
  ];
}

function showLoop(loop: number, length: number): string {
  if (loop === length) return 'the path stays in this state for ever';
  return loop + 1 === length ? `step ${length} repeats for ever` : `steps ${loop + 1} to ${length} repeat for ever`;
}

/** `remarks` adds lines under a step, by its index. */
export function printSteps(
  { initial, trace, story, loop }: Trace,
  paint: Paint,
  remarks: (index: number) => string[] = () => [],
): string[] {
  const hidden = trace.length > 3 * STEPS_AT_EACH_END ? trace.length - 2 * STEPS_AT_EACH_END : 0;
  const shown = [...trace.keys()].filter((index) => index < STEPS_AT_EACH_END || index >= STEPS_AT_EACH_END + hidden);
  const numberWidth = String(trace.length).length;
  const stepWidth = columnWidth(shown.map((index) => showStep(trace[index])));
  const fieldWidth = columnWidth(
    shown.flatMap((index) => besideArrows(story[index]).changes.map(({ field }) => printable(field))),
  );
  const margin = ' '.repeat(numberWidth + stepWidth + 7);

  const detailsOf = (index: number): string[] => {
    const { changes, events, told } = besideArrows(story[index]);
    const changed = changes.map((change) => `${printable(change.field).padEnd(fieldWidth)}  ${showChange(change)}`);
    const fired = events.map(({ name, args }) =>
      paint('cyan', `» ${printable(name)}(${args.map(showJson).join(', ')})`),
    );
    const own = told
      ? capped(told.map(printable), 'line')
      : [...capped(changed, 'change'), ...capped(fired, 'test point')];
    return [...own, ...remarks(index)];
  };
  const linesOf = (index: number): string[] => {
    const details = detailsOf(index);
    const step = showStep(trace[index]);
    const head = `  ${String(index + 1).padStart(numberWidth)}  ${paint('bold', step)}`;
    const first = step.length > stepWidth ? undefined : details.shift();
    return [
      ...(hidden > 0 && index === STEPS_AT_EACH_END + hidden ? [`  … ${counted(hidden, 'step')} not shown …`] : []),
      first === undefined ? head : `${head}${' '.repeat(stepWidth - step.length + 3)}${first}`,
      ...details.map((detail) => margin + detail),
    ];
  };
  const lines = story[0]?.messages
    ? printChart({ initial, trace, story }, shown, paint, { showStep, detailsOf })
    : shown.flatMap(linesOf);
  if (loop !== undefined) lines.push(`  ${paint('yellow', `↺ ${showLoop(loop, trace.length)}`)}`);
  if (trace.length === 0)
    return [`  in ${initial > 0 ? `the initial state at index ${initial}` : 'the initial state'}`, ...lines];
  return initial > 0 ? [`  from the initial state at index ${initial}`, ...lines] : lines;
}

export function printHeadline(
  { invariant, message }: Pick<Counterexample, 'invariant' | 'message'>,
  paint: Paint,
): string {
  return `${paint('red', `✗ ${printable(invariant)}`)}: ${printable(message)}`;
}

export function showShrinking(length: number, shrunkFrom: number): string {
  return shrunkFrom > length ? `shrunk from ${grouped(shrunkFrom)}` : 'could not be shrunk';
}

function showItems(value: Json): string[] {
  const [whole, list] = [showJson(value), itemsOf(value)];
  if (whole.length <= LONGEST_LIST || !list?.items.some((item) => typeof item === 'object')) return [whole];
  const [open, close] = list.ordered ? '[]' : '{}';
  const last = list.items.length - 1;
  const lines = list.items.map((item, at) => (at === 0 ? open : ' ') + showJson(item) + (at === last ? close : ','));
  return capped(lines, 'item');
}

/** The last state, and why. It leaves out a reason that the message has given whole. */
export function printEnding(
  { lastState = [], why = [], message }: Ending & { message?: string },
  paint: Paint,
): string[] {
  const shown = lastState.slice(0, MOST_LINES_PER_STEP);
  const width = columnWidth(shown.map(({ field }) => printable(field)));
  const fields = shown.flatMap(({ field, value }) => {
    const name = printable(field).padEnd(width);
    return showItems(value).map((line, at) => `${at === 0 ? name : ' '.repeat(name.length)}  ${line}`);
  });
  if (lastState.length > shown.length) fields.push(`… and ${counted(lastState.length - shown.length, 'more field')}`);
  const reasons = why.length === 1 && why[0] === message ? [] : why.map(printable);
  return Object.entries({ 'last state': fields, why: reasons }).flatMap(([title, lines]) =>
    lines.length > 0 ? ['', `  ${paint('dim', `${title}:`)}`, ...lines.map((line) => `    ${line}`)] : [],
  );
}

function printTrace(headline: string, found: Counterexample | Witness, paint: Paint): string[] {
  const { trace, shortest, shrunkFrom } = found;
  const shrinking = shrunkFrom === undefined ? '' : `, ${showShrinking(trace.length, shrunkFrom)}`;
  const size = `(${counted(trace.length, 'step')}${shortest ? ', shortest' : shrinking})`;
  return [`${headline}   ${paint('dim', size)}`, '', ...printSteps(found, paint), ...printEnding(found, paint)];
}

export function printWitness(witness: Witness, paint: Paint): string[] {
  return printTrace(`${paint('green', `✓ ${printable(witness.property)}`)}: reached`, witness, paint);
}

export function printCounterexample(violation: Counterexample, paint: Paint): string[] {
  const headline = printHeadline(violation, paint);
  if (violation.pathless) return [headline];
  const lines = printTrace(headline, violation, paint);
  const { traceFile } = violation;
  if (traceFile === undefined) return lines;
  return [...lines, '', `  replay: everypath replay ${shellWord(traceFile.replace(/^-/, './-'))}`];
}
