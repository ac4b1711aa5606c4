import { fileURLToPath } from 'node:url';

const ENGINE_ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The innermost frame that is neither ours, nor Node's, nor a library's. */
export function locationOfThrow(thrown: unknown): string | undefined {
  const stack = (thrown as { stack?: unknown } | undefined)?.stack;
  if (typeof stack !== 'string') return undefined;
  const frames = [...stack.matchAll(/^\s+at (?:async )?(?:.*? \()??((?:file:\/\/|\/|[A-Za-z]:\\).*?)(:\d+:\d+)\)?$/gm)];
  const places = frames
    .map(([, file, position]) => (file.startsWith('file:') ? fileURLToPath(file) : file) + position)
    .filter((place) => !place.startsWith(ENGINE_ROOT));
  // A model may itself be installed as a package.
  return places.find((place) => !place.includes('node_modules')) ?? places.find((place) => /\.[cm]?tsx?:/.test(place));
}
