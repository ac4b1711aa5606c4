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
import { mistakeAt, readDocument, validated } from './document.js';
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

export function loadProject(sources: Sources): Project {
  const root = rootOf(sources);
  const hash = createHash('sha256');
  const read = (file: string): object => {
    const document = readDocument(file);
    hash.update(JSON.stringify(document));
    return document;
  };
  const load = <Schema extends z.ZodType>(schema: Schema, file: string): z.output<Schema> =>
    validated(schema, read(file), { file, path: [] });
  const optional = <Schema extends z.ZodType>(schema: Schema, name: string): z.output<Schema> | undefined => {
    const file = join(root, 'config', name);
    return existsSync(file) ? load(schema, file) : undefined;
  };

  const suite =
    (sources.suiteFile === undefined ? optional(suiteSchema, 'suites.json') : load(suiteSchema, sources.suiteFile)) ??
    suiteSchema.parse({ schema_version: SCHEMA_VERSION, suite_id: 'everything' });
  const profile = optional(capabilitiesSchema, 'capabilities.json');
  const defects = optional(knownDefectsSchema, 'known-defects.json')?.items ?? [];
  const scenarios = loadScenarios(join(root, 'scenarios'), read);
  const ids = defects.map(({ id }) => id.toLowerCase());
  for (const { known_defect_id: id, at } of scenarios) {
    if (!id || ids.includes(id.toLowerCase())) continue;
    throw mistakeAt(at('known_defect_id'), `there is no known defect "${id}"${didYouMean(id, ids)}`);
  }
  checkDefects(defects, scenarios, join(root, 'config', 'known-defects.json'));
  // A profile describes a network, whatever the catalog needs of it. A misspelt name would leave the capability on.
  const known = new Set([...CAPABILITY_NAMES, ...scenarios.flatMap(({ requires }) => requires)]);
  for (const [name, { enabled }] of Object.entries(profile?.capabilities ?? {})) {
    if (enabled || known.has(name) || !misspelt(name, known)) continue;
    const place = { file: join(root, 'config', 'capabilities.json'), path: ['capabilities', name] };
    throw mistakeAt(place, `turns off what no target has and no scenario requires${didYouMean(name, known)}`);
  }
  checkSelection(suite, scenarios, sources.suiteFile ?? join(root, 'config', 'suites.json'));
  return { suite, profile, defects, scenarios, sha256: hash.digest('hex') };
}
