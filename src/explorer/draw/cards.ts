// The few words on each card of the graph. They are picked, and cut, so that different states do not look alike.
import type { Interpreter } from '../../execute/interpreter.js';
import type { Field } from '../../report/graph/fields.js';
import { isObject } from '../../support/validate.js';
import { changesBetween } from '../../trace/changes.js';
import { showWhole, tagOf } from '../../trace/text.js';
import { fieldSuffix } from '../../values/field-names.js';
import { type Json, termToJson } from '../../values/json.js';
import { effectsOf, showMove } from './describe.js';
import type { Node } from './neighbourhood.js';

/** In characters. */
const WIDTH = { title: 21, line: 28, head: 9 };
export const USUAL_LINES = 2;
/** How many of the cards that look like one are compared with it. */
const MOST_RIVALS = 8;
/** Among how many of its lines a card picks. */
const MOST_LINES = 50;

export interface Card {
  title: string;
  lines: string[];
}

function sharedLength(left: string, right: string): number {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return length;
}

/** Cuts a text to a width, around the place where it parts from the rival that is most like it. */
function cutAround(text: string, rivals: Iterable<string>, width: number): string {
  if (text.length <= width) return text;
  let parting = 0;
  for (const rival of rivals) if (rival !== text) parting = Math.max(parting, sharedLength(text, rival));
  const cut = (part: string, room: number): string => (part.length > room ? `${part.slice(0, room - 1)}…` : part);
  if (parting < width - 3) return cut(text, width);
  const room = width - WIDTH.head - 1;
  const from = Math.min(parting - Math.floor(room / 2), text.length - room);
  return `${text.slice(0, WIDTH.head)}…${cut(text.slice(from), room)}`;
}

/** A long field gives way to its value. */
function shortened(line: string): string {
  const [, field = '', value = ''] = line.match(/^((?:\['.*?'\]|\S)+)( [→=+(-].*)$/s) ?? [];
  const room = Math.max(WIDTH.head + 4, WIDTH.line - value.length);
  if (field.length <= room) return line;
  const tail = field.slice(1 - room);
  const wholeNames = tail.replace(/^[^.[]*\.?/, '');
  return `…${wholeNames.length < room / 2 ? tail : wholeNames}${value}`;
}

/** One long line takes the room of two. */
function fitted(lines: readonly string[], rivals: readonly string[]): string[] {
  const [line] = lines;
  const at = lines.length === 1 && line.length > WIDTH.line ? line.lastIndexOf(' ', WIDTH.line) : -1;
  if (at < 0) return lines.map((each) => cutAround(each, rivals, WIDTH.line));
  const rests = rivals.flatMap((rival) => (rival.startsWith(line.slice(0, at)) ? rival.slice(at + 1) : []));
  return [line.slice(0, at), cutAround(line.slice(at + 1), rests, WIDTH.line)];
}

function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => unknown): Item[][] {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()];
}

/** The items, with those first that stand in the fewest of the lists. */
function rarestFirst(items: readonly string[], lists: readonly (readonly string[])[]): string[] {
  const counts = new Map(items.map((item) => [item, lists.filter((list) => list.includes(item)).length]));
  return items.toSorted((left, right) => Number(counts.get(left)) - Number(counts.get(right)));
}

/** Lines such as `queue[0].port = 80`, one for each innermost value. */
function leavesOf(field: string, value: Json | undefined): string[] {
  if (Array.isArray(value) && value.length > 0) {
    return [
      `${field}.length = ${value.length}`,
      ...value.flatMap((item, at) => leavesOf(field + fieldSuffix(at), item)),
    ];
  }
  const fields = isObject(value) && !tagOf(value) ? Object.entries(value) : [];
  if (fields.length > 0) return fields.flatMap(([key, item]) => leavesOf(field + fieldSuffix(key), item));
  return [`${field} = ${value === undefined ? '(none)' : showWhole(value)}`];
}

/** The fewest lines that are true of a state and, between them, false of each rival. */
function distinctions(interpreter: Interpreter, { state }: Node, rivals: Node[]): string[] {
  const theirs: string[] = [];
  let open = rivals.map((rival) =>
    changesBetween(interpreter, rival.state, state).flatMap(({ field, before, after }) => {
      const shared = new Set(leavesOf(field, before));
      theirs.push(...[...shared].slice(0, MOST_LINES));
      return leavesOf(field, after).filter((line) => !shared.has(line));
    }),
  );
  const lines: string[] = [];
  while (lines.length < USUAL_LINES) {
    const [[best] = []] = groupBy(open.flat(), String).sort((left, right) => right.length - left.length);
    if (best === undefined) break;
    lines.push(cutAround(shortened(best), theirs.map(shortened), WIDTH.line));
    open = open.filter((each) => !each.includes(best));
  }
  return lines;
}

export const titleOf = (interpreter: Interpreter, { via, state }: Node): string => {
  if (via) return showMove(interpreter, via);
  return interpreter.starts.some((start) => start.state === state) ? 'initial state' : '… earlier steps';
};

export const effectsOn = (interpreter: Interpreter, { parent, via }: Node): string[] =>
  parent && via ? effectsOf(interpreter, parent.state, via) : [];

/** `remarkOn` gives a line that comes before all others. With pins, the lines are those fields. */
export function cardsOf(
  interpreter: Interpreter,
  nodes: readonly Node[],
  pins: readonly Field[],
  remarkOn: (node: Node) => string | undefined,
): Map<Node, Card> {
  const cards = new Map<Node, Card>();
  const firstLines = new Map<Node, string[]>();
  const linesOf = (node: Node): string[] => {
    if (pins.length === 0) return effectsOn(interpreter, node);
    const [model] = interpreter.pictureOf(node.state).items;
    return pins.map((pin) => `${pin.name} = ${showWhole(termToJson(pin.read(model)))}`);
  };
  for (const siblings of groupBy(nodes, ({ parent }) => parent)) {
    const titles = siblings.map((node) => titleOf(interpreter, node));
    const lists = siblings.map((node) => linesOf(node).slice(0, MOST_LINES).map(shortened));
    const rivals = [...new Set(lists.flat())];
    for (const [index, node] of siblings.entries()) {
      const own = [remarkOn(node) ?? [], rarestFirst(lists[index], lists)].flat().slice(0, USUAL_LINES);
      const lines =
        pins.length > 0 ? lists[index].map((line) => cutAround(line, rivals, WIDTH.line)) : fitted(own, rivals);
      firstLines.set(
        node,
        own.slice(0, 1).map((line) => cutAround(line, rivals, WIDTH.line)),
      );
      cards.set(node, { title: cutAround(titles[index], titles, WIDTH.title), lines });
    }
  }
  if (pins.length > 0) return cards;

  const lookAlikes = () => groupBy(cards, ([, card]) => JSON.stringify(card)).filter(({ length }) => length > 1);
  for (const group of lookAlikes()) {
    for (const [node, card] of group) {
      const rivals = group.flatMap(([rival]) => (rival === node ? [] : rival)).slice(0, MOST_RIVALS);
      const lines = distinctions(interpreter, node, rivals);
      card.lines = [...(firstLines.get(node) ?? []), ...lines].slice(-USUAL_LINES);
    }
  }
  // What those cannot tell apart gets a part of its id.
  for (const [{ id }, card] of lookAlikes().flat()) {
    card.title = `${cutAround(card.title, [], WIDTH.title - 5)} #${id.slice(-3)}`;
  }
  return cards;
}
