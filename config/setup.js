// Builds a checkout, after installing its dependencies if node_modules is missing or differs from the lock file.
// It may use only Node itself.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const read = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'));

function isInstalled([folder, { version, optional }]) {
  const manifest = `${folder}/package.json`;
  // Optional packages are mostly the binaries of other platforms.
  return existsSync(new URL(manifest, root)) ? read(manifest).version === version : optional;
}

function run(command) {
  // Standard output is left to the program that this sets up.
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// An installed package has no lock file, and comes built.
if (existsSync(new URL('package-lock.json', root))) {
  const locked = Object.entries(read('package-lock.json').packages).filter(([folder]) => folder !== '');
  if (!locked.every(isInstalled)) {
    console.error('Installing dependencies…');
    run('npm ci --include=dev --include=optional --ignore-scripts --no-audit --no-fund --loglevel=error');
  }
  run('npm run -s build');
}
