import { createRequire } from 'node:module';
import type Remapping from '@jridgewell/remapping';
import type MagicString from 'magic-string';
import { TYPESCRIPT } from '../find-file.js';
import { lowerPrivate } from './lower-private.js';
import { stripTypes } from './strip-types.js';
import { withoutTypeExports } from './type-exports.js';

function withMap(code: string, maps: readonly string[], url: string): string {
  const remap = (): typeof Remapping => createRequire(import.meta.url)('@jridgewell/remapping');
  const map = maps.length > 1 ? remap()([...maps], () => null) : JSON.parse(maps[0]);
  const inlineMap = Buffer.from(JSON.stringify({ ...map, sources: [url] })).toString('base64');
  return `${code}\n//# sourceMappingURL=data:application/json;base64,${inlineMap}`;
}

/** A variable by which execute/outside knows a user's function, without the cost of listing all scripts. */
const USER_MARK = '\n;let everypath$user; () => everypath$user;';

const mapOf = (text: MagicString): string => text.generateMap({ hires: 'boundary' }).toString();

/** A user's file with no types and no `#names`. */
export function compileModule(url: string, text: string): { source: string; format: 'module' | 'commonjs' } {
  const { code: stripped, maps, format } = stripTypes(url, text);
  const code = TYPESCRIPT.test(url) ? withoutTypeExports(url, stripped) : stripped;
  const lowered = lowerPrivate(code, format);
  return { format, source: withMap(`${lowered ?? code}${USER_MARK}`, lowered ? [mapOf(lowered), ...maps] : maps, url) };
}

/** JavaScript with no `#names`, or nothing if it had none. */
export function compileDependency(url: string, source: string, format: 'module' | 'commonjs'): string | undefined {
  const lowered = lowerPrivate(source, format);
  return lowered && withMap(lowered.toString(), [mapOf(lowered)], url);
}
