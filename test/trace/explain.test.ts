import assert from 'node:assert';
import {
  always,
  alwaysStep,
  Bag,
  check,
  defineModel,
  eventually,
  noDeadlock,
  replay,
  ValueSet,
  value,
} from 'everypath';
import seedrandom from 'seedrandom';
import { describe, expect, it } from 'vitest';
import { printResult } from '../../dist/src/run/results/print-result.js';
import { PLAIN } from '../../dist/src/trace/text.js';
import { fits, LIMIT } from '../fixtures/explain/limits.js';
import { countTo, watcher } from '../support/engine.js';

const search = (spec) => check(defineModel({ actions: [countTo(0)], ...spec }), { all: true, workers: 1 });

/** The violation of a predicate that is false in the initial state. */
async function explained(state, predicate) {
  const { violations, error } = await search({ state, invariants: [always('p', predicate)] });
  expect(error).toBeUndefined();
  return violations[0];
}
const why = async (state, predicate) => (await explained(state, predicate)).why;

describe('why a property is false', () => {
  it('gives the values compared, and the fields that were read', async () => {
    expect(await explained({ sold: 2, other: 0, seats: 1 }, (s) => s.sold <= s.seats)).toMatchObject({
      message: 's.sold <= s.seats is false, where s.sold = 2, s.seats = 1',
      lastState: [
        { field: 'sold', value: 2 },
        { field: 'seats', value: 1 },
      ],
    });
  });

  it('names the member that failed an every, through helpers', async () => {
    const isIdle = (node) => !node.active && node.inbox === 0;
    function terminated({ nodes }) {
      return nodes.every(isIdle);
    }
    const ring = [0, 2, 3].map((inbox) => ({ inbox, active: false }));
    expect(await why({ done: true, nodes: ring }, (s) => !s.done || terminated(s))).toEqual([
      's.done is true',
      'terminated(s) is false',
      '  nodes.every(isIdle) is false for node = {inbox: 2, active: false} at index 1',
      '    node.inbox === 0 is false, where node.inbox = 2',
    ]);
  });

  it.each([ValueSet, Bag])('does so in a %o', async (Collection) => {
    const msgs = new Collection([1, 2, 3].map((term) => ({ type: 'vote', term })));
    expect(await why({ msgs }, (s) => s.msgs.every((m) => m.term < 2))).toEqual([
      's.msgs.every(…) is false for m = {type: vote, term: 2}',
      '  m.term < 2 is false, where m.term = 2',
    ]);
    expect((await why({ msgs }, (s) => !s.msgs.some((m) => m.term > 2)))[0]).toMatch(/is true for m = .*term: 3/);
  });

  it('does so at the end of an optional chain', async () => {
    expect(
      await why(
        { none: null, owner: { jobs: [1, 2] } },
        (s) => s.none?.every(Boolean) ?? s.owner?.jobs.every((job) => job < 2),
      ),
    ).toEqual(['s.owner?.jobs.every(…) is false for job = 2 at index 1', '  job < 2 is false, where job = 2']);
  });

  it('follows loops, early returns and constants, and shows an object as it was when it was compared', async () => {
    const distinct = ({ log }) => {
      const seen = new Set();
      if (log.length === 0) return true;
      for (const entry of log) {
        const isRepeat = seen.has(entry);
        if (isRepeat) {
          seen.clear();
          return false;
        }
        seen.add(entry);
      }
      return true;
    };
    expect(await why({ log: [4, 5, 4] }, distinct)).toEqual([
      'for entry = 4',
      '  log.length === 0 is false, where log.length = 3, log = [4, 5, 4]',
      '  isRepeat is true',
      '    seen.has(entry) is true, where seen = {4, 5}, entry = 4',
    ]);
  });

  it('follows the methods of a class', async () => {
    class Account {
      balance = -5;
      isSound() {
        return this.balance >= 0;
      }
    }
    expect(await why({ account: new Account() }, (s) => s.account.isSound())).toEqual([
      's.account.isSound() is false',
      '  this.balance >= 0 is false, where this.balance = -5',
    ]);
  });

  it('writes imports as the user did, under Vitest and in the form that Babel gives them for Jest', async () => {
    const module = Object.defineProperty({ fits, LIMIT }, '__esModule', { value: true });
    const forJest = new Function('_limits', 'return s => s.n > _limits.LIMIT || (0, _limits.fits)(s.queue)')(module);
    for (const predicate of [(s) => s.n > LIMIT || fits(s.queue), forJest]) {
      expect(await why({ n: 0, queue: [7, 8] }, predicate)).toEqual([
        's.n > LIMIT is false, where s.n = 0, LIMIT = 1',
        'fits(s.queue) is false',
        '  queue.length <= LIMIT is false, where queue.length = 2, queue = [7, 8], LIMIT = 1',
      ]);
    }
  });

  it('falls back to the fields that were read where the twin disagrees, cannot be made or takes too long', async () => {
    const state = { n: 3, unread: 0 };
    const disagrees = (s) => String(() => 1).length > 20 || s.n < 0;
    const bound = ((s) => s.n < 0).bind(undefined);
    const long = (s) => Array.from({ length: 200_000 }).every((_, at) => at < s.n + 199_996);
    for (const predicate of [disagrees, bound, long]) {
      const violation = await explained(state, predicate);
      expect([violation.message, violation.why]).toEqual(['it is false, where n = 3', undefined]);
    }
  });

  it('is bounded in length, and keeps text as text', async () => {
    const sinks = (depth) => (depth > 40 ? depth < 0 : sinks(depth + 1));
    const deep = await explained({ n: 0 }, (s) => sinks(s.n));
    expect([deep.why.length, deep.message.length <= 241]).toEqual([21, true]);
    const forged = await search({
      state: { 'a\nb': '\u001b[2J\n✓ pass' },
      invariants: [always('p', (s) => s['a\nb'] === '/* $& */' || s['a\nb'] === `\n`)],
    });
    const text = printResult(forged, PLAIN);
    expect(text).toContain('/* $& */');
    expect(text.includes('\u001b') || /^✓/m.test(text)).toBe(false);
  });

  it('says only what JavaScript says, of generated predicates', async () => {
    const random = seedrandom('explain');
    const pick = (...makers) => makers[Math.floor(random() * makers.length)]();
    const digit = () => String(Math.floor(random() * 3));
    const number = () =>
      pick(
        digit,
        () => 's.a',
        () => 's.b',
        () => `s.xs[${digit()}]`,
        () => `(s.a + ${digit()})`,
      );
    const comparison = () =>
      `${number()} ${pick(
        () => '<',
        () => '===',
        () => '>=',
      )} ${number()}`;
    const test = (depth) => {
      const inner = () => `(${test(depth - 1)})`;
      if (depth === 0) return pick(comparison, comparison, () => `s.xs.includes(${number()})`);
      return pick(
        () => `${inner()} && ${inner()}`,
        () => `${inner()} || ${inner()}`,
        () => `!${inner()}`,
        () => `${inner()} ? ${inner()} : ${inner()}`,
      );
    };
    const state = { a: 1, b: 2, xs: [2, 0, 2] };
    const evaluate = (code) => new Function('s', `return ${code}`)(state);
    const codes = Array.from({ length: 120 }, () => test(3)).filter((code) => !evaluate(code));
    const invariants = codes.map((code, at) => always(`p${at}`, new Function('s', `return ${code}`)));
    const { violations } = await search({ state: structuredClone(state), invariants });
    expect(violations.length).toBe(codes.length);
    for (const [at, { why: lines }] of violations.entries()) {
      const claims = new Map();
      for (const line of lines) {
        const [, code, truth, operands = ''] = line.match(/^(.*) is (true|false)(?:, where (.*))?$/);
        expect(String(evaluate(code)), line).toBe(truth);
        claims.set(code, truth);
        for (const [, name, shown] of operands.matchAll(/(s\..*?) = (\d|\[.*?\])/g))
          expect(evaluate(name), line).toEqual(JSON.parse(shown));
      }
      // The reasons suffice: with every other test turned round, the predicate is still false.
      const turned = codes[at].replace(
        /(?<=\()(?:s\.xs\.includes\((?:\(.*?\)|[^)]*)\)|(?:\(s\.a \+ \d\)|[\w.[\]]+) [<=>]+ (?:\(s\.a \+ \d\)|[\w.[\]]+))(?=\))/g,
        (code) => claims.get(code) ?? `!(${code})`,
      );
      expect(evaluate(turned), codes[at]).toBe(false);
    }
  });
});

