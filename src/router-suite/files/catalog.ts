import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { messageOf, UserError } from '../../support/errors.js';
import { stepsOf } from './client-steps.js';
import { expandEntry } from './compact.js';
import { describePlace, type Mistakes, mistakeAt, type Place, validated, within } from './document.js';
import { type Fields, refuseIdleField, type Use } from './effects.js';
import { expandCases, fieldsOf } from './expansion.js';
import {
  type Catalog,
  catalogSchema,
  type Definition,
  entrySchema,
  fullSchema,
  type Overrides,
  type Scenario,
} from './scenario.js';

const MAX_SCENARIOS = 100_000;

const sendsNothing = ({ profile_expectation }: Definition): boolean =>
  profile_expectation === 'invalid-missing-proxy-config';
const isExecutable = ({ implementation_status }: Scenario): boolean => implementation_status === 'EXECUTABLE';
const effectOf = (definition: Definition): unknown => [
  definition.rule_set,
  sendsNothing(definition) || stepsOf(definition),
];

/** What an executable scenario asks for that its client cannot do, or that another of its fields rules out. */
function refuseConflicts(scenario: Scenario): void {
  const { client = {}, timeout_ms, at } = scenario;
  const { mode, protocol = 'TCP', close_mode = 'graceful' } = client;
  if (close_mode === 'server-close' || close_mode === 'reset') {
    throw mistakeAt(at('client', 'close_mode'), `the client cannot close by ${close_mode}; mark it DECLARATIVE_ONLY`);
  }
  if (mode === 'curl' && protocol !== 'TCP') throw mistakeAt(at('client', 'protocol'), 'curl sends only TCP');
  if (timeout_ms && timeout_ms !== (client.timeout_ms ?? timeout_ms)) {
    throw mistakeAt(at('client', 'timeout_ms'), "would have no effect beside the scenario's own timeout_ms");
  }
  const unused = sendsNothing(scenario) && (['steps', 'assertions'] as const).find((name) => scenario[name]?.length);
  if (unused)
    throw mistakeAt(at(unused), `${unused} would have no effect, since profile_expectation says to send nothing`);
}

