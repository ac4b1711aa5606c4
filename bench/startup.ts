import { type Measurement, measure, measureCheck, median, type Search } from './measure.js';
import type { Suite } from './suite.js';
import { showCost, showTarget } from './table.js';

const MODEL = 'models/classic/two-phase.ts';
const STATES = 288;
const TARGET_SECONDS = 0.5;

export const startup: Suite = {
  method: `\`everypath check\` on a TypeScript model of ${STATES} states, as a whole process, beside an empty Node process.`,
  async run({ quick, runs = quick ? 1 : 9, against }) {
    const empty: Measurement[] = [];
    const [checks, others]: Search[][] = [[], []];
    while (checks.length < runs) {
      empty.push(await measure(process.execPath, ['--eval', '']));
      checks.push(await measureCheck(MODEL));
      if (against) others.push(await measureCheck(MODEL, [], against));
    }
    const typical = median(checks);
    const row = {
      model: 'two-phase, managers=3',
      states: String(typical.states),
      'empty Node': showCost(median(empty)),
      'first run': showCost(checks[0]),
      median: showCost(typical),
      target: quick ? '' : showTarget(`${TARGET_SECONDS} s`, typical.seconds < TARGET_SECONDS),
      ...(against && { 'other build': showCost(median(others)) }),
    };
    return { rows: [row], errors: typical.states === STATES ? [] : [`${typical.states} states, not ${STATES}`] };
  },
};
