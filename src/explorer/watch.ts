// Which files a model is made of, and when one of them changes.
import { type Stats, statSync, unwatchFile, watchFile } from 'node:fs';
import Module from 'node:module';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { nearest } from '../load/project.js';

/** Polling, unlike events, follows a file that an editor replaces, and one that does not exist yet. */
const POLL_MS = 200;
const EXTENSIONS = ['.ts', '.mts', '.cts', '.tsx', '.js', '.mjs', '.cjs', '.jsx', '.json'];
const BY_PATH = /^(\.\.?(\/|$)|\/)/;
const ENGINE = fileURLToPath(new URL('..', import.meta.url));

type Resolver = (request: string, parent?: { filename?: string }, ...rest: unknown[]) => string;

/** In the process that loads the model: tells each file that is required by path, found or not. No hook sees those. */
export function hearRequires(onRequire: (path: string) => void): void {
  const loader = Module as unknown as { _resolveFilename: Resolver };
  const original = loader._resolveFilename;
  loader._resolveFilename = (request, parent, ...rest) => {
    let path = resolve(dirname(parent?.filename ?? '.'), request);
    try {
      path = original.call(loader, request, parent, ...rest);
      return path;
    } finally {
      if (BY_PATH.test(request) && !path.startsWith(ENGINE) && !path.includes('node_modules')) onRequire(path);
    }
  };
}

function fileAt(path: string): Stats | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

export class Watcher {
  readonly #watched = new Set<string>();
  readonly #listener = (now: Stats, before: Stats): void => {
    // A file that is missing from the start is announced once, though nothing has changed.
    if (now.isFile() || before.isFile()) this.onChange();
  };

  constructor(readonly onChange: () => void) {}

  /** An import that found no file may get one under several names. It was looked for no earlier than `since`. */
  add(path: string, since = Infinity): void {
    const stems = [path, path.replace(/\.[cm]?js$/, ''), resolve(path, 'index')];
    const others = fileAt(path) ? [] : stems.flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
    const settings = nearest(path, 'tsconfig.json', 'jsconfig.json') ?? [];
    for (const file of [path, others, settings].flat()) {
      if (this.#watched.has(file)) continue;
      this.#watched.add(file);
      watchFile(file, { interval: POLL_MS }, this.#listener);
      // The first poll would take a change that has just been made for the way the file always was.
      if ((fileAt(file)?.ctimeMs ?? -Infinity) > since) this.onChange();
    }
  }

  close(): void {
    for (const file of this.#watched) unwatchFile(file, this.#listener);
  }
}
