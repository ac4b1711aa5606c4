// A suite's `selection` and the known defects, held against the catalog.
import { didYouMean, misspelt } from '../../support/spelling.js';
import type { KnownDefect, Suite } from './config.js';
import { type Mistakes, type Place, within } from './document.js';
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

function checkerOf(scenarios: readonly Scenario[], mistakes: Mistakes) {
  const known = { id: idsOf(scenarios), tag: tagsOf(scenarios) };
  /** A rule about a tag may stand ready for scenarios to come. With `mayAwait`, only a misspelt one is refused. */
  return (names: readonly string[], place: Place, noun: 'id' | 'tag', mayAwait = false): void => {
    for (const [index, name] of names.entries()) {
      if (known[noun].has(name) || (mayAwait && !misspelt(name, known[noun]))) continue;
      mistakes.note(within(place, index), `no scenario has the ${noun} "${name}"${didYouMean(name, known[noun])}`);
    }
  };
}

/** A slip here would run a scenario that is known to do harm. */
export function checkDefects(
  defects: readonly KnownDefect[],
  scenarios: readonly Scenario[],
  file: string,
  mistakes: Mistakes,
): void {
  const requireKnown = checkerOf(scenarios, mistakes);
  for (const [index, { matching }] of defects.entries()) {
    const place: Place = { file, path: ['items', index, 'matching'] };
    requireKnown(matching.scenario_ids, within(place, 'scenario_ids'), 'id');
    requireKnown(matching.tags, within(place, 'tags'), 'tag', true);
  }
}

/** A slip here would leave scenarios out, and the run would pass without them, or run what was to be left out. */
export function checkSelection(suite: Suite, scenarios: readonly Scenario[], file: string, mistakes: Mistakes): void {
  const place: Place = { file, path: ['selection'] };
  const { selection } = suite;
  const requireKnown = checkerOf(scenarios, mistakes);
  const before = mistakes.count;
  for (const field of ['include_scenario_ids', 'exclude_scenario_ids'] as const)
    requireKnown(selection[field], within(place, field), 'id');
  requireKnown(selection.include_tags, within(place, 'include_tags'), 'tag');
  requireKnown(selection.exclude_tags, within(place, 'exclude_tags'), 'tag', true);
  if (mistakes.count === before && scenarios.every((scenario) => whyLeftOut(scenario, suite))) {
    const hint = selection.include_tags.length > 1 ? '; a scenario needs all of include_tags' : '';
    mistakes.note(place, `leaves out every scenario${hint}`);
  }
}
