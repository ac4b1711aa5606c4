import { inTemporaryFolder, median, type Search } from './measure.js';
import { buildVerifier, measureTwin, measureVerifier, race, type Size, TWINS, type Twin } from './spin.js';
import type { Findings, Settings, Suite } from './suite.js';
import { showCost, showTarget } from './table.js';

const SPEED_TARGET = 5;
/** For each twin. */
const SPEED_FLOOR = 2.5;
const GAIN_TARGET = 1.5;
/** SPIN's two-core build gets this many times what its one-core build took, and these seconds more. */
const PATIENCE = { times: 2, seconds: 15 };
const SHARED_MEBIBYTES = 4096;
/** Its processes and its System V shared memory end with these namespaces, however it ends. */
const ISOLATED = ['unshare', '--user', '--map-root-user', '--ipc', '--pid', '--fork', '--kill-child'];

const geometricMean = (ratios: number[]): number => ratios.reduce((all, each) => all * each) ** (1 / ratios.length);
const showRatio = (ratio: number): string => `${ratio.toFixed(2)}x`;

/** The time of SPIN's own two-core build, or why there is none. */
function spinOnTwoCores({ name }: Twin, size: Size, oneCore: Search): Promise<string> {
  return inTemporaryFolder(async (folder) => {
    const seconds = Math.ceil(oneCore.seconds * PATIENCE.times + PATIENCE.seconds);
    try {
      const verifier = await buildVerifier(name, size.n, folder, false, ['-DNCORE=2', `-DMEMLIM=${SHARED_MEBIBYTES}`]);
      // It names its shared memory after the Promela file, which it looks for in the current folder.
      const search = await measureVerifier(verifier, size, [...ISOLATED, 'env', '-C', folder, 'timeout', `${seconds}`]);
      return `${search.seconds.toFixed(2)} s`;
    } catch (error) {
      const { message } = error as Error;
      if (message.includes('exit code 124')) return `not done in ${seconds} s`;
      const reason = /(?<=#error ).*|^(unshare|pan|cpu\d+): .*/m.exec(message)?.[0] ?? message.split('\n')[0];
      return `skipped: ${reason.replaceAll('|', '/').slice(0, 80)}`;
    }
  });
}

async function compare({ quick, runs = 1 }: Settings): Promise<Findings> {
  const findings: Findings = { rows: [], errors: [] };
  const [speeds, gains, ceilings]: number[][] = [[], [], []];
  for (const twin of TWINS) {
    const size = quick ? twin.quick : twin.full;
    const { theirs, ours: one } = await race(twin, size, runs);
    const [pairs, apart]: Search[][] = [[], []];
    while (pairs.length < runs) {
      pairs.push(await measureTwin(twin, size, 2));
      apart.push(...(await Promise.all([measureTwin(twin, size, 1), measureTwin(twin, size, 1)])));
    }
    for (const { states } of [one, ...pairs]) {
      if (states !== theirs.states)
        findings.errors.push(`${twin.name}: ${states} states, but SPIN has ${theirs.states}`);
    }
    const two = median(pairs);
    const [speed, gain] = [theirs.seconds / two.seconds, one.seconds / two.seconds];
    speeds.push(speed);
    gains.push(gain);
    const ceiling = (2 * one.seconds) / median(apart).seconds;
    ceilings.push(ceiling);
    findings.rows.push({
      model: `${twin.name}, ${twin.parameter}=${size.n}`,
      SPIN: showCost(theirs),
      'SPIN, two cores': await spinOnTwoCores(twin, size, theirs),
      'one worker': showCost(one),
      'two workers': showCost(two),
      'two against SPIN': showRatio(speed) + (quick ? '' : ` (${showTarget(`${SPEED_FLOOR}x`, speed >= SPEED_FLOOR)})`),
      'two against one': showRatio(gain),
      'two processes': showRatio(ceiling),
    });
  }
  const summary = (ratios: number[], target: number): string => {
    const mean = geometricMean(ratios);
    return showRatio(mean) + (quick ? '' : ` (${showTarget(`${target}x`, mean >= target)})`);
  };
  findings.rows.push({
    ...Object.fromEntries(Object.keys(findings.rows[0]).map((heading) => [heading, ''])),
    model: 'geometric mean',
    'two against SPIN': summary(speeds, SPEED_TARGET),
    'two against one': summary(gains, GAIN_TARGET),
    'two processes': showRatio(geometricMean(ceilings)),
  });
  return findings;
}

export const scale: Suite = {
  method:
    "The whole everypath process with one and two workers, against SPIN's compiled verifier alone. Each ratio is " +
    "of wall times. SPIN's two-core build (-DNCORE=2, at its default hand-off depth) runs once and is in no ratio. " +
    'The last column is what the machine gives for work that shares nothing: the throughput of two one-worker checks at once.',
  run: compare,
};
