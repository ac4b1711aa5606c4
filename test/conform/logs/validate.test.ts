import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { always, alwaysStep, Bag, defineModel, ValueMap, ValueSet, validate } from 'everypath';
import { execa } from 'execa';
import { List, Map as PersistentMap } from 'immutable';
import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import register from '../../../dist/models/protocols/register.js';
import { COUNTER, folder, ROOT } from '../../cli/support.js';

const MODELS = 12 * Number(process.env.EVERYPATH_SCALE ?? 1);

const counter = defineModel({
  name: 'counter',
  state: { n: 0, ticks: 0 },
  actions: [
    { name: 'add', run: (s, step) => (s.n += step.choose([1, 2])) },
    { name: 'reset', when: (s) => s.n > 2, run: (s) => (s.n = 0) },
    { name: 'tick(fast)', run: (s) => s.ticks++ },
    {
      name: 'spin',
      when: (s) => s.n === 7,
      run: (s) => {
        while (s.n === 7);
      },
    },
    { name: 'explode', when: (s) => s.n === 2, run: (s) => s.missing.field },
  ],
  // These bound and judge searches, and never a log.
  constraint: (s) => s.n + s.ticks < 2,
  view: (s) => s.n,
  invariants: [always('no state', () => false), alwaysStep('no step', () => false)],
});

/** Actions as data. `apply` is all that the model and the oracle share. */
function generate(below) {
  const rules = ['p', 'q', 'r', 'h'].map((name) => ({
    name,
    reads: below(3),
    unless: name === 'h' ? [below(3), below(3)] : [below(5)],
    writes: below(3),
    options: [[], [1], [1, 2], [0, 1, 1]][below(4)],
    appends: name !== 'h' && below(2) === 0,
  }));
  const isEnabled = ({ reads, unless }, s) => !unless.includes(s.cells[reads]);
  const apply = ({ writes, appends }, s, by) => {
    s.cells[writes] = (s.cells[writes] + by) % 3;
    if (appends) s.alias.push(by);
  };
  const fresh = (first) => {
    const list = [];
    return { cells: [first, 0, 0], list, alias: list };
  };
  const firsts = below(3) ? [0] : [0, 1];
  const model = defineModel({
    states: firsts.map(fresh),
    actions: rules.map((rule) => ({
      name: rule.name,
      when: (s) => isEnabled(rule, s),
      run: (s, step) => apply(rule, s, rule.options.length > 0 ? step.choose(rule.options) : 1),
    })),
  });
  const stepsFrom = (state) =>
    rules
      .filter((rule) => isEnabled(rule, state))
      .flatMap((rule) =>
        (rule.options.length > 0 ? rule.options.map((by) => [by]) : [[]]).map((choices) => {
          const list = [...state.list];
          const next = { cells: [...state.cells], list, alias: list };
          apply(rule, next, choices[0] ?? 1);
          return { action: rule.name, choices, next };
        }),
      );
  return { model, starts: firsts.map(fresh), stepsFrom };
}

/** The most lines that any one path explains, depth first. */
function longestPrefix({ starts, stepsFrom }, log, hidden) {
  const seen = new Set();
  const fits = ({ action, choices, state }, step) =>
    (action ?? step.action) === step.action &&
    `${choices ?? step.choices}` === `${step.choices}` &&
    Object.entries(state?.cells ?? {}).every(([at, cell]) => step.next.cells[at] === cell) &&
    `${state?.list ?? step.next.list}` === `${step.next.list}`;
  const visit = (state, at) => {
    const key = JSON.stringify([at, state]);
    if (at === log.length || seen.has(key)) return at;
    seen.add(key);
    const reached = stepsFrom(state).flatMap((step) => [
      fits(log[at], step) ? visit(step.next, at + 1) : at,
      hidden.includes(step.action) ? visit(step.next, at) : at,
    ]);
    return Math.max(at, ...reached);
  };
  return Math.max(...starts.map((state) => visit(state, 0)));
}

function walk({ starts, stepsFrom }, hidden, below) {
  const log = [];
  let state = starts[below(starts.length)];
  for (let count = 0; count < 16 && stepsFrom(state).length > 0; count++) {
    const steps = stepsFrom(state);
    const { action, choices, next } = steps[below(steps.length)];
    state = next;
    if (hidden.includes(action) && below(4) > 0) continue;
    const at = below(3);
    const part = below(3) ? { cells: { [at]: below(20) ? next.cells[at] : below(3) } } : { list: next.list };
    const named = below(30) ? action : 'p';
    log.push(
      [{ action: named, choices, state: part }, { action: named, choices }, { action: named }, { state: part }][
        Math.max(0, below(6) - 2)
      ],
    );
  }
  return log;
}

