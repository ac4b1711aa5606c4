// The Informal Trace Format of Apalache and Quint: https://apalache-mc.org/docs/adr/015adr-trace.html
import type { Interpreter } from '../execute/interpreter.js';
import { picturesOf } from '../values/content.js';
import type { Json } from '../values/json.js';
import { TermStore } from '../values/terms/store.js';
import type { Term } from '../values/terms/term.js';
import { jsonByLines } from './file.js';
import { stateOf, type Walk } from './narrate.js';

/** Quint's name for the variable that holds the action. */
const ACTION_TAKEN = 'mbt::actionTaken';
/** And for what it chose: a record of options, with the same fields in every state. */
const PICKS = 'mbt::nondetPicks';
const NONE = { tag: 'None', value: { '#tup': [] } };

/** ITF has no null and no fractions, and Quint writes every integer as a big one. */
function primitiveToItf(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'bigint' || Number.isInteger(value)) return { '#bigint': String(BigInt(value as number)) };
  return { '#unserializable': String(value) };
}

/** Field names that start with `#` are reserved. */
const isRecord = ({ kind, keys }: Term): boolean =>
  (kind === 'record' || kind === 'Record') && !keys.some(({ value }) => String(value).startsWith('#'));

const entriesOf = ({ keys, items }: Term): Json[][] => keys.map((key, index) => [toItf(key), toItf(items[index])]);

function toItf(term: Term): Json {
  if (term.kind === 'primitive') return primitiveToItf(term.value);
  if (isRecord(term)) return Object.fromEntries(entriesOf(term));
  if (term.kind === 'object') return { tag: term.type as string, value: toItf(term.items[0]) };
  if (/map|record|bag/i.test(term.kind)) return { '#map': entriesOf(term) };
  return /^(value)?set$/i.test(term.kind) ? { '#set': term.items.map(toItf) } : term.items.map(toItf);
}

export function itfText(interpreter: Interpreter, walk: Walk, description: string): string {
  const { name, actions } = interpreter.program;
  const taken = ['init', ...walk.transitions.map(({ action }) => actions[action].name)];
  const models = taken.map((_, steps) => interpreter.pictureOf(stateOf(interpreter, walk, steps)).items[0]);
  // Every state must give every variable, so a model whose top-level fields come and go is one variable.
  const fieldsOf = ({ keys }: Term): string[] => keys.map(({ value }) => String(value)).sort();
  const fields = fieldsOf(models[0]);
  const isSpread =
    !fields.some((field) => field === ACTION_TAKEN || field === PICKS) &&
    models.every((model) => isRecord(model) && JSON.stringify(fieldsOf(model)) === JSON.stringify(fields));
  const store = new TermStore();
  const chosen = (values: unknown[]): Json[] =>
    picturesOf(
      store,
      values,
      values.map(() => 'choice'),
    ).map(toItf);
  const choices = [[], ...walk.transitions.map((step) => chosen(step.choices))];
  const longest = choices.reduce((most, each) => (each.length > most.length ? each : most));
  const states = models.map((model, index) => ({
    '#meta': { index },
    ...(isSpread ? (toItf(model) as object) : { state: toItf(model) }),
    [ACTION_TAKEN]: taken[index],
    [PICKS]: Object.fromEntries(
      longest.map((_, at) => [
        `choice${at + 1}`,
        at in choices[index] ? { tag: 'Some', value: choices[index][at] } : NONE,
      ]),
    ),
  }));
  const vars = [...(isSpread ? fields : ['state']), ACTION_TAKEN, PICKS];
  // An ITF loop lists each of its states once, so it starts one step after ours, which ends where it began.
  const loop = walk.loop === undefined ? {} : { loop: Math.min(walk.loop + 1, walk.transitions.length) };
  return jsonByLines({ '#meta': { format: 'ITF', source: name, description }, vars, ...loop }, 'states', states);
}
