import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type Remapping from '@jridgewell/remapping';
import type MagicString from 'magic-string';
import { transformSync } from 'oxc-transform';
import { TYPESCRIPT } from './find-file.js';
import { lowerPrivate } from './lower-private.js';

function positionOf(source: string, byteOffset: number): string {
  const lines = Buffer.from(source)
    .toString('utf8', 0, byteOffset)
    .split(/\r\n?|\n/);
  return `${lines.length}:${lines[lines.length - 1].length + 1}`;
}

function withMap(code: string, map: object | undefined, url: string): string {
  const inlineMap = Buffer.from(JSON.stringify({ ...map, sources: [url] })).toString('base64');
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${inlineMap}`;
}

/** A variable by which execute/outside knows a user's function, without the cost of listing all scripts. */
const USER_MARK = '\n;let everypath$user; () => everypath$user;';

const mapOf = (text: MagicString): object => text.generateMap({ hires: 'boundary' });

/** A user's file as an ES module with no types and no `#names`. */
export function compileModule(url: string, source: string): string {
  const path = fileURLToPath(url);
  const lang = TYPESCRIPT.test(path.toLowerCase()) ? 'ts' : 'js';
  const { code, map, errors } = transformSync(path, source, { lang, sourceType: 'module', sourcemap: true });
  // Warnings count too: they mark syntax whose meaning the transform would change.
  const [problem] = errors;
  if (problem) {
    throw new SyntaxError(`${problem.message} at ${path}:${positionOf(source, problem.labels[0]?.start ?? 0)}`);
  }
  const lowered = lowerPrivate(code, 'module');
  if (!lowered) return withMap(code + USER_MARK, map, url);
  const remap: typeof Remapping = createRequire(import.meta.url)('@jridgewell/remapping');
  return withMap(
    lowered.toString() + USER_MARK,
    remap([JSON.stringify(mapOf(lowered)), JSON.stringify(map)], () => null),
    url,
  );
}

/** JavaScript with no `#names`, or nothing if it had none. */
export function compileDependency(url: string, source: string, format: 'module' | 'commonjs'): string | undefined {
  const lowered = lowerPrivate(source, format);
  return lowered && withMap(lowered.toString(), mapOf(lowered), url);
}
