// Writes a .cjs file beside each compiled module that an entry point reaches. Only runners with a `require` of their own,
// such as Jest, get these: Node's takes the ES modules, so that `import` and `require` share one engine.
import { writeFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { rollup } from 'rollup';
import { entryPoints, root } from './entry-points.js';

const entries = entryPoints((conditions) => conditions.require);
const plugin = {
  name: 'everypath',
  // Paths lead where they do from the ES module, whose threads Node itself loads.
  resolveImportMeta: (_, { moduleId }) =>
    `require('node:url').pathToFileURL(require('node:path').join(__dirname, '${basename(moduleId)}')).href`,
};
const build = await rollup({
  input: entries,
  external: (specifier) => !specifier.startsWith('.') && !isAbsolute(specifier),
  treeshake: false,
  plugins: [plugin],
  logLevel: 'silent',
});
await build.write({
  dir: join(root, 'dist'),
  format: 'cjs',
  entryFileNames: '[name].cjs',
  preserveModules: true,
  preserveModulesRoot: join(root, 'dist'),
  dynamicImportInCjs: false,
  esModule: true,
  exports: 'named',
  externalLiveBindings: true,
});

// Before version 5.8, TypeScript does not know that an ES module can be required.
for (const entry of entries)
  writeFileSync(entry.replace(/js$/, 'd.cts'), `// @ts-ignore\nexport * from './index.js';\n`);