/** `written` holds the fields that stand at `place` in the file. */
function settle(definition: Definition, place: Place, written: object, group = 'ungrouped'): Scenario {
  const { scenario_id, implementation_reason, unsupported_status, client, steps } = definition;
  const at = (...keys: PropertyKey[]): Place => {
    // A compact entry holds its client's fields itself.
    const path = keys[0] === 'client' && !('client' in written) ? keys.slice(1) : keys;
    return path[0] in written ? within(place, ...path) : place;
  };
  const implementation_status =
    unsupported_status ||
    (definition.implementation_status ?? (implementation_reason ? 'DECLARATIVE_ONLY' : 'EXECUTABLE'));
  if (implementation_status === 'DECLARATIVE_ONLY' && !implementation_reason?.trim()) {
    throw mistakeAt(within(place, 'implementation_reason'), 'is needed when the scenario is DECLARATIVE_ONLY');
  }
  if (client && steps) throw mistakeAt(at('steps'), 'a scenario has a client or steps, and not both');
  if (implementation_status === 'EXECUTABLE' && !client && !steps && !sendsNothing(definition)) {
    throw mistakeAt(within(place, 'client'), 'is missing, and an EXECUTABLE scenario needs a client or steps');
  }
  const scenario = {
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
  if (isExecutable(scenario)) refuseConflicts(scenario);
  return scenario;
}

function settleFull(
  definition: Definition,
  place: Place,
  written: object,
  mistakes: Mistakes,
  group?: string,
): Scenario {
  const scenario = settle(definition, place, written, group);
  const { client = {}, profile_expectation } = definition;
  const use: Use = {
    fields: { ...client, profile_expectation },
    effectOf: (fields) =>
      effectOf({ ...definition, client: fields, profile_expectation: fields.profile_expectation } as Definition),
  };
  if (isExecutable(scenario))
    for (const name of Object.keys(client))
      mistakes.attempt(() => refuseIdleField(name, within(place, 'client', name), [use]));
  return scenario;
}

function scenariosOfCatalog(document: Record<string, unknown>, top: Place, mistakes: Mistakes): Scenario[] {
  const before = mistakes.count;
  // Each entry is read apart, so that a mistake in one hides none in another.
  const written = Array.isArray(document.scenarios) ? document.scenarios : undefined;
  const entries = (written ?? []).map((entry, index) =>
    mistakes.attempt(() => validated(entrySchema, entry, within(top, 'scenarios', index))),
  );
  const catalog: Catalog = validated(catalogSchema, written ? { ...document, scenarios: [] } : document, top);
  const { defaults, catalog_id } = catalog;
  const executables: { entry: Overrides; use: Use }[] = [];
  /** The scenarios of entries that were written in one place. */
  const compact = (entries: [string, Overrides][], place: Place, written: [string, Place][]): Scenario[] => {
    const uses: Use[] = [];
    const scenarios = entries.map(([id, entry]) => {
      const scenario = settle(expandEntry(id, entry, defaults, catalog_id, place), place, entry);
      const use = {
        fields: { ...defaults, ...entry },
        effectOf: (fields: Fields) => effectOf(expandEntry(id, fields, {}, catalog_id, place)),
      };
      if (isExecutable(scenario)) executables.push({ entry, use });
      if (isExecutable(scenario)) uses.push(use);
      return scenario;
    });
    for (const [name, at] of written) mistakes.attempt(() => refuseIdleField(name, at, uses));
    return scenarios;
  };
  const scenariosOf = (entry: Catalog['scenarios'][number], place: Place): Scenario[] => {
    if ('schema_version' in entry) {
      const missed = Object.keys(defaults).find((name) => !(name in entry || name in (entry.client ?? {})));
      if (missed) throw mistakeAt(place, `is a full scenario, on which defaults.${missed} would have no effect`);
      return [settleFull(entry, place, entry, mistakes, catalog_id)];
    }
    const written = Object.keys(entry).map((name): [string, Place] => [name, within(place, name)]);
    return compact([['id' in entry ? entry.id : entry.scenario_id, entry]], place, written);
  };
  const listed = entries.map(
    (entry, index) => entry && mistakes.attempt(() => scenariosOf(entry, within(top, 'scenarios', index))),
  );
  const generated = (['exhaustive', 'pairwise'] as const).flatMap((kind) =>
    [catalog[kind] ?? []].flat().map((expansion, index) => {
      const place = Array.isArray(catalog[kind]) ? within(top, kind, index) : within(top, kind);
      return mistakes.attempt(() =>
        compact(expandCases(kind, expansion, place), within(place, 'base'), fieldsOf(expansion, place)),
      );
    }),
  );
  const scenarios = [...listed, ...generated].flatMap((each) => each ?? []);
  // A default may be meant for an entry that could not be read.
  if (mistakes.count > before) return scenarios;
  for (const name of Object.keys(defaults)) {
    const heirs = executables.filter(({ entry }) => !(name in entry)).map(({ use }) => use);
    mistakes.attempt(() => refuseIdleField(name, within(top, 'defaults', name), heirs));
  }
  if (scenarios.length === 0) throw mistakeAt(top, 'needs scenarios, exhaustive or pairwise');
  return scenarios;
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

/** Every scenario under a folder that can be read, in the order of its files' paths. */
export function loadScenarios(
  folder: string,
  read: (file: string) => Record<string, unknown>,
  mistakes: Mistakes,
): Scenario[] {
  const byId = new Map<string, Scenario>();
  const scenariosIn = (top: Place): Scenario[] => {
    const document = read(top.file);
    const isCatalog = 'catalog_id' in document || (/\.catalog\.json$/i.test(top.file) && !('scenario_id' in document));
    return isCatalog
      ? scenariosOfCatalog(document, top, mistakes)
      : [settleFull(validated(fullSchema, document, top), top, document, mistakes)];
  };
  const add = (scenario: Scenario): void => {
    const { scenario_id, at } = scenario;
    const earlier = byId.get(scenario_id.toLowerCase());
    if (earlier) throw mistakeAt(at(), `the id "${scenario_id}" is already used by ${describePlace(earlier.at())}`);
    byId.set(scenario_id.toLowerCase(), scenario);
  };
  const names = scenarioFiles(folder);
  if (names.length === 0) throw new UserError(`the folder ${folder} holds no scenarios`);
  for (const name of names) {
    const top = { file: join(folder, name), path: [] };
    for (const scenario of mistakes.attempt(() => scenariosIn(top)) ?? []) mistakes.attempt(() => add(scenario));
    if (byId.size > MAX_SCENARIOS) throw mistakeAt(top, `takes the catalog past ${MAX_SCENARIOS} scenarios`);
  }
  return [...byId.values()];
}
