import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { check, loadModel } from '../src/index.js';
import { inPackage, inTemporaryFolder, measureCheck, median, type Search } from './measure.js';
import type { Findings, Settings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

const MODEL = 'models/classic/two-phase.ts';
const MEBIBYTES_TARGET = 1024;
const GROWTH_TARGET = 1.5;

/** While the coordinator is undecided, after it aborts, and after it commits. */
const statesWith = (managers: number): number => 4 ** managers + 6 ** managers + 2 ** managers;

/** Halfway through, when the states that wait take most room. */
function checkpointBytesPerState(managers: number): Promise<number> {
  return inTemporaryFolder(async (checkpoint) => {
    const options = { params: { managers }, maxStates: statesWith(managers) / 2, checkpoint, checkpointEvery: 1e6 };
    const { states, error } = await check(await loadModel(inPackage(MODEL)), options);
    if (error) throw new Error(error.message);
    return (await stat(join(checkpoint, 'checkpoint.bin'))).size / states;
  });
}

async function grow({ quick, runs = 1 }: Settings): Promise<Findings> {
  const findings: Findings = { rows: [], errors: [] };
  let before: number | undefined;
  for (const managers of quick ? [6, 7] : [9, 10]) {
    const searches: Search[] = [];
    while (searches.length < runs) {
      searches.push(await measureCheck(MODEL, ['--workers', '1', '--param', `managers=${managers}`]));
    }
    const search = median(searches);
    const { states, seconds, mebibytes, stdout } = search;
    if (states !== statesWith(managers)) findings.errors.push(`${states} states, not ${statesWith(managers)}`);
    const nanoseconds = (seconds * 1e9) / JSON.parse(stdout).transitions;
    const growth = before && nanoseconds / before;
    before = nanoseconds;
    findings.rows.push({
      managers: `${managers}`,
      states: showCount(states),
      cost: showCost(search),
      'memory target': quick ? '' : showTarget('1 GiB', mebibytes < MEBIBYTES_TARGET),
      'bytes per state': ((mebibytes * 2 ** 20) / states).toFixed(1),
      'ns per transition': nanoseconds.toFixed(1),
      growth: growth ? `${growth.toFixed(2)}x` : '',
      'growth target': growth && !quick ? showTarget(`${GROWTH_TARGET}x`, growth <= GROWTH_TARGET) : '',
      'checkpoint bytes per state': (await checkpointBytesPerState(managers)).toFixed(1),
    });
  }
  return findings;
}

export const large: Suite = {
  method:
    'Two-phase commit on one thread. Time and peak memory are those of the whole process. The checkpoint is that of ' +
    'a second search, stopped at half the states.',
  run: grow,
};
