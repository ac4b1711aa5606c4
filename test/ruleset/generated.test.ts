import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { change, stateful, table } from './support.js';

const SEEDS = Number(process.env.EVERYPATH_RULESETS ?? 4);

type Flow = { protocol: string; iif: string; src: number; dport: number };
type Part = [text: string, holds: (flow: Flow) => boolean];
type Rule = { parts: Part[]; verdict: string };

function ruleOf(pick: (count: number) => number): Rule {
  const [low, span, isNegated] = [1 + pick(6), 1 + pick(2), pick(4) === 0];
  const not = isNegated ? '!= ' : '';
  const protocol = ['tcp', 'udp'][pick(2)];
  const parts: Part[] = [
    [`iifname ${not}"a*"`, ({ iif }) => iif.startsWith('a') !== isNegated],
    ['iifname { "a0", "b0" }', ({ iif }) => iif === 'a0' || iif === 'b0'],
    [`ip saddr ${not}10.0.0.${low & ~1}/31`, ({ src }) => (src >> 1 === low >> 1) !== isNegated],
    [`ip saddr 10.0.0.${low}-10.0.0.${low + span}`, ({ src }) => src >= low && src <= low + span],
    [
      `${protocol} dport ${not}{ ${low}, ${low + 1 + span} }`,
      (flow) => flow.protocol === protocol && [low, low + 1 + span].includes(flow.dport) !== isNegated,
    ],
    [`${protocol} dport > ${low}`, (flow) => flow.protocol === protocol && flow.dport > low],
  ];
  return {
    parts: [0, 2, 4].flatMap((at) => (pick(4) > 0 ? [parts[at + pick(2)]] : [])),
    verdict: ['accept', 'accept', 'drop', 'reject'][pick(4)],
  };
}

const upTo = (count: number) => [...Array(count).keys()];
const FLOWS = ['tcp', 'udp'].flatMap((protocol) =>
  ['a0', 'a1', 'b0', 'c0'].flatMap((iif) =>
    upTo(11).flatMap((src) => upTo(11).map((port) => ({ protocol, iif, src, dport: port + 1 }))),
  ),
);
const allows = (rules: Rule[], flow: Flow) =>
  rules.find(({ parts }) => parts.every(([, holds]) => holds(flow)))?.verdict === 'accept';
const textOf = (rules: Rule[]) =>
  table('ip', stateful(...rules.map(({ parts, verdict }) => [...parts.map(([text]) => text), verdict].join(' '))));

test.concurrent.for(upTo(SEEDS))(
  'seed %i: the verdict is that of trying every flow on a plain reading',
  async (seed, context) => {
    const random = seedrandom(String(seed));
    const pick = (count: number) => Math.floor(random() * count);
    const before = upTo(6).map(() => ruleOf(pick));
    const after = before.toSpliced(pick(6), 1).toSpliced(pick(5), 0, ruleOf(pick));
    const { verdict, changes, unchecked } = await change(context, [textOf(before), textOf(after)]);
    const isLost = FLOWS.some((flow) => allows(before, flow) && !allows(after, flow));
    const isChanged = FLOWS.some((flow) => allows(before, flow) !== allows(after, flow));
    expect([verdict, changes.length > 0, unchecked]).toEqual([isLost ? 'violation' : 'pass', isChanged, []]);
  },
);
