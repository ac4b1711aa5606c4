// Two-phase commit implements transaction commit: the managers' own states take only steps that the latter allows.
import { defineModel, refines } from 'everypath';
import transactionCommit from '../classic/transaction-commit.js';
import twoPhase from '../classic/two-phase.js';

const NAME = 'implements transaction commit';

export default defineModel(
  twoPhase.defaults,
  (params): ReturnType<typeof twoPhase.build> => ({
    ...twoPhase.build(params),
    name: 'two-phase-refinement',
    invariants: [refines(NAME, transactionCommit, ({ rm }) => ({ rm }), { managers: params.managers })],
    mutants: { 'commits on the first vote': { params: { waitForAll: false }, fires: [NAME] } },
  }),
);
