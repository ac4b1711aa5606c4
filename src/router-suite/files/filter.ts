// A suite's `selection`, held against the catalog.
import { didYouMean } from '../../support/spelling.js';
import type { Suite } from './config.js';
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

/** A slip here would leave scenarios out, and the run would pass without them. */
export function checkSelection(suite: Suite, scenarios: readonly Scenario[], file: string): void {
  const place: Place = { file, path: ['selection'] };
  const requireKnown = (field: keyof Suite['selection'], noun: string, known: ReadonlySet<string>): void => {
    for (const [index, name] of suite.selection[field].entries()) {
      if (known.has(name)) continue;
      throw mistakeAt(within(place, field, index), `no scenario has the ${noun} "${name}"${didYouMean(name, known)}`);
    }
  };
  requireKnown('include_scenario_ids', 'id', new Set(scenarios.map(({ scenario_id }) => scenario_id.toLowerCase())));
  requireKnown('include_tags', 'tag', new Set(scenarios.flatMap(({ tags }) => tags)));
  if (scenarios.every((scenario) => whyLeftOut(scenario, suite))) {
    const hint = suite.selection.include_tags.length > 1 ? '; a scenario needs all of include_tags' : '';
    throw mistakeAt(place, `leaves out every scenario${hint}`);
  }
}
