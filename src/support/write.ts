// The one way in which a file is written over. write-file-atomic is not used: it takes a short write for a whole one.
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  fstatSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { makeFolder } from './folders.js';

const STANDARD_STREAMS = [1, 2];
const DESCRIPTOR = /^\/(dev|proc\/[^/]+)\/fd\//;

/** Where a chain of links ends, even if nothing is there yet. */
function targetOf(path: string): string {
  const real = join(realpathSync.native(dirname(path)), basename(path));
  const isLink = lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? targetOf(resolve(dirname(real), readlinkSync(real))) : real;
}

function replace(target: string, text: string, old: Stats | undefined): void {
  if (old) accessSync(target, constants.W_OK);
  const unfinished = join(dirname(target), `.everypath-${randomUUID()}.tmp`);
  try {
    writeFileSync(unfinished, text, { flag: 'wx', mode: old?.mode, flush: old !== undefined });
    if (old && process.getuid?.() === 0) chownSync(unfinished, old.uid, old.gid);
    if (old) chmodSync(unfinished, old.mode);
    renameSync(unfinished, target);
  } finally {
    rmSync(unfinished, { force: true });
  }
}

/** A failure or a kill leaves the old file or the new one. A device, a pipe or an open descriptor is written in place. */
export function writeWhole(path: string, text: string): void {
  makeFolder(dirname(resolve(path)));
  const old = statSync(path, { throwIfNoEntry: false });
  const stream = STANDARD_STREAMS.find(
    (fd) => old?.ino && old.ino === fstatSync(fd).ino && old.dev === fstatSync(fd).dev,
  );
  if (old && !old.isFile() && !old.isSocket()) writeFileSync(path, text);
  else if (stream) writeFileSync(stream, text);
  else if (DESCRIPTOR.test(resolve(path))) writeFileSync(path, text);
  else replace(targetOf(path), text, old);
}