describe('the end of a trace', () => {
  const counter = (...invariants) => ({ state: { n: 0, mode: 'on' }, actions: [countTo(2)], invariants });
  const whole = [
    { field: 'n', value: 2 },
    { field: 'mode', value: 'on' },
  ];

  it("is the whole state for a deadlock and for a hook's violation", async () => {
    const hook = watcher({
      path_end_cb() {
        this.fail('it ended');
      },
    });
    const result = await search(
      counter(
        noDeadlock((s) => s.n === 3),
        hook,
      ),
    );
    expect(result.violations).toMatchObject([
      { message: 'deadlock: no action is enabled', lastState: whole, why: ['s.n === 3 is false, where s.n = 2'] },
      { message: 'it ended', lastState: whole },
    ]);
    expect(printResult(result, PLAIN)).toContain(
      '\n\n  last state:\n    n     2\n    mode  on\n\n  why:\n    s.n === 3',
    );
  });

  it('keeps the message of an assertion and of a loop', async () => {
    const asserts = always('a', (s) => assert(s.n < 2, 'too many') ?? true);
    expect(
      (
        await search(
          counter(
            asserts,
            eventually('e', (s) => s.n > 5),
          ),
        )
      ).violations,
    ).toMatchObject([
      { message: 'too many', lastState: [{ field: 'n', value: 2 }] },
      { message: 'it never holds', why: ['s.n > 5 is false, where s.n = 2'] },
    ]);
  });

  it('says why an alwaysStep is false for the last step', async () => {
    const stays = (before, after, action) => action !== 'count' || before.n === 0 || after.n <= before.n;
    const { violations } = await search(
      counter(alwaysStep('stays', stays), alwaysStep('bound', stays.bind(undefined))),
    );
    expect(violations).toMatchObject([
      {
        lastState: [{ field: 'n', value: 2 }],
        why: [
          'action !== "count" is false, where action = count',
          'before.n === 0 is false, where before.n = 1',
          'after.n <= before.n is false, where after.n = 2, before.n = 1',
        ],
      },
      { message: 'it is false for the last step, after which n = 2' },
    ]);
  });

  it('is the same in a replay', async () => {
    const spec = counter(always('small', (s) => s.n < 2));
    const [found] = (await search(spec)).violations;
    const [again] = (await replay(defineModel(spec), found)).violations;
    expect(again).toEqual({ ...found, shortest: false });
    expect(again.message).toBe('s.n < 2 is false, where s.n = 2');
  });
});

