import { measureCheck, median, type Search } from './measure.js';
import type { Findings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

const TARGET_GAIN = 1.4;

/** Each has a parameter with its value in full, which takes over 20 s on one thread, and for a quick run. */
const SEARCHES = [
  { name: 'symmetry', model: 'models/classic/two-phase.ts', flags: ['--symmetry'], param: 'managers', sizes: [40, 5] },
  { name: 'liveness', model: 'bench/models/decided.ts', flags: [], param: 'size', sizes: [9, 3] },
];

export const combined: Suite = {
  method:
    '`everypath check` with symmetry and with liveness, on one thread and on two. The costs are of the whole process.',
  async run({ quick, runs = 1 }) {
    const findings: Findings = { rows: [], errors: [] };
    for (const { name, model, flags, param, sizes } of SEARCHES) {
      const size = `${param}=${sizes[Number(quick)]}`;
      const measure = (workers: number) => measureCheck(model, [...flags, `--param=${size}`, `--workers=${workers}`]);
      const pairs: Search[][] = [];
      while (pairs.length < runs) pairs.push([await measure(1), await measure(2)]);
      const [one, two] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
      const gain = one.seconds / two.seconds;
      findings.rows.push({
        search: `${name}, ${size}`,
        states: showCount(two.states),
        'one thread': showCost(one),
        'two threads': showCost(two),
        gain: `${gain.toFixed(2)}x`,
        target: quick ? '' : showTarget(`${TARGET_GAIN}x`, gain >= TARGET_GAIN),
      });
      if (one.states !== two.states) findings.errors.push(`${name}: ${one.states} states, then ${two.states}`);
    }
    return findings;
  },
};
