import { inTemporaryFolder, measureCheck, median, type Search } from './measure.js';
import { buildVerifier, measureVerifier } from './spin.js';
import type { Findings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

const SIZES = {
  full: { ballots: 4, pan: { hashBits: 24, maxDepth: 100 }, raft: ['inFlight=3'], ewd998: [] },
  quick: { ballots: 2, pan: { hashBits: 18, maxDepth: 100 }, raft: ['inFlight=1'], ewd998: ['most=1'] },
};

const rateOf = ({ states, seconds }: Search): number => states / seconds;

export const protocols: Suite = {
  method:
    "The whole everypath process on one thread, against SPIN's compiled verifier alone on a twin of Paxos that keeps its " +
    "messages as bits. A rate is states a second, without those that a constraint cut, over SPIN's on Paxos.",
  async run({ quick, runs = 1 }) {
    const { ballots, pan, raft, ewd998 } = SIZES[quick ? 'quick' : 'full'];
    const checks = [
      { model: 'paxos', params: [`ballots=${ballots}`], target: 0.7 },
      { model: 'raft', params: raft, target: 0.4 },
      { model: 'ewd998', params: ewd998, target: 0.4 },
      { model: 'paxos', params: [`ballots=${ballots}`], flags: ['--symmetry'] },
      ...(quick ? [] : [[], ['--symmetry']]).map((flags) => ({ model: 'paxos', params: ['ballots=3'], flags })),
    ] as { model: string; params: string[]; flags?: string[]; target?: number }[];
    const rounds = await inTemporaryFolder(async (folder) => {
      const verifier = await buildVerifier('paxos', ballots, folder, false);
      const all: Search[][] = [];
      while (all.length < runs) {
        const round = [await measureVerifier(verifier, pan)];
        for (const { model, params, flags = [] } of checks) {
          const given = params.map((param) => `--param=${param}`);
          round.push(await measureCheck(`models/protocols/${model}.ts`, ['--workers=1', ...given, ...flags]));
        }
        all.push(round);
      }
      return all;
    });
    const [spin, ...ours] = rounds[0].map((_, at) => median(rounds.map((round) => round[at])));
    const rows: Findings['rows'] = checks.map(({ model, params, flags = [], target }, at) => {
      const rate = rateOf(ours[at]) / rateOf(spin);
      return {
        search: [model, ...params, ...flags].join(', '),
        states: showCount(ours[at].states),
        cost: showCost(ours[at]),
        rate: target ? `${rate.toFixed(2)}x` : '',
        target: target && !quick ? showTarget(`${target}x`, rate >= target) : '',
      };
    });
    rows.unshift({
      search: 'SPIN on paxos',
      states: showCount(spin.states),
      cost: showCost(spin),
      rate: '',
      target: '',
    });
    return {
      rows,
      errors: spin.states === ours[0].states ? [] : [`${ours[0].states} states, but SPIN has ${spin.states}`],
    };
  },
};
