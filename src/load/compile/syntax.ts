// What a module imports and exports.
import { createRequire } from 'node:module';
import type * as Ast from 'acorn';

export const hasModuleSyntax = (source: string): boolean =>
  /(^|[;}])\s*(import(\s+[\w$]|\s*[{*'"])|export(\s+[a-z]|\s*[{*]))/m.test(source);

export const isCommonJs = (source: string): boolean =>
  /\bmodule\.exports\b|\bexports\.\w+\s*=|\bexports, ['"]__esModule/.test(source) && !hasModuleSyntax(source);

/** Nothing, for code that does not parse. Node is the judge of that. */
export function statementsOf(code: string): Ast.Program['body'] | undefined {
  const { parse }: typeof Ast = createRequire(import.meta.url)('acorn');
  try {
    return parse(code, { ecmaVersion: 'latest', sourceType: 'module' }).body;
  } catch {
    return undefined;
  }
}

export const nameOf = (node: Ast.Identifier | Ast.Literal): string =>
  node.type === 'Identifier' ? node.name : String(node.value);

/** A name that a module takes from another. */
export interface Link {
  specifier: string;
  /** `*` for the whole namespace. */
  name: string;
  local?: string;
  /** Whether it is exported again, which is how the name of a type can outlive the types. */
  isPassedOn: boolean;
}

export function linksOf(statements: Ast.Program['body']): Link[] {
  const exports = statements.filter((statement) => statement.type === 'ExportNamedDeclaration');
  const passedOn = exports.flatMap(({ source, specifiers }) =>
    source ? [] : specifiers.map((it) => nameOf(it.local)),
  );
  return statements.flatMap((statement): Link[] => {
    if (statement.type === 'ExportNamedDeclaration' && statement.source) {
      const specifier = nameOf(statement.source);
      return statement.specifiers.map(({ local }) => ({ specifier, name: nameOf(local), isPassedOn: true }));
    }
    if (statement.type !== 'ImportDeclaration') return [];
    return statement.specifiers.map((it) => ({
      specifier: nameOf(statement.source),
      name:
        it.type === 'ImportSpecifier' ? nameOf(it.imported) : it.type === 'ImportDefaultSpecifier' ? 'default' : '*',
      local: it.local.name,
      isPassedOn: passedOn.includes(it.local.name),
    }));
  });
}

function namesIn(pattern: Ast.Pattern | null): string[] {
  if (pattern?.type === 'Identifier') return [pattern.name];
  if (pattern?.type === 'ArrayPattern') return pattern.elements.flatMap(namesIn);
  if (pattern?.type === 'RestElement') return namesIn(pattern.argument);
  if (pattern?.type === 'AssignmentPattern') return namesIn(pattern.left);
  if (pattern?.type !== 'ObjectPattern') return [];
  return pattern.properties.flatMap((it) => namesIn(it.type === 'Property' ? it.value : it));
}

/** The names that a statement exports by declaring them. */
export function declaredBy(statement: Ast.Program['body'][number]): string[] {
  if (statement.type === 'ExportDefaultDeclaration') return ['default'];
  if (statement.type === 'ExportAllDeclaration') return statement.exported ? [nameOf(statement.exported)] : [];
  const declaration = statement.type === 'ExportNamedDeclaration' && statement.declaration;
  if (!declaration) return [];
  return declaration.type === 'VariableDeclaration'
    ? declaration.declarations.flatMap(({ id }) => namesIn(id))
    : [declaration.id.name];
}
