import type { Shape } from '../../execute/slots/shape.js';

/** An array or record that user code may write to, the branch that it stands for, and what it held before. */
export interface Compared {
  readonly object: object;
  readonly branch: Shape;
  readonly expected: unknown[];
  /** For a record. */
  readonly names: readonly string[] | undefined;
}

/** V8 does not optimise much longer functions. */
const ITEMS_PER_FUNCTION = 256;

type Part = (found?: number) => number;

function linesFor({ branch }: Compared, list: number): string[] {
  const shapes = branch.children as readonly Shape[];
  const lines = shapes.map(({ slot, children }, index) => {
    const key = JSON.stringify(branch.keys[index]?.value ?? index);
    const [now, before] = [`object${list}[${key}]`, `expected${list}[${index}]`];
    if (children) return `if (${now} !== ${before}) return -1;`;
    return `if (!is(item = ${now}, ${before})) { if (takes(${slot}, item)) ${now} = ${before}; else changed[found++] = ${slot}; }`;
  });
  const sameKeys =
    branch.kind === 'array'
      ? `if (object${list}.length !== ${shapes.length}) return -1;`
      : `at = 0; for (const name in object${list}) if (name !== names${list}[at++]) return -1; if (at !== ${shapes.length}) return -1;`;
  return [sameKeys, ...lines];
}

/**
 * Makes a function that lists the slots whose items changed, and gives their number, or -1 if a branch was replaced or
 * changed its keys. An item that `takes` accepts is put back instead. It is generated, from numbers and quoted names
 * alone, because V8 compares quickly only at a place in the code that has seen one kind of value.
 */
export function comparerOf(
  lists: readonly Compared[],
  changed: Int32Array,
  takes: (slot: number, item: unknown) => boolean,
): () => number {
  const lines = lists.flatMap((each, list) => linesFor(each, list).map((code) => ({ list, code })));
  const parts: Part[] = [];
  for (let from = 0; from < lines.length; from += ITEMS_PER_FUNCTION) {
    const chunk = lines.slice(from, from + ITEMS_PER_FUNCTION);
    const names = [...new Set(chunk.map(({ list }) => list))].map(
      (list) => `const { object: object${list}, expected: expected${list}, names: names${list} } = lists[${list}];`,
    );
    const body = `${names.join('\n')} return (found = 0) => { let item, at; ${chunk.map(({ code }) => code).join('\n')} return found; };`;
    try {
      parts.push(
        new Function('lists', 'changed', 'takes', `'use strict'; const { is } = Object; ${body}`)(
          lists,
          changed,
          takes,
        ),
      );
    } catch (error) {
      // Where code may not be generated, every run counts as one that the plain state cannot judge.
      if (error instanceof EvalError) return () => -1;
      throw error;
    }
  }
  if (parts.length === 1) return parts[0];
  return () => {
    let found = 0;
    for (let part = 0; part < parts.length && found >= 0; part++) found = parts[part](found);
    return found;
  };
}
