// `export { Shape } from './shapes'` does not say that Shape is a type. As TypeScript does, this looks in the other file.
import type * as Ast from 'acorn';
import { findFile, isFile, readSource, TYPESCRIPT } from '../find-file.js';
import { stripTypes } from './strip-types.js';
import { declaredBy, isCommonJs, linksOf, nameOf, statementsOf } from './syntax.js';

type Statements = Ast.Program['body'];

const byText = new Map<string, Statements | undefined>();

function statementsAt(url: string): Statements | undefined {
  const source = readSource(url);
  if (!byText.has(source)) {
    const { code, format } = stripTypes(url, source);
    byText.set(source, format === 'commonjs' || isCommonJs(code) ? undefined : statementsOf(code));
  }
  return byText.get(source);
}

const isDeclarations = (url: string): boolean =>
  !isFile(url) && ['.d.ts', '/index.d.ts'].some((ending) => isFile(url.replace(/\.js$/, '') + ending));

/** Whether what `parent` imports surely has no value of that name. `seen` ends cycles of `export *`. */
function lacks(specifier: string, parent: string, name: string, seen = new Set<string>()): boolean {
  const url = findFile(specifier, parent);
  if (url === undefined) return false;
  if (isDeclarations(url) || seen.has(`${url} ${name}`)) return true;
  seen.add(`${url} ${name}`);
  const statements = TYPESCRIPT.test(url) && isFile(url) && statementsAt(url);
  if (!statements || statements.some((statement) => declaredBy(statement).includes(name))) return false;
  for (const statement of statements) {
    if (statement.type !== 'ExportNamedDeclaration') continue;
    const listed = statement.specifiers.find(({ exported }) => nameOf(exported) === name);
    if (listed) return isType(statement, listed, statements, url, seen);
  }
  const stars = statements.flatMap((it) => (it.type === 'ExportAllDeclaration' && !it.exported ? it.source : []));
  return name === 'default' || stars.every((source) => lacks(nameOf(source), url, name, seen));
}

function isType(
  { source }: Ast.ExportNamedDeclaration,
  { local }: Ast.ExportSpecifier,
  statements: Statements,
  url: string,
  seen?: Set<string>,
): boolean {
  const link = source
    ? { specifier: nameOf(source), name: nameOf(local) }
    : linksOf(statements).find((each) => each.local === nameOf(local));
  return link !== undefined && link.name !== '*' && lacks(link.specifier, url, link.name, seen);
}

/** Blanks the types that compiled code passes on, so that nothing else moves. */
export function withoutTypeExports(url: string, code: string): string {
  const statements = (/^export \{ /m.test(code) && statementsOf(code)) || [];
  const blanks: Ast.Node[] = [];
  const locals = new Set<string>();
  for (const statement of statements) {
    if (statement.type !== 'ExportNamedDeclaration') continue;
    const types = statement.specifiers.filter((listed) => isType(statement, listed, statements, url));
    blanks.push(...(types.length > 0 && types.length === statement.specifiers.length ? [statement] : types));
    if (!statement.source) for (const { local } of types) locals.add(nameOf(local));
  }
  for (const statement of statements) {
    if (statement.type !== 'ImportDeclaration') continue;
    const types = statement.specifiers.filter(({ local }) => locals.has(local.name));
    blanks.push(...(types.length > 0 && types.length === statement.specifiers.length ? [statement] : types));
  }
  return blanks.reduce((text, { start, end }) => {
    const stop = text[end] === ',' ? end + 1 : end;
    return text.slice(0, start) + text.slice(start, stop).replace(/[^\n]/g, ' ') + text.slice(stop);
  }, code);
}
