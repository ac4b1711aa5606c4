// Finds and reads everything that a run is configured by.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import type { z } from 'zod';
import { readEnvFile, type Variables } from '../../lab/target/env.js';
import { didYouMean, misspelt } from '../../support/spelling.js';
import { CAPABILITY_NAMES } from '../plan/requirements.js';
import { loadScenarios } from './catalog.js';
import {
  type CapabilityProfile,
  capabilitiesSchema,
  type KnownDefect,
  knownDefectsSchema,
  type Suite,
  suiteSchema,
} from './config.js';
import { type Mistakes, readDocument, validated } from './document.js';
import { SCHEMA_VERSION } from './fields.js';
import { checkDefects, checkSelection } from './filter.js';
import type { Scenario } from './scenario.js';

export interface Sources {
  suiteFile?: string;
  root?: string;
  envFile?: string;
}

export interface Project {
  suite: Suite;
  profile?: CapabilityProfile;
  defects: KnownDefect[];
  scenarios: Scenario[];
  /** Of the content of every JSON file, whatever its layout and wherever its folder. */
  sha256: string;
}

const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve('everypath/package.json'));

function rootOf({ root, suiteFile }: Sources): string {
  if (root !== undefined) return root;
  const folder = suiteFile && dirname(resolve(suiteFile));
  const config = folder && [folder, dirname(folder)].find((each) => basename(each) === 'config');
  if (config && existsSync(join(config, '..', 'scenarios'))) return dirname(config);
  return existsSync('scenarios') && (suiteFile || existsSync(join('config', 'suites.json'))) ? '.' : PACKAGE_ROOT;
}

export function loadEnv(sources: Sources): Variables {
  const root = rootOf(sources);
  const file = sources.envFile ?? join(root === PACKAGE_ROOT ? '.' : root, '.env');
  return sources.envFile !== undefined || existsSync(file) ? readEnvFile(file) : {};
}

/** A profile describes a network, whatever the catalog needs of it. A misspelt name would leave the capability on. */
function checkProfile({ profile, scenarios }: Project, file: string, mistakes: Mistakes): void {
  const known = new Set([...CAPABILITY_NAMES, ...scenarios.flatMap(({ requires }) => requires)]);
  for (const [name, { enabled }] of Object.entries(profile?.capabilities ?? {})) {
    if (enabled || known.has(name) || !misspelt(name, known)) continue;
    const cause = `turns off what no target has and no scenario requires${didYouMean(name, known)}`;
    mistakes.note({ file, path: ['capabilities', name] }, cause);
  }
}

/** What could be read. It is whole only if there were no mistakes. */
export function loadProject(sources: Sources, mistakes: Mistakes): Project {
  const root = rootOf(sources);
  const inConfig = (name: string): string => join(root, 'config', name);
  const hash = createHash('sha256');
  const read = (file: string): Record<string, unknown> => {
    const document = readDocument(file);
    hash.update(JSON.stringify(document));
    return document;
  };
  const load = <Schema extends z.ZodType>(schema: Schema, file: string): z.output<Schema> | undefined =>
    mistakes.attempt(() => validated(schema, read(file), { file, path: [] }));
  const optional = <Schema extends z.ZodType>(schema: Schema, name: string): z.output<Schema> | undefined =>
    existsSync(inConfig(name)) ? load(schema, inConfig(name)) : undefined;

  const suite =
    (sources.suiteFile === undefined ? optional(suiteSchema, 'suites.json') : load(suiteSchema, sources.suiteFile)) ??
    suiteSchema.parse({ schema_version: SCHEMA_VERSION, suite_id: 'everything' });
  const profile = optional(capabilitiesSchema, 'capabilities.json');
  const defects = optional(knownDefectsSchema, 'known-defects.json')?.items ?? [];
  const isConfigWhole = mistakes.count === 0;
  const scenarios = mistakes.attempt(() => loadScenarios(join(root, 'scenarios'), read, mistakes)) ?? [];
  const project = { suite, profile, defects, scenarios, sha256: hash.digest('hex') };
  // A name may be that of something which could not be read.
  const isWhole = mistakes.count === 0;
  const ids = defects.map(({ id }) => id.toLowerCase());
  for (const { known_defect_id: id, at } of isConfigWhole ? scenarios : []) {
    if (!id || ids.includes(id.toLowerCase())) continue;
    mistakes.note(at('known_defect_id'), `there is no known defect "${id}"${didYouMean(id, ids)}`);
  }
  if (!isWhole) return project;
  checkDefects(defects, scenarios, inConfig('known-defects.json'), mistakes);
  checkProfile(project, inConfig('capabilities.json'), mistakes);
  checkSelection(suite, scenarios, sources.suiteFile ?? inConfig('suites.json'), mistakes);
  return project;
}
