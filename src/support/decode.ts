import { readFileSync, statSync } from 'node:fs';
import { messageOf, UserError } from './errors.js';

/** Editors save text as UTF-8, or as UTF-16 with a byte-order mark. */
export const encodingOf = (start: Buffer): string =>
  ({ fffe: 'utf-16le', feff: 'utf-16be' })[start.toString('hex', 0, 2)] ?? 'utf-8';

/** The byte-order mark is dropped. */
export function decodeText(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** The text of a file that a user wrote. An error calls the file `name`. */
export function readText(file: string, maxMib: number, name = file): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > maxMib * 2 ** 20) throw new Error(`it is larger than the limit of ${maxMib} MiB`);
    return decodeText(readFileSync(file));
  } catch (error) {
    const isMissing = (error as NodeJS.ErrnoException).code === 'ENOENT';
    throw new UserError(`${name} ${isMissing ? 'does not exist' : `cannot be read: ${messageOf(error)}`}`);
  }
}
