import { check, mutate } from 'everypath';
import { describe, expect, it } from 'vitest';
import ewd998 from '../../dist/models/protocols/ewd998.js';
import paxos from '../../dist/models/protocols/paxos.js';
import raft from '../../dist/models/protocols/raft.js';
import refinement from '../../dist/models/protocols/two-phase-refinement.js';

describe('published figures', () => {
  it.each([
    [2, false, 3921],
    [3, false, 185_369],
    [3, true, 17_153],
  ])('Paxos with %i ballots, symmetry %s, has %i states', async (ballots, symmetry, states) => {
    const { profile, ...result } = await check(paxos, { params: { ballots }, symmetry, profile: true });
    expect(result).toMatchObject({ verdict: 'pass', states, warnings: [] });
    // Every action scans all the messages, and would run in every state if that read the whole set.
    expect(profile.reduce((sum, { runs }) => sum + runs, 0)).toBeLessThan(10_000);
  });

  it('EWD998 has 1,520,618 states within its constraint', async () => {
    expect(await check(ewd998)).toMatchObject({ verdict: 'pass', states: 1_520_618, cutStates: 1_177_738 });
  });
});

it.each([
  ['paxos', paxos, {}],
  ['ewd998', ewd998, { most: 1 }],
  ['raft', raft, { inFlight: 1 }],
  ['two-phase-refinement', refinement, {}],
])('%s passes, and each mutant fires what it should', async (_, model, params) => {
  const { plain, mutants } = await mutate(model, { params });
  expect(plain.verdict).toBe('pass');
  expect(mutants.map(({ name, fired }) => [name, fired.sort()])).toEqual(
    mutants.map(({ name, fires }) => [name, fires.sort()]),
  );
  expect(mutants.every(({ ok }) => ok)).toBe(true);
});
