import { availableParallelism } from 'node:os';
import { Channel } from '../search/threads/channel.js';
import { kernelCode } from '../state/kernel.js';

const waiting: Channel[] = [];

const launch = (): Channel => new Channel(new URL('./thread.js', import.meta.url), kernelCode());

/** Gives idle cores a head start: these threads load the engine while this one loads the model, and touch no file of the user's. */
export function startThreadsEarly(workers: number): void {
  while (waiting.length < Math.min(workers, availableParallelism()) - 1) waiting.push(launch().holdProcess(false));
}

export const newThread = (): Channel => waiting.pop()?.holdProcess(true) ?? launch();
