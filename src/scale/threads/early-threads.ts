import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { kernelCode } from '../../execute/kernel.js';
import { Channel } from './channel.js';

const waiting: Channel[] = [];

const manifest = (): string => createRequire(import.meta.url).resolve('everypath/package.json');

const launch = (): Channel => new Channel(new URL('./dist/src/run/thread.js', pathToFileURL(manifest())), kernelCode());

/** These threads load the engine while this one loads the model. They touch no file of the user's. */
export function startThreadsEarly(workers: number): void {
  while (waiting.length < Math.min(workers, availableParallelism()) - 1) waiting.push(launch().holdProcess(false));
}

export const newThread = (): Channel => waiting.pop()?.holdProcess(true) ?? launch();
