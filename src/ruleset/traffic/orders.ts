// The orders in which one flow's packets may fall among the steps of a change.
import type { Move } from './conversation.js';

type Plan = Move[][];

export const WHOLE_EXCHANGE: Move[] = ['send', 'reply', 'send', 'reply'];
const OPENINGS: Move[][] = [['send'], ['send', 'reply'], ['send', 'reply', 'send']];
const BOTH_WAYS: Move[][] = [
  ['send', 'reply'],
  ['reply', 'send'],
];
const BURSTS: Move[][] = [['send'], ['reply'], ...BOTH_WAYS];

/** The flow is silent through these stages, or busy in one of them, or busy in all. */
function middles(count: number): Plan[] {
  const each = (movesAt: (stage: number) => Move[]): Plan =>
    Array.from({ length: count }, (_, stage) => movesAt(stage));
  const once = each(() => []).flatMap((_, busy) =>
    BURSTS.map((burst) => each((stage) => (stage === busy ? burst : []))),
  );
  return [each(() => []), ...once, ...(count > 1 ? BOTH_WAYS.map((burst) => each(() => burst)) : [])];
}

/** For a flow that is opened at one stage, up to the last. */
export function plansFrom(opened: number, last: number): Plan[] {
  const before: Plan = Array.from({ length: opened }, () => []);
  return OPENINGS.flatMap((opening) =>
    middles(last - opened - 1).flatMap((middle) => BOTH_WAYS.map((ending) => [...before, opening, ...middle, ending])),
  );
}
