// What the tsconfig.json and package.json around a user's file say about it.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve } from 'node:path';
import type * as Tsconfig from 'get-tsconfig';
import { decodeText } from '../support/decode.js';
import { messageOf, UserError } from '../support/errors.js';

type CompilerOptions = NonNullable<Tsconfig.TsConfigJsonResolved['compilerOptions']>;

const library = (): typeof Tsconfig => createRequire(import.meta.url)('get-tsconfig');
const parsed = new Map<string, Tsconfig.TsConfigResult>();

export function nearest(file: string, ...names: string[]): string | undefined {
  const folder = dirname(file);
  const found = names.map((name) => join(folder, name)).find(existsSync);
  return found ?? (folder === file || folder.endsWith('node_modules') ? undefined : nearest(folder, ...names));
}

function configAt(path: string): Tsconfig.TsConfigResult {
  try {
    if (!parsed.has(path)) parsed.set(path, { path, config: library().parseTsconfig(path) });
    return parsed.get(path) as Tsconfig.TsConfigResult;
  } catch (error) {
    throw new UserError(`${path} cannot be used: ${messageOf(error)}`);
  }
}

/** The nearest configuration, or else the one among its `references` that includes the file. */
function configOf(file: string): Tsconfig.TsConfigResult | undefined {
  const path = nearest(file, 'tsconfig.json', 'jsconfig.json');
  if (path === undefined) return undefined;
  const own = configAt(path);
  const referenced = (own.config.references ?? [])
    .map((reference) => resolve(dirname(path), reference.path))
    .map((target) => (target.endsWith('.json') ? target : join(target, 'tsconfig.json')))
    .filter(existsSync)
    .map(configAt);
  if (referenced.length === 0) return own;
  // A model may lie outside all that they include, and its author still expects their aliases.
  return (
    [own, ...referenced].find((each) => library().createFilesMatcher(each)(file)) ??
    [own, ...referenced].find(({ config }) => config.compilerOptions?.paths) ??
    own
  );
}

export const compilerOptionsOf = (file: string): CompilerOptions => configOf(file)?.config.compilerOptions ?? {};

/** Where `paths` and `baseUrl` say to look for a bare specifier, in order. */
export function aliasesOf(specifier: string, file: string): string[] {
  const config = configOf(file);
  return (config && library().createPathsMatcher(config)?.(specifier)) || [];
}

/** Whether TypeScript and bundlers would give a file `require`, `__dirname` and their meaning of a default import. */
export function isInCommonJsProject(file: string): boolean {
  if (/\.[cm][jt]s$/i.test(file)) return /\.c[jt]s$/i.test(file);
  const manifest = nearest(file, 'package.json');
  return manifest === undefined || JSON.parse(decodeText(readFileSync(manifest))).type !== 'module';
}

/** Self-contained stand-ins for the settings of these files, by path, with which copies of them load alike. */
export function settingsOf(files: Iterable<string>): Map<string, string> {
  const settings = new Map<string, string>();
  for (const file of files) {
    const manifest = nearest(file, 'package.json');
    const isModule = manifest && !isInCommonJsProject(manifest);
    if (manifest) settings.set(manifest, JSON.stringify({ type: isModule ? 'module' : undefined }));
    const found = configOf(file);
    if (!found) continue;
    const path = nearest(file, 'tsconfig.json', 'jsconfig.json') as string;
    const near = (target: string): string => `./${relative(dirname(path), target).replaceAll('\\', '/')}`;
    const { paths = {}, baseUrl, ...options } = found.config.compilerOptions ?? {};
    const compilerOptions = {
      ...options,
      baseUrl: baseUrl && near(resolve(dirname(found.path), baseUrl)),
      paths: Object.fromEntries(Object.keys(paths).map((pattern) => [pattern, aliasesOf(pattern, file).map(near)])),
    };
    settings.set(path, JSON.stringify({ compilerOptions }));
  }
  return settings;
}
