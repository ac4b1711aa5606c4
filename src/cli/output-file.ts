import { writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UserError } from '../support/errors.js';
import { makeFolder } from '../trace/folders.js';

/** Refuses, before any search, an output path that is a slip for one of the user's programs. */
export function refuseSourceOutput(flag: string, path: string | undefined): void {
  if (path === undefined || !/\.[cm]?[jt]s$/i.test(path)) return;
  throw new UserError(`--${flag} takes the file to write, and ${path} is named like source code`);
}

export function writeOutput(path: string, text: string): void {
  try {
    makeFolder(dirname(resolve(path)));
    writeFileSync(path, text);
  } catch (error) {
    throw new UserError(`could not write ${path}: ${messageOf(error)}`);
  }
}