test('generated logs get the verdict and the line of a plain search, on terms and in place', async () => {
  const verdicts = { pass: 0, violation: 0, incomplete: 0 };
  for (let seed = 0; seed < MODELS; seed++) {
    const random = seedrandom(`${seed}`);
    const below = (count) => Math.floor(random() * count);
    const system = generate(below);
    const hidden = seed % 2 ? ['h'] : [];
    const log = walk(system, below(5) ? hidden : ['h', 'q'], below);
    const explained = longestPrefix(system, log, hidden);
    const expected = explained === log.length ? { verdict: 'pass' } : { verdict: 'violation', line: explained + 1 };
    // A list is first read along a few paths. An iterator can be read only once, so it follows all.
    for (const [lines, tuning] of [
      [log.values(), { inPlaceFrom: 0 }],
      [log, { inPlaceFrom: 0 }],
      [log, { beam: 1 }],
    ]) {
      expect(await validate(system.model, lines, { hidden, ...tuning }), `seed ${seed}`).toMatchObject({
        ...expected,
        explained,
      });
    }
    const limited = await validate(system.model, log, { hidden, maxStates: 2, maxHidden: below(3) });
    if (limited.verdict !== 'incomplete') expect(limited, `seed ${seed}`).toMatchObject(expected);
    verdicts[limited.verdict]++;
  }
  expect(Math.min(...Object.values(verdicts))).toBeGreaterThan(MODELS / 20);
});

test('a line that is not explained comes with the reason, and what the model allowed', async () => {
  const reasonFor = async (entry) => (await validate(counter, [{ action: 'add' }, entry])).reason;
  expect(await validate(counter, ['{"choices":[2]}', '', '{"action":"reset"}', 'not read'])).toMatchObject({
    verdict: 'violation',
    explained: 1,
    line: 3,
    reason: 'reset is not enabled there',
    allowed: [
      { action: 'add', choices: [1], changes: [{ field: 'n', before: 2, after: 3 }] },
      { action: 'add', choices: [2] },
      { action: 'tick(fast)', choices: [] },
    ],
  });
  expect(await reasonFor({ action: 'add', state: { n: 4, ticks: '0' } })).toBe(
    'after the step, ticks is "0" in the log, but the model has 0',
  );
  expect(await reasonFor({ action: 'ad' })).toBe('the model has no action "ad"; did you mean "add"?');
  expect(await reasonFor({ action: 'add', choices: [3] })).toBe('add cannot choose [3] there');
  expect(await reasonFor({ action: 'add', choices: [] })).toBe('add cannot choose [] there');
  expect(await reasonFor({ action: 'add', choices: [1, 1] })).toBe('add cannot choose [1, 1] there');
  expect(await reasonFor({ action: 'add', state: { n: 9 } })).toMatch(
    /n is 9 in the log, but the model has 2 or 3 or 4$/,
  );
  expect(await reasonFor({ action: 'add', state: { m: 2 } })).toMatch(
    /m is 2 in the log, but the model has no such field/,
  );
  expect((await validate(counter, [{ choices: [2], action: 'add' }, { action: 'explode' }])).error).toMatchObject({
    message: expect.stringMatching(/^at line 2 of the log, action "explode" threw TypeError/),
    action: 'explode',
  });
});

class Account {
  balance = 3;
}
const things = defineModel({
  state: {
    set: new Set([1, 2]),
    values: new ValueSet([{ a: 1, b: 2 }]),
    bag: new Bag(['x', 'x', 'y']),
    map: new Map([
      [1, { a: 1, b: 2 }],
      ['k', 2],
    ]),
    byValue: new ValueMap([[[1], 'one']]),
    persistent: PersistentMap({ k: List([1, 2]) }),
    list: [{ a: 1, b: 2 }, undefined],
    other: { big: 5n, date: new Date(0), account: new Account(), bytes: new Uint8Array([7]) },
  },
  actions: [{ name: 'look', run: (_, step) => void step.choose([{ a: 1, b: [2], c: undefined }]) }],
});

