import { existsSync } from 'node:fs';
import { loadDefault } from '../../load/load.js';
import { didYouMean } from '../../support/spelling.js';
import { createProxyBridgeTarget } from '../proxybridge/target.js';
import { createLabTarget } from '../router/lab-target.js';
import { TargetError } from './errors.js';
import type { Target, TargetFactory, TargetOptions } from './target.js';

const BUILT_IN = new Map<string, TargetFactory>([
  ['lab', createLabTarget],
  ['proxybridge', (options) => createProxyBridgeTarget(options)],
]);

/** A built-in target by its name, or the one that a file's default export makes. It starts nothing. */
export async function createTarget(nameOrFile = 'lab', options: TargetOptions = {}): Promise<Target> {
  const builtIn = BUILT_IN.get(nameOrFile.toLowerCase());
  if (builtIn) return builtIn(options);
  if (!/[./\\]/.test(nameOrFile) && !existsSync(nameOrFile)) {
    throw new TargetError('usage', `there is no target "${nameOrFile}"${didYouMean(nameOrFile, BUILT_IN.keys())}`);
  }
  const factory = await loadDefault('target', nameOrFile);
  const target = typeof factory === 'function' ? await factory(options) : undefined;
  if (typeof target?.start === 'function' && target.capabilities && target.network) return target;
  throw new TargetError('usage', `${nameOrFile} must default-export a function that makes a Target`);
}
