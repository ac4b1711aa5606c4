import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { messageOf, UserError } from '../../support/errors.js';
import { expandEntry } from './compact.js';
import { describePlace, mistakeAt, type Place, validated, within } from './document.js';
import { expandCases } from './expansion.js';
import { type Catalog, catalogSchema, type Definition, fullSchema, type Overrides, type Scenario } from './scenario.js';

const MAX_SCENARIOS = 100_000;

/** `written` holds the fields that stand at `place` in the file. */
function settle(definition: Definition, place: Place, written: object, group = 'ungrouped'): Scenario {
  const { scenario_id, implementation_reason, unsupported_status, client, steps } = definition;
  const at = (...keys: PropertyKey[]): Place => (keys[0] in written ? within(place, ...keys) : place);
  const implementation_status =
    unsupported_status ||
    (definition.implementation_status ?? (implementation_reason ? 'DECLARATIVE_ONLY' : 'EXECUTABLE'));
  if (implementation_status === 'DECLARATIVE_ONLY' && !implementation_reason?.trim()) {
    throw mistakeAt(within(place, 'implementation_reason'), 'is needed when the scenario is DECLARATIVE_ONLY');
  }
  if (client && steps) throw mistakeAt(at('steps'), 'a scenario has a client or steps, and not both');
  if (implementation_status === 'EXECUTABLE' && !client && !steps) {
    throw mistakeAt(within(place, 'client'), 'is missing, and an EXECUTABLE scenario needs a client or steps');
  }
  return {
    title: scenario_id,
    enabled: true,
    independent: true,
    coverage_group: group,
    ...definition,
    implementation_status,
    tags: [...new Set(definition.tags)],
    requires: [...new Set(definition.requires)],
    at,
  };
}

function scenariosOfCatalog(catalog: Catalog, top: Place): Scenario[] {
  const { defaults, catalog_id } = catalog;
  const compact = (id: string, entry: Overrides, place: Place): Scenario =>
    settle(expandEntry(id, entry, defaults, catalog_id, place), place, entry);
  const listed = catalog.scenarios.map((entry, index) => {
    const place = within(top, 'scenarios', index);
    if ('schema_version' in entry) return settle(entry, place, entry, catalog_id);
    return compact('id' in entry ? entry.id : entry.scenario_id, entry, place);
  });
  const generated = (['exhaustive', 'pairwise'] as const).flatMap((kind) =>
    [catalog[kind] ?? []].flat().flatMap((expansion, index) => {
      const place = Array.isArray(catalog[kind]) ? within(top, kind, index) : within(top, kind);
      return expandCases(kind, expansion, place).map(([id, entry]) => compact(id, entry, within(place, 'base')));
    }),
  );
  if (listed.length + generated.length === 0) throw mistakeAt(top, 'needs scenarios, exhaustive or pairwise');
  return [...listed, ...generated];
}

function scenarioFiles(folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((name) => name.replaceAll(sep, '/'))
      .filter((name) => /(?<!\.trace)\.json$/i.test(name) && !/(^|\/)\./.test(name))
      .sort();
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UserError(`the folder ${folder} ${isMissing ? 'does not exist' : `cannot be read: ${messageOf(error)}`}`);
  }
}

/** Every scenario under a folder, in the order of its files' paths. */
export function loadScenarios(folder: string, read: (file: string) => object): Scenario[] {
  const byId = new Map<string, Scenario>();
  for (const name of scenarioFiles(folder)) {
    const top = { file: join(folder, name), path: [] };
    const document = read(top.file);
    const isCatalog = 'catalog_id' in document || (/\.catalog\.json$/i.test(name) && !('scenario_id' in document));
    const scenarios = isCatalog
      ? scenariosOfCatalog(validated(catalogSchema, document, top), top)
      : [settle(validated(fullSchema, document, top), top, document)];
    for (const scenario of scenarios) {
      const { scenario_id, at } = scenario;
      const earlier = byId.get(scenario_id.toLowerCase());
      if (earlier) throw mistakeAt(at(), `the id "${scenario_id}" is already used by ${describePlace(earlier.at())}`);
      byId.set(scenario_id.toLowerCase(), scenario);
    }
    if (byId.size > MAX_SCENARIOS) throw mistakeAt(top, `takes the catalog past ${MAX_SCENARIOS} scenarios`);
  }
  if (byId.size === 0) throw new UserError(`the folder ${folder} holds no scenarios`);
  return [...byId.values()];
}