test.each([
  ['set', [[2, 1], { '#set': [2, 1] }, { size: 2 }], [[1], [1, 1], [1, 2, 3], {}, null]],
  ['values', [[{ b: 2, a: 1 }], { '#set': [{ a: 1, b: 2 }] }], [[{ a: 1 }], []]],
  [
    'bag',
    [['y', 'x', 'x']],
    [
      ['x', 'y'],
      ['x', 'y', 'y'],
    ],
  ],
  [
    'map',
    [
      { 1: { a: 1 } },
      [
        ['k', 2],
        [1, { a: 1, b: 2 }],
      ],
    ],
    [{ 2: 2 }, [['k', 2]], {}],
  ],
  ['byValue', [[[[1], 'one']]], [[[[1], 'two']]]],
  ['persistent', [{ k: [1, 2] }, { k: { 1: 2 } }], [{ k: [2, 1] }]],
  ['list', [[{ a: 1 }, null], { 0: { b: 2 } }, { length: 2 }], [[{ a: 1 }], { 2: null }, {}, [{ a: '1' }, null]]],
  [
    'other',
    [{ big: 5, date: '1970-01-01T00:00:00.000Z', account: { balance: 3 }, bytes: [7] }, { big: { '#bigint': '5' } }],
    [{ big: 6 }, { date: 0 }, { account: { balance: 4 } }, { toString: {} }, { bytes: [8] }],
  ],
])('JSON stands for what the state has in %s', async (field, right, wrong) => {
  const explains = async (logged) => (await validate(things, [JSON.stringify({ state: { [field]: logged } })])).verdict;
  for (const logged of right) expect(await explains(logged), JSON.stringify(logged)).toBe('pass');
  for (const logged of wrong) expect(await explains(logged), JSON.stringify(logged)).toBe('violation');
});

test('a choice is given whole, and an entry may hold collections', async () => {
  const log = [{ choices: [{ b: [2], a: 1 }], state: { set: new Set([2, 1]) } }, { choices: [{ a: 1 }] }];
  expect(await validate(things, log)).toMatchObject({ verdict: 'violation', line: 2 });
});

test.each([
  ['{"action":"add"', 'is not one whole JSON object'],
  ['["add"]', 'is not a JSON object'],
  ['{"event":"add"}', 'has none of "action", "choices" and "state"'],
  ['{"action":"add","choice":[1]}', 'has "choice"; did you mean "choices"?'],
  ['{"action":1}', 'has an "action" that is no string'],
  ['{"choices":1}', 'has "choices" that are no list'],
  ['{"state":1}', 'has a "state" that is no object'],
  [`{"state":${'['.repeat(5000)}${']'.repeat(5000)}}`, 'is nested deeper than the limit of 200 levels'],
])('a malformed line is an error with its number: %#', async (text, problem) => {
  expect(await validate(counter, Readable.from([`{"action":"add"}\n\n${text}`], { objectMode: false }))).toMatchObject({
    verdict: 'error',
    line: 3,
    error: { message: expect.stringContaining(`line 3 of the log ${problem}`) },
  });
});

test('a line with no end is refused at the limit', async () => {
  const endless = new Readable({ read: () => endless.push(Buffer.alloc(2 ** 20, 'x')) });
  expect((await validate(counter, endless)).error?.message).toBe(
    'line 1 of the log is longer than the limit of 16 MiB',
  );
});

test('files read the same however they were saved, and wherever a chunk ends', async () => {
  const text =
    '\ufeff{"Action":"add","choices":null,"é":1}\r\n \r\n{"action":"tick","state":{"n":2}}\r\n{"action":"reset"}';
  const { path } = folder({ utf8: text, utf16: Buffer.from(text, 'utf16le') });
  const bytes = Readable.from(
    [...Buffer.from(text)].map((byte) => Buffer.of(byte)),
    { objectMode: false },
  );
  for (const log of [join(path, 'utf8'), join(path, 'utf16'), bytes]) {
    const warnings = ['these fields of the log were not checked: é'];
    expect(await validate(counter, log)).toMatchObject({ verdict: 'violation', explained: 2, line: 4, warnings });
  }
  expect((await validate(counter, join(path, 'none'))).error?.message).toMatch(/none does not exist$/);
  expect((await validate(counter, [])).warnings).toEqual(['the log is empty, so nothing was checked']);
});

