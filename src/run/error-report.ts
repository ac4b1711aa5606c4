import { fileURLToPath } from 'node:url';
import type { ErrorReport } from '../search/result.js';
import { ModelError, messageOf } from '../support/errors.js';

const ENGINE_ROOT = fileURLToPath(new URL('..', import.meta.url));

/** The innermost frame that is neither ours, nor Node's, nor a library's. */
export function locationOf(thrown: unknown): string | undefined {
  const stack = (thrown as { stack?: unknown } | undefined)?.stack;
  if (typeof stack !== 'string') return undefined;
  const frames = [...stack.matchAll(/^\s+at (?:async )?(?:.*? \()??((?:file:\/\/|\/|[A-Za-z]:\\).*?)(:\d+:\d+)\)?$/gm)];
  const places = frames
    .map(([, file, position]) => (file.startsWith('file:') ? fileURLToPath(file) : file) + position)
    .filter((place) => !place.startsWith(ENGINE_ROOT));
  // A model may itself be installed as a package.
  return places.find((place) => !place.includes('node_modules')) ?? places.find((place) => /\.m?ts:/.test(place));
}

export function errorReport(error: unknown): ErrorReport {
  const report: ErrorReport = { message: messageOf(error) };
  if (!(error instanceof ModelError)) return report;
  const location = error.cause === undefined ? undefined : locationOf(error.cause);
  const known = Object.entries({ action: error.action, field: error.field, location });
  return { ...report, ...Object.fromEntries(known.filter(([, value]) => value !== undefined)) };
}
