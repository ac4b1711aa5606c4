import { inPackage, type Measurement, measure, median } from './measure.js';
import type { Findings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';
import type { Counts, SearchName } from './xstate/search.js';

const RACES: { model: string; ours: SearchName; peer: SearchName; peerName: string; target: number }[] = [
  { model: 'one machine', ours: 'machine', peer: 'graph', peerName: 'xstate/graph', target: 10 },
  { model: 'an actor per manager', ours: 'actors', peer: 'uncached', peerName: 'no transition cache', target: 2 },
];

async function search(name: SearchName, managers: number, runs: number): Promise<Measurement & Counts> {
  const all: Measurement[] = [];
  const args = [inPackage('dist/bench/xstate/search.js'), name, String(managers)];
  while (all.length < runs) all.push(await measure(process.execPath, args));
  const typical = median(all);
  return { ...typical, ...JSON.parse(typical.stdout) };
}

export const xstate: Suite = {
  method:
    'Two-phase commit in XState, each search as a whole process. xstate/graph runs getAdjacencyMap on the accepted events.',
  async run({ quick, runs = 1 }) {
    const managers = quick ? 3 : 6;
    const findings: Findings = { rows: [], errors: [] };
    for (const race of RACES) {
      const ours = await search(race.ours, managers, runs);
      const peer = await search(race.peer, managers, runs);
      const ratio = peer.seconds / ours.seconds;
      if (ours.states !== peer.states) findings.errors.push(`${race.model}: ${ours.states} states, not ${peer.states}`);
      if (!ours.passed || !peer.passed) findings.errors.push(`${race.model}: the managers must agree`);
      findings.rows.push({
        model: `${managers} managers, ${race.model}`,
        states: showCount(ours.states),
        everypath: showCost(ours),
        peer: `${race.peerName}: ${showCost(peer)}`,
        ratio: `${ratio.toFixed(1)}x`,
        target: quick ? '' : showTarget(`${race.target}x`, ratio >= race.target),
      });
    }
    return findings;
  },
};
