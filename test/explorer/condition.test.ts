import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import twoPhase from '../../dist/models/classic/two-phase.js';
import { parsePlace } from '../../dist/src/explorer/browser/place.js';
import { Condition } from '../../dist/src/explorer/queries/condition.js';
import { findNearest } from '../../dist/src/explorer/queries/nearest.js';
import { runQuery } from '../../dist/src/explorer/queries/query.js';
import { defineModel, ValueMap, ValueSet } from '../../dist/src/index.js';
import { compile } from '../../dist/src/model/program.js';
import { folder } from '../cli/support.js';

const asJavaScript = (text: string) => new Function('s', `with (s) return Boolean(${text});`);

test('a condition means what it does in JavaScript', () => {
  const small = fc.integer({ min: 0, max: 3 });
  const { truth } = fc.letrec<{ number: string; truth: string }>((tie) => ({
    number: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('0', '2', 'n', '-n', 's.n', 'list[0]', 'list.length', 'seen.size', 'at.x', "at['x']", 'at?.x'),
      fc.tuple(tie('number'), fc.constantFrom(...'+-*/%'), tie('number')).map((parts) => `(${parts.join(' ')})`),
      tie('number').map((each) => `list.filter((item) => item > ${each}).length`),
    ),
    truth: fc.oneof(
      { maxDepth: 3 },
      fc
        .tuple(tie('number'), fc.constantFrom('==', '!==', '<', '<=', '>', '>='), tie('number'))
        .map((it) => it.join(' ')),
      fc.tuple(tie('truth'), fc.constantFrom('&&', '||'), tie('truth')).map((parts) => parts.join(' ')),
      tie('truth').map((each) => `!(${each})`),
      fc.tuple(fc.constantFrom('list.includes', 'seen.has'), tie('number')).map(([call, it]) => `${call}(${it})`),
      fc.tuple(fc.constantFrom('some', 'every'), tie('truth')).map(([call, it]) => `list.${call}((n) => ${it})`),
    ),
  }));
  const seen = fc.array(small).map((items) => new Set(items));
  const state = fc.record({ n: small, list: fc.array(small, { minLength: 1 }), seen, at: fc.record({ x: small }) });
  const agrees = (text, s) => new Condition(text).holds(s) === asJavaScript(text)(s);
  fc.assert(fc.property(truth, state, agrees), { seed: 1, numRuns: 1000 });
});

test('collections compare by content, and a map has its entries as fields', () => {
  const state = {
    rm: ['a'],
    table: new Map([['k', 1]]),
    held: new ValueMap([[2, { x: 1 }]]),
    sent: new ValueSet([{ to: 1 }]),
  };
  const truths = [
    "rm == ['a']",
    "rm != ['b']",
    'table.k == 1',
    "table.get('k') == 1",
    'held[2].x',
    'sent.has({ to: 1 })',
  ];
  for (const text of truths) expect([text, new Condition(text).holds(state)]).toEqual([text, true]);
  for (const text of ['sent.has({ to: 2 })', 'table.j.deeper']) expect(new Condition(text).holds(state)).toBe(false);
});

test('a condition can only read the state', () => {
  const refused = [
    'n = 1',
    'n++',
    'list.push(1)',
    'run()',
    'list["push"](1)',
    'new Map()',
    '`n`',
    'this',
    'import("x")',
  ];
  for (const text of [...refused, 'delete s.n', 'n; n', '(n, n)', '/a/', 'list.some(run)', '({ ...s })', 'n ==', '']) {
    expect(() => new Condition(text), text).toThrow(/condition cannot/);
  }
  const state = { n: 1, list: [], run: () => true };
  for (const text of ['process', 'globalThis', 'constructor', 'list.constructor', 's.__proto__', 'list.map', 'run']) {
    expect([text, new Condition(text).holds(state)]).toEqual([text, false]);
  }
});

const find = (model, condition: string, place = '', limits = {}) =>
  findNearest(compile(model), { condition, place }, limits);

/** The distance to a state that satisfies it, by plain breadth-first search. */
function distance(text: string, path: string[]): number | undefined {
  const spec = twoPhase.build(twoPhase.defaults);
  const actions = spec.actions.flat(2);
  const after = (state, { run }, copy = structuredClone(state)) => run(copy) ?? copy;
  const start = path.reduce(
    (state, name) =>
      after(
        state,
        actions.find((each) => each.name === name),
      ),
    spec.state,
  );
  const depths = new Map([[JSON.stringify(start), 0]]);
  for (const [key, depth] of depths) {
    const state = JSON.parse(key);
    if (asJavaScript(text)(state)) return depth;
    for (const next of actions
      .filter(({ when }) => when(state))
      .map((action) => JSON.stringify(after(state, action)))) {
      if (!depths.has(next)) depths.set(next, depth + 1);
    }
  }
}

test.for([
  ["rm[2] == 'committed'", []],
  ["rm[0] == 'aborted' && heard[2]", ['prepare(1)']],
  ['sentAbort', ['decideAbort']],
  ['sentCommit', ['decideAbort']],
] as const)('the state found for %s after %j is the nearest', async ([text, path]) => {
  const { place } = await find(twoPhase, text, `path=${path.join('/')}`);
  const taken = parsePlace(place).moves.map(({ action }) => action);
  const ahead = distance(text, [...path]);
  expect(distance(text, taken)).toBe(0);
  expect(taken.length).toBe(ahead === undefined ? distance(text, []) : path.length + ahead);
});

test('a condition reads the getters and #private fields of classes', async () => {
  const { path } = folder({
    'm.ts': `import { defineModel } from 'everypath';
      class Till { #coins = 0; add() { this.#coins = (this.#coins + 1) % 9; } get double() { return this.#coins * 2; } }
      export default defineModel({ state: { till: new Till() }, actions: [{ name: 'add', run: (s) => s.till.add() }] });`,
  });
  const query = { ask: 'find', place: '', condition: 'till.#coins > 1 && till.double > 5' };
  const subject = { model: join(path, 'm.ts'), plugins: [], search: {} };
  expect(await runQuery(subject, query, new AbortController().signal)).toMatchObject({ place: 'path=add/add/add' });
});

test('no answer claims more than was searched', async () => {
  const endless = defineModel({ state: { n: 0 }, actions: [{ name: 'go', run: (s) => void s.n++ }] });
  expect(await find(endless, 'n < 0', '', { maxStates: 9 })).toEqual({
    message: expect.stringMatching(/^Not decided/),
  });
  expect(await find(twoPhase, 'sentCommit && sentAbort')).toEqual({
    message: "It holds in none of the model's 288 states",
  });
  const bounded = defineModel({ ...endless.build({}), constraint: (s) => s.n < 5 });
  expect((await find(bounded, 'n > 9')).message).toBe("It holds in none of the model's 5 states within the constraint");
  expect((await find(twoPhase, 'heard[3]')).message).toContain('No state that was tried has heard[3]');
  await expect(find(twoPhase, '!sentComit')).rejects.toThrow('did you mean "sentCommit"');
});
