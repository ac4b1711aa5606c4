import { createHash } from 'node:crypto';
import { appendFileSync, fstatSync, readSync } from 'node:fs';
import type { Section } from '../../search/pipeline.js';

/*
 * A file of sections, after a first line that names the format and its version. A section is two 32-bit little-endian
 * lengths, a head of JSON, a body of bytes, and the SHA-256 of all that.
 */
const LENGTHS_BYTES = 8;
const DIGEST_BYTES = 32;

export interface Saved {
  head: { kind: string };
  body: Uint8Array;
  checksum: string;
}

export class DamagedFile extends Error {}

/** Gives its checksum. */
export function appendSection(path: string, { head, body = new Uint8Array(0) }: Section): string {
  const text = Buffer.from(JSON.stringify(head));
  const lengths = Buffer.alloc(LENGTHS_BYTES);
  lengths.writeUInt32LE(text.length, 0);
  lengths.writeUInt32LE(body.length, 4);
  const digest = createHash('sha256').update(lengths).update(text).update(body).digest();
  for (const bytes of [Buffer.concat([lengths, text]), body, digest]) appendFileSync(path, bytes);
  return digest.toString('hex');
}

/** Each section from `position` on, once its checksum is found right. Throws `DamagedFile`. */
export function* readSections(file: number, position: number): Generator<Saved> {
  const { size } = fstatSync(file);
  let at = position;
  const read = (length: number): Buffer => {
    if (at + length > size) throw new DamagedFile('it is cut off');
    // A buffer of its own is aligned for any typed array.
    const bytes = Buffer.from(new ArrayBuffer(length));
    for (let done = 0; done < length; ) {
      const count = readSync(file, bytes, done, length - done, at + done);
      if (count === 0) throw new DamagedFile('it is cut off');
      done += count;
    }
    at += length;
    return bytes;
  };
  while (at < size) {
    const start = at;
    const lengths = read(LENGTHS_BYTES);
    const text = read(lengths.readUInt32LE(0));
    const body = read(lengths.readUInt32LE(4));
    const digest = createHash('sha256').update(lengths).update(text).update(body).digest();
    if (!digest.equals(read(DIGEST_BYTES))) throw new DamagedFile(`the checksum of its part at byte ${start} is wrong`);
    yield { head: JSON.parse(text.toString()), body, checksum: digest.toString('hex') };
  }
}
