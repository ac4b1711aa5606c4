export { checkSummary, conformSummary, failureSummary } from './model-summaries.js';
export { suiteSummary } from './suite-summary.js';
