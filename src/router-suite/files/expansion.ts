// The `exhaustive` and `pairwise` parts of a catalog, as the compact entries that they stand for.
import { didYouMean } from '../../support/spelling.js';
import { isObject } from '../../support/validate.js';
import { everyRow, pairwiseRows, productSize } from './combinations.js';
import { transitionOf } from './compact.js';
import { mistakeAt, type Place, quoted, validated, within } from './document.js';
import { identifier } from './fields.js';
import { type Expansion, type Overrides, overridesSchema } from './scenario.js';

const MAX_DIMENSIONS = 16;
const MAX_CASES = 10_000;
const FIELDS = overridesSchema.shape;

type Case = Record<string, unknown>;

const isField = (name: string): name is keyof typeof FIELDS => Object.hasOwn(FIELDS, name);
const textOf = (value: unknown): string => String(value).toLowerCase();

function slugOf(value: unknown): string {
  const words = textOf(value)
    .replace('->', ' to ')
    .match(/[a-z0-9]+/g);
  return words?.join('-') ?? '';
}

function substituted(value: unknown, values: Case): unknown {
  if (Array.isArray(value)) return value.map((item) => substituted(item, values));
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, field]) => [name, substituted(field, values)]));
  }
  const name = typeof value === 'string' ? /^\{(\w+)\}$/.exec(value)?.[1].toLowerCase() : undefined;
  return name && Object.hasOwn(values, name) ? values[name] : value;
}

function checkDimensions({ base, dimensions }: Expansion, least: number, place: Place): void {
  const names = Object.keys(dimensions);
  if (names.length < least || names.length > MAX_DIMENSIONS) {
    throw mistakeAt(place, `expected from ${least} to ${MAX_DIMENSIONS} dimensions`);
  }
  const baseText = JSON.stringify(base).toLowerCase();
  for (const [name, values] of Object.entries(dimensions)) {
    if (!isField(name) && !baseText.includes(`"{${name}}"`)) {
      const hint = didYouMean(name, Object.keys(FIELDS));
      throw mistakeAt(within(place, name), `is not a known field, and base has no "{${name}}"${hint}`);
    }
    if (isField(name) && name in base && String(base[name]).toLowerCase() !== `{${name}}`) {
      throw mistakeAt(within(place, name), 'is given in base too, where it would have no effect');
    }
    for (const [index, value] of values.entries()) {
      const at = within(place, name, index);
      if (values.map(textOf).indexOf(textOf(value)) < index) throw mistakeAt(at, `repeats ${quoted(value)}`);
      if (isField(name)) validated(FIELDS[name], value, at);
      if (name === 'transition') transitionOf(String(value), at);
    }
  }
}

/** The fields that an expansion gives its cases, and where. One that `base` takes a value from has its effect there. */
export function fieldsOf({ base, dimensions }: Expansion, place: Place): [name: string, place: Place][] {
  const baseText = JSON.stringify(Object.entries(base).filter(([name]) => !(name in dimensions))).toLowerCase();
  const isTaken = (name: string): boolean =>
    (name === 'transition' ? [name, 'second'] : [name]).some((each) => baseText.includes(`"{${each}}"`));
  return Object.keys({ ...base, ...dimensions })
    .filter((name) => !(name in dimensions && isTaken(name)))
    .map((name) => [name, within(place, name in dimensions ? 'dimensions' : 'base', name)]);
}

function executionOf({ execution }: Expansion, fields: Case): Overrides {
  if (!execution) return {};
  const { supported_values, gated_status, unsupported_reason, mock_fixture_id } = execution;
  const isSupported = Object.entries(supported_values).every(([name, values]) =>
    values.map(textOf).includes(textOf(fields[name])),
  );
  return isSupported
    ? { implementation_status: 'EXECUTABLE', implementation_reason: '', mock_fixture_id }
    : { implementation_status: gated_status, implementation_reason: unsupported_reason };
}

export function expandCases(
  kind: 'exhaustive' | 'pairwise',
  expansion: Expansion,
  place: Place,
): [string, Overrides][] {
  const isPairwise = kind === 'pairwise';
  checkDimensions(expansion, isPairwise ? 2 : 1, within(place, 'dimensions'));
  // Values in the order of their text give each numbered id the case that it has in the PowerShell runner.
  const dimensions = Object.entries(expansion.dimensions).map(([name, values]) => ({
    name,
    values: isPairwise ? values.toSorted((a, b) => (textOf(a) < textOf(b) ? -1 : 1)) : values,
  }));
  const sizes = dimensions.map(({ values }) => values.length);
  if (!isPairwise && productSize(sizes) > MAX_CASES) {
    throw mistakeAt(within(place, 'dimensions'), `gives more than the limit of ${MAX_CASES} cases; use pairwise`);
  }
  return (isPairwise ? pairwiseRows(sizes) : everyRow(sizes)).map((row, index) => {
    const chosen = dimensions.map(({ name, values }, dimension) => [name, values[row[dimension]]] as const);
    const fields = Object.fromEntries(chosen.filter(([name]) => isField(name)));
    const [first, second] = transitionOf(fields.transition as string | undefined, place) ?? [];
    const base = substituted(expansion.base, { ...(first && { first, second }), ...Object.fromEntries(chosen) });
    const suffix = isPairwise
      ? [String(index + 1).padStart(3, '0')]
      : chosen.map(([name, value]) => (name === 'family' ? `ipv${value}` : slugOf(value)));
    const entry = { ...(base as Case), ...fields };
    return [
      validated(identifier, [expansion.id_prefix, ...suffix].join('-'), within(place, 'id_prefix')),
      validated(
        overridesSchema,
        { ...entry, ...executionOf(expansion, { ...entry, ...Object.fromEntries(chosen) }) },
        within(place, 'base'),
      ),
    ];
  });
}