test('a limit that leaves the answer open gives incomplete, and one that does not changes nothing', async () => {
  const run = (ticks, options) =>
    validate(counter, [{ action: 'add', state: { ticks } }], { hidden: 'tick', ...options });
  expect((await run(5, { maxHidden: 5 })).verdict).toBe('pass');
  expect(await run(6, { maxHidden: 5 })).toMatchObject({ verdict: 'incomplete', incomplete: { reason: 'max-depth' } });
  expect(await run(6, { maxStates: 5 })).toMatchObject({ verdict: 'incomplete', incomplete: { reason: 'max-states' } });
  expect((await run(1, { hidden: 'reset, t*(*)', maxHidden: 2 })).verdict).toBe('pass');
  expect((await run(0, { hidden: 'tock' })).error?.message).toContain('"tock" is hidden, but is no action');
  expect((await validate(counter, new PassThrough(), { maxTime: 0.05 })).incomplete?.reason).toBe('max-time');
  expect((await validate(counter, [], { signal: AbortSignal.abort() })).incomplete?.reason).toBe('interrupted');
  const toSeven = [2, 2, 2, 1].map((by) => ({ action: 'add', choices: [by] }));
  expect((await validate(counter, [...toSeven, { action: 'spin' }], { maxTime: 0.1 })).incomplete?.message).toContain(
    '"spin"',
  );
});

test('a log that says little is followed along few paths, and along all before it is rejected', async () => {
  const adds = (length) => Array(length).fill({ action: 'add' });
  expect(await validate(counter, adds(300))).toMatchObject({ verdict: 'pass', explained: 300 });
  const endingAt = (n) => validate(counter, [...adds(49), { action: 'add', state: { n } }]);
  expect(await endingAt(100)).toMatchObject({ verdict: 'pass', explained: 50 });
  expect(await endingAt(101)).toMatchObject({ verdict: 'violation', line: 50 });
});

test('a long log keeps its place across snapshots and new stores', async () => {
  const model = defineModel({
    state: { items: [], seen: new ValueSet(), account: new Account(), set: new Set([2, 1]) },
    actions: [
      {
        name: 'append',
        run(s, step) {
          s.items.push(step.choose([0, 1]));
          s.seen.add({ at: s.items.length % 5 });
          s.account.balance += [...s.set][0] * Number(s.account instanceof Account);
        },
      },
    ],
  });
  const log = Array.from({ length: 700 }, (_, at) => ({
    ...(at % 400 !== 399 && { choices: [at % 2] }),
    state: { items: { length: at + 1, [at]: at % 2 }, account: { balance: 5 + 2 * at } },
  }));
  for (const inPlaceFrom of [undefined, 1e9]) {
    expect(
      await validate(model, [...log, { choices: [0], state: { account: { balance: 0 } } }], { inPlaceFrom }),
    ).toMatchObject({
      line: 701,
      reason: 'after the step, account.balance is 0 in the log, but the model has 1405',
    });
  }
});

test('the command reads standard input, and exits with the verdict', async () => {
  const { start } = folder({ 'counter.ts': COUNTER });
  const input = '{"state":{"n":3}}\n{"action":"add"}\n';
  const { stdout, exitCode } = await start(['validate', 'counter.ts', '-', '--hidden', 'add'], { input });
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('✗ line 2 of standard input')]);
});

test('real processes write a log that the register explains, and a planted bug is named by its line', async () => {
  const { path } = folder();
  const judge = async (name, ...flags) => {
    const log = join(path, name);
    await execa(process.execPath, [join(ROOT, 'dist/models/protocols/register.system.js'), log, ...flags]);
    const lines = readFileSync(log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    return { lines, result: await validate(register, log, { params: { servers: 3, puts: 3 } }) };
  };
  const right = await judge('right.log');
  expect(right.lines.length).toBeGreaterThan(50);
  expect(right.result).toMatchObject({ verdict: 'pass', explained: right.lines.length });

  const { lines, result } = await judge('wrong.log', '--forgetful');
  const age = ({ clock, writer }) => clock + writer;
  const forgets = ({ choices: [{ to, message }], state }) =>
    message.type === 'store' && age(message.copy) > age(state.actors[to].copy);
  expect(result).toMatchObject({ verdict: 'violation', line: lines.findIndex(forgets) + 1 });
  expect(result.reason).toMatch(/actors\.s\d\.copy\./);
});