it('fields print in the order in which the model wrote them', async () => {
  const run = (s, step) => {
    const { size } = step.choose([{ size: 1, colour: 'red' }]);
    s.job = { weight: size, height: { top: 1, bottom: 0 } };
    s.queue.push({ to: 'b', from: 'a' });
    s.sent.add({ verb: 'put', args: value({ second: 2, first: 1 }) });
    s.byId.get(1).tries++;
    s.late = 1;
    s.early = 2;
    step.emit('did', { what: 1, how: 2 });
  };
  const result = await search({
    state: { sent: new ValueSet(), queue: [], job: null, byId: new Map([[1, { tries: 0, owner: 'x' }]]) },
    actions: [{ name: 'go', when: (s) => !s.job, run }],
    invariants: [noDeadlock()],
  });
  expect(printResult(result, PLAIN).replace(/ +/g, ' ').split('\n').slice(2, -2)).toEqual([
    ' 1 go chose {size: 1, colour: red} sent +{{verb: put, args: {second: 2, first: 1}}}',
    ' queue +[{to: b, from: a}]',
    ' job null → {weight: 1, height: {top: 1, bottom: 0}}',
    ' byId[1].tries 0 → 1',
    ' late (new) 1',
    ' early (new) 2',
    ' » did({what: 1, how: 2})',
    '',
    ' last state:',
    ' sent {{verb: put, args: {second: 2, first: 1}}}',
    ' queue [{to: b, from: a}]',
    ' job {weight: 1, height: {top: 1, bottom: 0}}',
    ' byId {1 => {tries: 1, owner: x}}',
    ' late 1',
    ' early 2',
  ]);
});
