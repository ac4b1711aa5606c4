import { inTemporaryFolder, measureCheck, median, type Search } from './measure.js';
import { buildVerifier, measureVerifier } from './spin.js';
import type { Findings, Settings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

interface Case {
  name: string;
  parameter: string;
  full: number;
  quick: number;
  /** For a model that is not one of the classics, and so has no twin for SPIN. */
  folder?: string;
}

/** What the reduction must achieve. A space that is `vast` is too large for SPIN and for the plain search. */
type CachedCase = Case & { target?: 'states' | 'time'; vast?: true };

const CACHED: readonly CachedCase[] = [
  { name: 'indexer', parameter: 'threads', full: 8, quick: 4, target: 'states' },
  { name: 'indexer', parameter: 'threads', full: 12, quick: 12, target: 'states', vast: true },
  { name: 'readers', parameter: 'readers', full: 10, quick: 4 },
  { name: 'election', parameter: 'members', full: 10, quick: 5, target: 'states', folder: 'bench/models' },
  { name: 'two-phase', parameter: 'managers', full: 8, quick: 4, target: 'time' },
  { name: 'sliding-window', parameter: 'capacity', full: 4, quick: 2, target: 'time' },
];

/** With the number of classes, by size. */
const STATELESS: readonly (Case & { classes: (size: number) => number })[] = [
  { name: 'readers', parameter: 'readers', full: 8, quick: 4, classes: (n) => 2 ** n },
  { name: 'readers', parameter: 'readers', full: 16, quick: 8, classes: (n) => 2 ** n },
  { name: 'lastzero', parameter: 'writers', full: 15, quick: 5, classes: (n) => (n + 3) * 2 ** (n - 2) },
  { name: 'indexer', parameter: 'threads', full: 15, quick: 12, classes: (n) => 8 ** (n - 11) },
  { name: 'election', parameter: 'members', full: 10, quick: 5, classes: () => 1, folder: 'bench/models' },
];

const MOST_STATES = 0.01;
const MOST_TIME = 5;
const VAST_STATES = 200_000;

async function checkCase(each: Case, size: number, runs: number, flags: string[]): Promise<Search> {
  const { name, parameter, folder = 'models/classic' } = each;
  const all: Search[] = [];
  const options = ['--workers', '1', '--param', `${parameter}=${size}`, ...flags];
  while (all.length < runs) all.push(await measureCheck(`${folder}/${name}.ts`, options));
  return median(all);
}

function verifyCase({ name }: Case, size: number): Promise<Search> {
  return inTemporaryFolder(async (folder) =>
    measureVerifier(await buildVerifier(name, size, folder, true), { hashBits: 22, maxDepth: 200_000 }),
  );
}

/** Fails unless the plain search is cut at that many states, which shows that the space has more. */
async function showVast(each: Case, size: number): Promise<string | undefined> {
  try {
    await checkCase(each, size, 1, ['--reduction', 'none', '--max-states', `${VAST_STATES}`]);
  } catch (error) {
    if (/exit code 3/.test((error as Error).message)) return undefined;
    throw error;
  }
  return `${each.name} has no more than ${VAST_STATES} states`;
}

const showSearch = (search: Search): string => `${showCount(search.states)} states, ${showCost(search)}`;

async function cachedRow(each: CachedCase, { quick, runs = 1 }: Settings, errors: string[]) {
  const size = quick ? each.quick : each.full;
  const ours = await checkCase(each, size, runs, ['--reduction', 'dpor']);
  const plain = each.vast ? undefined : await checkCase(each, size, runs, ['--reduction', 'none']);
  const error = each.vast && (await showVast(each, size));
  if (error) errors.push(error);
  const share = ours.states / (plain?.states ?? VAST_STATES);
  const time = plain && ours.seconds / plain.seconds;
  const targets = {
    states: showTarget(`under ${MOST_STATES * 100}% of the states`, share < MOST_STATES),
    time: showTarget(`at most ${MOST_TIME}x the time`, (time ?? Infinity) <= MOST_TIME),
  };
  return {
    model: `${each.name}, ${each.parameter}=${size}`,
    'SPIN, reducing': plain && !each.folder ? showSearch(await verifyCase(each, size)) : '',
    plain: plain ? showSearch(plain) : `over ${showCount(VAST_STATES)} states`,
    dpor: showSearch(ours),
    states: `${plain ? '' : 'under '}${(share * 100).toPrecision(3)}%`,
    time: time ? `${time.toFixed(2)}x` : '',
    target: each.target && !quick ? targets[each.target] : '',
  };
}

async function compare(settings: Settings): Promise<Findings> {
  const { rows, errors }: Findings = { rows: [], errors: [] };
  for (const each of CACHED) rows.push(await cachedRow(each, settings, errors));
  for (const each of STATELESS) {
    const size = settings.quick ? each.quick : each.full;
    const search = await checkCase(each, size, settings.runs ?? 1, ['--reduction', 'dpor', '--no-cache']);
    const { executions } = JSON.parse(search.stdout);
    const model = `${each.name}, ${each.parameter}=${size}, no cache`;
    if (executions !== each.classes(size)) errors.push(`${model}: ${executions} executions, not ${each.classes(size)}`);
    const dpor = `${showCount(executions)} execution${executions === 1 ? '' : 's'}, ${showCost(search)}`;
    rows.push({ model, 'SPIN, reducing': '', plain: '', dpor, states: '', time: '', target: '' });
  }
  return { rows, errors };
}

export const dpor: Suite = {
  method:
    "The whole everypath process on one thread, with --reduction dpor and without, beside SPIN's compiled verifier " +
    "with its own partial-order reduction on. States and time are the reduced search's over the plain one's.",
  run: compare,
};
