// EVERYPATH_SCALE multiplies the number of models, and EVERYPATH_SEED sets the first seed.
import {
  always,
  alwaysStep,
  Bag,
  check,
  defineModel,
  noDeadlock,
  replay,
  simulate,
  ValueMap,
  ValueSet,
} from 'everypath';
import { describe, expect, it } from 'vitest';
import { folder } from '../../cli/support.js';
import { searchMessages } from '../../oracle/messages.js';
import { checkInTurns } from '../../scale/support.js';
import { Rng } from '../rng.js';
import { type Design, generateMessages } from './generate.js';

const SCALE = Number(process.env.EVERYPATH_SCALE ?? 1);
const FIRST_SEED = Number(process.env.EVERYPATH_SEED ?? 0);
const API = { ValueSet, ValueMap, Bag, always, alwaysStep, noDeadlock };

const modelOf = (body: string) => defineModel({}, () => new Function(...Object.keys(API), body)(...Object.values(API)));

function* models(count: number, design: Design) {
  for (let seed = FIRST_SEED, left = count * SCALE; left > 0; seed++) {
    const body = generateMessages(seed, design);
    const expected = searchMessages(body, { symmetry: design.symmetric, most: 400 });
    if (!expected || (expected.states < 15 && !expected.throws)) continue;
    left--;
    yield { model: modelOf(body), expected, rng: new Rng(seed), where: `seed ${seed}\n${body}` };
  }
}

function expectSame({ expected: { shortest, throws, ...counts }, where }, result) {
  expect(result.error?.message.replace(/.*(reading 'at').*/s, '$1'), where).toBe(throws ? "reading 'at'" : undefined);
  if (throws) return;
  const lengths = Object.fromEntries(result.violations.map(({ invariant, trace }) => [invariant, trace.length]));
  expect({ cutStates: 0, ...result, lengths }, where).toMatchObject({ ...counts, lengths: shortest });
  expect(Object.keys(lengths).sort(), where).toEqual(Object.keys(shortest).sort());
}

/** With no audits, nothing but the trees themselves stands between a wrong scan and a wrong count. */
const tuningFor = (rng: Rng) => ({
  stripeContents: rng.pick([4, 8, 16, undefined]),
  fallback: rng.pick(['never', 'never', 'eager', 'always']),
  audit: rng.percent(20),
  viewSteps: 200,
  symmetryWalks: 2000,
});

describe.each([
  [{}, 24],
  [{ throws: true }, 8],
  [{ steps: true }, 6],
  [{ constraint: true, steps: true }, 6],
  [{ symmetric: true }, 6],
  [{ symmetric: true, view: true }, 2],
  [{ symmetric: true, constraint: true, steps: true }, 3],
] as [Design, number][])(
  'generated models that pass messages, with %j,',
  { timeout: 300_000 * SCALE },
  (design, count) => {
    it('agree with the oracle, and their traces replay', async () => {
      for (const each of models(count, design)) {
        const result = await check(each.model, {
          all: true,
          symmetry: design.symmetric,
          tuning: tuningFor(each.rng),
        });
        expectSame(each, result);
        for (const violation of result.violations)
          expect((await replay(each.model, violation)).reproduced, each.where).toBe(true);
      }
    });

    it('agree on two workers and across a resume', async () => {
      for (const each of models(Math.ceil(count / 6), design)) {
        const [{ model, rng }, { path }] = [each, folder()];
        const run = (more) =>
          checkInTurns(
            model,
            { all: true, symmetry: design.symmetric, workers: 2, tuning: tuningFor(rng), ...more },
            rng,
          );
        const first = await run({ checkpoint: path, maxDepth: 1 + rng.below(4) });
        expectSame(each, first.error ? first : await run({ resume: path }));
      }
    });
  },
);

it('a view without a field that no code reads gives the counts of the oracle', async () => {
  for (const each of models(4, { symmetric: true, view: true, constraint: true })) {
    const body = each.where.replace(/^.*\n/, '');
    const expected = searchMessages(body, { most: 5000 });
    expectSame({ ...each, expected }, await check(each.model, { all: true, tuning: tuningFor(each.rng) }));
  }
});

it('walks through them do not depend on what the trees have learnt, and find only what there is', async () => {
  for (const { model, expected, where } of models(5, { constraint: true, steps: true })) {
    const walk = (fallback) => simulate(model, { all: true, seed: 1, walks: 30, maxDepth: 20, tuning: { fallback } });
    const [learning, plain] = [await walk('never'), await walk('always')];
    expect({ ...learning, seconds: 0 }, where).toEqual({ ...plain, seconds: 0 });
    expect(Object.keys(expected.shortest), where).toEqual(
      expect.arrayContaining(learning.violations.map(({ invariant }) => invariant)),
    );
  }
});
