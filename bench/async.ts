import type { Suite } from './suite.js';

export const asyncCode: Suite = {
  method:
    "The same programs under everypath/async and under fast-check's scheduler, in one process. fast-check's runs to a " +
    'bug are the median of 21 seeds.',
  // Loading it installs shims, which the other suites should not have.
  run: async ({ quick }) => (await import('./async/compare.js')).compare(quick),
};
