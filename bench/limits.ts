import { inPackage, measure, measureCheck } from './measure.js';
import type { Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

const MODEL = 'bench/models/extremes.ts';
const MAX_MIB = 300;
const MOST_OVERSHOOT = 1.2;
const GROWING: [shape: string, ...flags: string[]][] = [
  ['endless push'],
  ['large values'],
  ['wide states'],
  ['many values'],
  ['liveness'],
  ['many states', '--reduction', 'dpor'],
  ['many values', '--workers', '2'],
];

export const linearity: Suite = {
  method: '`everypath check` as a whole process, on one choice among many values and on many actions, at two sizes.',
  async run({ quick }) {
    const [few, many] = quick ? [100, 1000] : [1000, 10_000];
    const rows = [];
    for (const shape of ['choices', 'actions']) {
      const at = (size: number) => measureCheck(MODEL, ['--param', `shape=${shape}`, '--param', `size=${size}`]);
      const [small, large] = [await at(few), await at(many)];
      const target = showTarget('10× at most', large.seconds <= 10 * small.seconds);
      rows.push({ model: shape, [showCount(few)]: showCost(small), [showCount(many)]: showCost(large), target });
    }
    return { rows, errors: [] };
  },
};

export const memory: Suite = {
  method: `The peak memory of \`everypath check --max-memory ${MAX_MIB}\` on models that outgrow it.`,
  async run({ quick }) {
    const rows = [];
    const errors: string[] = [];
    for (const [shape, ...flags] of GROWING.slice(0, quick ? 2 : undefined)) {
      const check = [inPackage('dist/src/cli/main.js'), 'check', inPackage(MODEL), '--param', `shape=${shape}`];
      const limited = [process.execPath, ...check, '--json', '--max-memory', String(MAX_MIB), ...flags];
      const run = await measure('sh', ['-c', '"$@"; test $? = 3', 'sh', ...limited]);
      const model = [shape, ...flags].join(' ');
      if (JSON.parse(run.stdout).incomplete.reason !== 'max-memory') errors.push(`${model} did not stop at the limit`);
      const target = showTarget('20% over at most', run.mebibytes <= MAX_MIB * MOST_OVERSHOOT);
      rows.push({ model, cost: showCost(run), target });
    }
    return { rows, errors };
  },
};
