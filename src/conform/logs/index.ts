import type { validate as loaded } from './validate.js';

export type { Log, LogEntry } from './read.js';
export type { ValidateOptions, ValidateResult } from './validate.js';

/** Whether some path of the model explains a log. It loads on its first call, since every check loads this file. */
export const validate: typeof loaded = async (...args) => (await import('./validate.js')).validate(...args);
