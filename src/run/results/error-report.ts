import type { ErrorReport } from '../../search/result.js';
import { ModelError, messageOf } from '../../support/errors.js';
import { locationOfThrow } from '../../support/location.js';

export function errorReport(error: unknown): ErrorReport {
  const report: ErrorReport = { message: messageOf(error) };
  if (!(error instanceof ModelError)) return report;
  const location = error.cause === undefined ? undefined : locationOfThrow(error.cause);
  const known = Object.entries({ action: error.action, field: error.field, location });
  return { ...report, ...Object.fromEntries(known.filter(([, value]) => value !== undefined)) };
}
