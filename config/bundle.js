// Joins the compiled modules that every check loads into one file, as Node takes longer to find them one by one than to
// check a small model. Each of them is left as a re-export, so a module is the same one however it is imported.
// Measured on Node 20 with a model of 288 states: 0.5 s of processor time with this step, and 0.9 s without it.
import { writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { rollup } from 'rollup';

const compiled = (path) => join(import.meta.dirname, '..', 'dist', 'src', path);

const ROOTS = ['index.js', 'cli/commands/check.js', 'cli/parse.js', 'cli/supervise.js'].map(compiled);
/** The threads of the module hooks and of the watchdog load these, and should load no more. */
const APART = [
  'support/errors.js',
  'support/optional.js',
  'load/find-file.js',
  'load/project.js',
  'load/private-members.js',
  'support/decode.js',
  'execute/watchdog/seats.js',
].map(compiled);
/** It lies in run/, so that paths from `import.meta.url` lead where they did. */
const BUNDLE = compiled('run/bundle.js');

const specifierOf = (file, importer) => `./${relative(dirname(importer), file).replaceAll(sep, '/')}`;

/** Follows static imports by path. Every other import stays one. */
function resolveImport(specifier, importer, isDynamic) {
  if (!importer) return null;
  if (!specifier.startsWith('.')) return { id: specifier, external: true };
  const file = resolve(dirname(importer), specifier);
  return isDynamic || APART.includes(file) ? { id: specifierOf(file, BUNDLE), external: true } : file;
}

function bundleFrom(input, hooks) {
  const plugin = {
    name: 'everypath',
    resolveId: (specifier, importer) => resolveImport(specifier, importer, false),
    resolveDynamicImport: (specifier, importer) =>
      typeof specifier === 'string' ? resolveImport(specifier, importer, true) : null,
    ...hooks,
  };
  return rollup({ input, treeshake: false, plugins: [plugin], logLevel: 'silent' });
}

const modules = [];
await bundleFrom(ROOTS, { moduleParsed: ({ id, exports }) => void modules.push({ id, exports }) });
modules.sort((left, right) => (left.id < right.id ? -1 : 1));

const reexport = (pairs, file, importer) =>
  `export { ${pairs.map((pair) => pair.join(' as ')).join(', ')} } from '${specifierOf(file, importer)}';\n`;
const aliasesOf = (index) => modules[index].exports.map((name) => [name, `${name}_${index}`]);

writeFileSync(BUNDLE, modules.map(({ id }, index) => reexport(aliasesOf(index), id, BUNDLE)).join(''));
await (await bundleFrom(BUNDLE)).write({ file: BUNDLE });
modules.forEach(({ id }, index) => {
  const pairs = aliasesOf(index).map((pair) => pair.reverse());
  writeFileSync(id, reexport(pairs, BUNDLE, id));
});
