// A suite's `selection` and the known defects, held against the catalog.
import { didYouMean, misspelt } from '../../support/spelling.js';
import type { KnownDefect, Suite } from './config.js';
import { mistakeAt, type Place, within } from './document.js';
import type { Scenario } from './scenario.js';

export function whyLeftOut({ scenario_id, tags }: Scenario, { selection }: Suite): string | undefined {
  const id = scenario_id.toLowerCase();
  const { include_scenario_ids: included, exclude_scenario_ids: excluded } = selection;
  if (excluded.includes(id)) return 'the suite excludes its id';
  if (included.length > 0 && !included.includes(id)) return 'the suite does not list its id';
  const unwanted = selection.exclude_tags.find((tag) => tags.includes(tag));
  if (unwanted) return `the suite excludes the tag ${unwanted}`;
  const absent = selection.include_tags.find((tag) => !tags.includes(tag));
  return absent && `the suite asks for the tag ${absent}`;
}

const idsOf = (scenarios: readonly Scenario[]) =>
  new Set(scenarios.map(({ scenario_id }) => scenario_id.toLowerCase()));
const tagsOf = (scenarios: readonly Scenario[]) => new Set(scenarios.flatMap(({ tags }) => tags));

function requireKnown(names: readonly string[], place: Place, noun: string, known: ReadonlySet<string>): void {
  for (const [index, name] of names.entries()) {
    if (!known.has(name))
      throw mistakeAt(within(place, index), `no scenario has the ${noun} "${name}"${didYouMean(name, known)}`);
  }
}

/** A rule about a tag may stand ready for scenarios to come, so only one that looks misspelt is refused. */
function refuseMisspeltTags(names: readonly string[], place: Place, known: ReadonlySet<string>): void {
  const awaited = names.filter((name) => !misspelt(name, known));
  requireKnown(names, place, 'tag', new Set([...known, ...awaited]));
}

/** A slip here would run a scenario that is known to do harm. */
export function checkDefects(defects: readonly KnownDefect[], scenarios: readonly Scenario[], file: string): void {
  const [ids, tags] = [idsOf(scenarios), tagsOf(scenarios)];
  for (const [index, { matching }] of defects.entries()) {
    const place: Place = { file, path: ['items', index, 'matching'] };
    requireKnown(matching.scenario_ids, within(place, 'scenario_ids'), 'id', ids);
    refuseMisspeltTags(matching.tags, within(place, 'tags'), tags);
  }
}

/** A slip here would leave scenarios out, and the run would pass without them, or run what was to be left out. */
export function checkSelection(suite: Suite, scenarios: readonly Scenario[], file: string): void {
  const place: Place = { file, path: ['selection'] };
  const { selection } = suite;
  for (const field of ['include_scenario_ids', 'exclude_scenario_ids'] as const)
    requireKnown(selection[field], within(place, field), 'id', idsOf(scenarios));
  requireKnown(selection.include_tags, within(place, 'include_tags'), 'tag', tagsOf(scenarios));
  refuseMisspeltTags(selection.exclude_tags, within(place, 'exclude_tags'), tagsOf(scenarios));
  if (scenarios.every((scenario) => whyLeftOut(scenario, suite))) {
    const hint = suite.selection.include_tags.length > 1 ? '; a scenario needs all of include_tags' : '';
    throw mistakeAt(place, `leaves out every scenario${hint}`);
  }
}
