import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type * as Esbuild from 'esbuild';
import { type TransformOptions, transformSync } from 'oxc-transform';
import { requirePeers } from '../../support/optional.js';
import { TYPESCRIPT } from '../find-file.js';
import { compilerOptionsOf, isInCommonJsProject } from '../project.js';
import { globalsModuleOf } from './facades.js';
import { isCommonJs, statementsOf } from './syntax.js';

export interface Stripped {
  code: string;
  /** Source maps as JSON, the last step first. */
  maps: string[];
  format: 'module' | 'commonjs';
}

const COMMON_JS_GLOBALS = ['require', '__dirname', '__filename'];
const IMPORT_ASSIGNMENT = 'Import assignment cannot be used';

function positionOf(source: string, byteOffset: number): string {
  const lines = Buffer.from(source)
    .toString('utf8', 0, byteOffset)
    .split(/\r\n?|\n/);
  return `${lines.length}:${lines[lines.length - 1].length + 1}`;
}

/** The settings that change what a class or JSX means. Other files do not pay for reading them. */
function settingsFor(path: string, source: string): TransformOptions {
  const isJsx = /x$/i.test(path);
  if (!isJsx && !(TYPESCRIPT.test(path) && /\bclass\b/.test(source))) return {};
  const { target = 'esnext', useDefineForClassFields, ...options } = compilerOptionsOf(path);
  const assignsFields = !(useDefineForClassFields ?? !/^es(\d|201\d|202[01])$/i.test(target));
  return {
    decorator: { legacy: options.experimentalDecorators, emitDecoratorMetadata: options.emitDecoratorMetadata },
    assumptions: { setPublicClassFields: assignsFields },
    typescript: { removeClassFieldsWithoutInitializer: assignsFields },
    jsx: { importSource: options.jsxImportSource },
  };
}

/** Oxc compiles only `experimentalDecorators`, and Node runs neither kind. */
function withoutStandardDecorators(path: string, stripped: Stripped): Stripped {
  if (!/(^|\s)(@[\p{ID_Start}$_(]|accessor )/u.test(stripped.code) || statementsOf(stripped.code)) return stripped;
  requirePeers(`${path} has standard decorators, and so`, 'esbuild');
  const esbuild: typeof Esbuild = createRequire(import.meta.url)('esbuild');
  const { code, map } = esbuild.transformSync(stripped.code, { supported: { decorators: false }, sourcemap: true });
  return { ...stripped, code, maps: [map, ...stripped.maps] };
}

/** A user's file as JavaScript that Node can run. */
export function stripTypes(url: string, source: string): Stripped {
  const path = fileURLToPath(url);
  const lang = `${TYPESCRIPT.test(path) ? 'ts' : 'js'}${/x$/i.test(path) ? 'x' : ''}` as 'ts';
  const format = /^export\s*=/m.test(source) || isCommonJs(source) ? 'commonjs' : 'module';
  const wantsGlobals = format === 'module' && /\brequire\b|__dirname|__filename/.test(source);
  const globals = wantsGlobals && isInCommonJsProject(path) ? COMMON_JS_GLOBALS : [];
  const { code, map, errors } = transformSync(path, source, {
    ...settingsFor(path, source),
    lang,
    sourceType: format,
    sourcemap: true,
    inject: Object.fromEntries(globals.map((name) => [name, [globalsModuleOf(url), name]])),
    define: source.includes('import.meta.env') ? { 'import.meta.env': 'process.env' } : undefined,
  });
  // Warnings count too: they mark syntax whose meaning the transform would change.
  const problem = errors.find(({ message }) => !(globals.length > 0 && message.includes(IMPORT_ASSIGNMENT)));
  if (problem) {
    throw new SyntaxError(`${problem.message} at ${path}:${positionOf(source, problem.labels[0]?.start ?? 0)}`);
  }
  return withoutStandardDecorators(path, { code, maps: [JSON.stringify(map)], format });
}
