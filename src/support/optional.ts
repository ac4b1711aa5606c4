import { createRequire } from 'node:module';
import { UserError } from './errors.js';

/** What to say when `feature` lacks these optional peers. The versions are those that the project is tested with. */
export function installAdvice(feature: string, packages: readonly string[]): string {
  const { devDependencies } = createRequire(import.meta.url)('everypath/package.json');
  const wanted = packages.map((name) => `${name}@${/0\.\d+|\d+/.exec(devDependencies[name])}`);
  return `${feature} needs ${packages.join(' and ')}; run: npm install --save-dev ${wanted.join(' ')}`;
}

export function isInstalled(name: string): boolean {
  try {
    createRequire(import.meta.url).resolve(name);
    return true;
  } catch {
    return false;
  }
}

/** Call it before loading packages that are not installed for everyone. */
export function requirePeers(feature: string, ...packages: string[]): void {
  if (!packages.every(isInstalled)) throw new UserError(installAdvice(feature, packages));
}
