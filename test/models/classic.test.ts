import { check } from 'everypath';
import { describe, expect, it } from 'vitest';
import chain from '../../models/classic/chain.js';
import ewd840 from '../../models/classic/ewd840.js';
import filterLock from '../../models/classic/filter-lock.js';
import mailbox from '../../models/classic/mailbox.js';
import peterson from '../../models/classic/peterson.js';
import racyIncrement from '../../models/classic/racy-increment.js';
import slidingWindow from '../../models/classic/sliding-window.js';
import transactionCommit from '../../models/classic/transaction-commit.js';
import twoPhase from '../../models/classic/two-phase.js';
import wideRead from '../../models/classic/wide-read.js';
import { disagreement } from '../differential/compare.js';
import { explore } from '../oracle/search.js';

const SLOW = { timeout: 300_000 };
const fired = (result) => result.violations.map(({ invariant }) => invariant).sort();

describe('reference figures', SLOW, () => {
  it.each([
    ['two-phase', { managers: 3 }, twoPhase, { states: 288, transitions: 1145, depth: 10 }],
    ['two-phase', { managers: 5 }, twoPhase, { states: 8832, transitions: 58_145, depth: 16 }],
    ['two-phase', { managers: 8 }, twoPhase, { states: 1_745_408, transitions: 18_507_777, depth: 25 }],
    ['filter-lock', { processes: 3 }, filterLock, { states: 1806, transitions: 4532, depth: 30 }],
    ['filter-lock', { processes: 4 }, filterLock, { states: 99_273, transitions: 318_240, depth: 63 }],
    ['transaction-commit', { managers: 3 }, transactionCommit, { states: 34, transitions: 93, depth: 6 }],
    ['peterson', {}, peterson, { states: 42, transitions: 76, depth: 10 }],
    ['ewd840', { nodes: 3 }, ewd840, { states: 302, depth: 8 }],
  ])('%s with %j', async (_name, params, model, figures) => {
    expect(await check(model, { params })).toMatchObject({ verdict: 'pass', warnings: [], ...figures });
  });

  it('racy-increment loses an update in four steps, unless the increment is atomic', async () => {
    const result = await check(racyIncrement, { all: true });
    expect(result).toMatchObject({ verdict: 'violation', states: 13 });
    expect(result.violations.map(({ trace }) => trace.length)).toEqual([4]);
    expect((await check(racyIncrement, { params: { atomic: true } })).verdict).toBe('pass');
  });

  it('mailbox forgets a bill', async () => {
    const result = await check(mailbox, { all: true });
    expect(result).toMatchObject({ verdict: 'violation', states: 28, transitions: 48, depth: 6, terminalStates: 4 });
    expect(result.violations).toMatchObject([
      { invariant: 'NoForgottenBills', message: 'a bill was never read', initial: 0 },
    ]);
  });

  it.each([
    [3, ['NoForgottenBills', 'inbox is bounded']],
    [0, ['all are busy']],
  ])('mailbox with room for %i letters breaks %j', async (capacity, fires) => {
    expect(fired(await check(mailbox, { all: true, params: { capacity } }))).toEqual(fires);
  });

  it.each([
    ['sliding-window', { capacity: 2, window: 1 }, slidingWindow],
    ['chain', { capacity: 1 }, chain],
    ['wide-read', { counters: 6 }, wideRead],
  ])('%s with %j passes, and agrees with the plain search', async (_name, params, model) => {
    const result = await check(model, { params });
    expect(result.verdict).toBe('pass');
    expect(disagreement(explore(model, { params }), result, true)).toBeUndefined();
  });
});

describe.each(
  Object.entries({ twoPhase, filterLock, slidingWindow, chain, wideRead, transactionCommit, peterson, ewd840 }),
)('the mutants of %s', (_name, model) => {
  const { mutants, invariants } = model.build(model.defaults);

  it.each(Object.entries(mutants))('%s', SLOW, async (_mutant, { params, fires, maxDepth }) => {
    expect(fired(await check(model, { params, maxDepth, all: true }))).toEqual([...fires].sort());
  });

  it('break every invariant between them', () => {
    const broken = new Set(Object.values(mutants).flatMap(({ fires }) => fires));
    expect(broken).toEqual(new Set(invariants.map(({ name }) => name)));
  });
});
