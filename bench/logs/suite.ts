import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inPackage, inTemporaryFolder, type Measurement, measure, median } from '../measure.js';
import type { Findings, Suite } from '../suite.js';
import { showCost, showCount, showTarget } from '../table.js';
import { CASES } from './models.js';

const GROWTH = 4;
/** Quadratic time would give 16. */
const TARGET_RATIO = 5;

export const logs: Suite = {
  method: `\`everypath validate\` on a log and on one ${GROWTH} times as long, as whole processes. The ratio leaves out start-up.`,
  run: ({ quick, runs = 1 }) =>
    inTemporaryFolder(async (folder) => {
      const findings: Findings = { rows: [], errors: [] };
      const longest = quick ? 400 : 100_000;
      for (const { name, grows, flags, lineAt } of CASES) {
        const row: Record<string, string> = { model: name, 'what grows': grows };
        const seconds: number[] = [];
        for (const length of [longest / GROWTH, longest]) {
          const log = join(folder, `${name}.log`);
          await writeFile(log, Array.from({ length }, (_, at) => `${JSON.stringify(lineAt(at))}\n`).join(''));
          const command = ['validate', inPackage('bench/logs/models.ts'), log, '--export', name, '--json', ...flags];
          const all: Measurement[] = [];
          while (all.length < runs)
            all.push(await measure(process.execPath, [inPackage('dist/src/cli/main.js'), ...command]));
          const result = JSON.parse(median(all).stdout);
          if (result.explained !== length)
            findings.errors.push(`${name} explained ${result.explained} of ${length} lines`);
          row[`${showCount(length)} lines`] = showCost(median(all));
          seconds.push(result.seconds);
        }
        const ratio = seconds[1] / seconds[0];
        const target = quick ? '' : showTarget(`${TARGET_RATIO}x`, ratio <= TARGET_RATIO);
        findings.rows.push({ ...row, ratio: `${ratio.toFixed(1)}x`, target });
      }
      return findings;
    }),
};
