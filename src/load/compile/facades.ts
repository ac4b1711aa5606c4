// Small modules that give an import the meaning that it has for TypeScript and bundlers, where Node's is narrower.
import { fileURLToPath } from 'node:url';
import { isInCommonJsProject } from '../project.js';
import { linksOf, statementsOf } from './syntax.js';

const quote = JSON.stringify;
const moduleOf = (code: string): string => `data:text/javascript,${encodeURIComponent(code)}`;

export const globalsModuleOf = (url: string): string =>
  moduleOf(`import { createRequire } from 'node:module'; import { dirname } from 'node:path';
    export const __filename = ${quote(fileURLToPath(url))}, __dirname = dirname(__filename);
    export const require = createRequire(__filename);`);

/** What code compiled from `experimentalDecorators` imports. The library of these would add a megabyte to an install. */
const DECORATOR_HELPERS: Record<string, string> = {
  decorate: `(decorators, target, ...member) => {
    const [key, given] = member;
    const first = member.length === 0 ? target : given === null ? Object.getOwnPropertyDescriptor(target, key) : given;
    const apply = (last, each) => (member.length === 0 ? each?.(last) : each?.(target, key, last)) || last;
    const result = decorators.reduceRight(apply, first);
    if (member.length > 0 && result) Object.defineProperty(target, key, result);
    return result;
  }`,
  decorateParam: '(index, decorator) => (target, key) => void decorator(target, key, index)',
  decorateMetadata: '(key, value) => Reflect.metadata?.(key, value)',
};

export function decoratorHelperOf(specifier: string): string | undefined {
  const helper = DECORATOR_HELPERS[/^@oxc-project\/runtime\/helpers\/(\w+)$/.exec(specifier)?.[1] ?? ''];
  return helper && moduleOf(`export default ${helper};`);
}

const exportsOf = (names: Iterable<string>, valueAt: (key: string) => string): string =>
  [...new Set(names)]
    .map((name, index) => `const _${index} = ${valueAt(quote(name))}; export { _${index} as ${quote(name)} };`)
    .join('\n');

const linksTo = (specifier: string, code: string) =>
  linksOf(statementsOf(code) ?? []).filter((link) => link.specifier === specifier);

/** Node finds only those exports of CommonJS that are assigned in a few plain ways. `code` is that of `parent`. */
export function commonJsFacade(target: string, specifier: string, parent: string, code: string): string {
  const names = linksTo(specifier, code).flatMap(({ name, local = '' }) => {
    if (name !== '*') return name;
    const uses = code.matchAll(/([\w$]+)\.(?=([\w$]+))/g);
    return [...uses].flatMap(([, object, member]) => (object === local ? member : []));
  });
  const unwraps = isInCommonJsProject(fileURLToPath(parent));
  return moduleOf(`import whole from ${quote(target)}; export * from ${quote(target)};
    export default ${unwraps ? 'whole?.__esModule ? whole.default : ' : ''}whole;
    ${exportsOf(
      names.filter((name) => name !== 'default'),
      (key) => `whole?.[${key}]`,
    )}`);
}

/** A name that a file passes on from a package may be that of a type. Nothing, if it passes none on. */
export function typesFacade(target: string, specifier: string, code: string): string | undefined {
  const links = /^export \{ /m.test(code) ? linksTo(specifier, code) : [];
  const names = links.flatMap(({ name, isPassedOn }) =>
    name === 'default' || (isPassedOn && name !== '*') ? name : [],
  );
  if (!links.some(({ isPassedOn }) => isPassedOn) || links.some(({ name }) => name === '*')) return undefined;
  return moduleOf(`import * as all from ${quote(target)}; export * from ${quote(target)};
    ${exportsOf(names, (key) => `all[${key}]`)}`);
}
