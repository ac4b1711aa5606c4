// The three ways in which a change can go wrong, judged from what the kernel did to each packet.
import type { Delivery } from './kernel/wire.js';
import { has, isSingle, without } from './rules/ranges.js';
import type { Translation } from './rules/walk.js';
import { type Conversation, ENDS, type Event } from './traffic/conversation.js';
import type { Probe } from './traffic/probes.js';

export type Kind = 'stale' | 'leak' | 'cut';

/** What a new flow gets at one stage. */
export interface Fate {
  events: readonly Event[];
  /** The level of the furthest packet that arrived; 0 if the flow is denied. */
  reach: number;
  delivery: Delivery | undefined;
  pools: Translation;
}

export interface Observation {
  probe: Probe;
  /** By stage. */
  fates: Fate[];
  /** After the change, whether a packet from the middle of the flow arrives when the kernel has no entry for it. */
  strays?: Record<Event['move'], boolean>;
}

export interface Finding {
  kind: Kind;
  observation: Observation;
  /** The last is the packet that shows it. */
  events: readonly Event[];
  /** The server's packet made the kernel take the flow for a new one, in the other direction. */
  isReopened?: boolean;
}

export function fateOf({ events, reach }: Conversation, translation: Translation): Fate {
  const pools = Object.fromEntries(Object.entries(translation).filter(([, set]) => !isSingle(set)));
  return { events, reach, delivery: events[0].delivery, pools };
}

/** Whether a new flow could be delivered so. */
function allows(
  { delivery, pools }: Fate,
  seen: Delivery | undefined,
  ends: readonly (typeof ENDS)[number][] = ENDS,
): boolean {
  if (!delivery || !seen) return delivery === seen;
  return (
    seen.at === delivery.at && ends.every((end) => seen[end] === delivery[end] || has(pools[end] ?? [], seen[end]))
  );
}

const isSameDelivery = (one: Fate, other: Fate): boolean =>
  allows(other, one.delivery) && ENDS.every((end) => String(one.pools[end]) === String(other.pools[end]));

export const isSameFate = (one: Fate, other: Fate): boolean => one.reach === other.reach && isSameDelivery(one, other);

/** New flows between the first step and the last. */
export function judgeNew(observation: Observation): Finding[] {
  const { fates } = observation;
  const [before, after] = [fates[0], fates[fates.length - 1]];
  const [least, most] = [Math.min(before.reach, after.reach), Math.max(before.reach, after.reach)];
  return fates.slice(1, -1).flatMap(({ events, reach, delivery }): Finding[] => {
    const upTo = (kind: Kind, index: number): Finding[] => [{ kind, observation, events: events.slice(0, index + 1) }];
    if (reach > most) return upTo('leak', most);
    if (reach < least) return upTo('cut', reach);
    // One step may translate the destination anew and the next the source, so each may be the old or the new.
    const halves = [ENDS.slice(0, 2), ENDS.slice(2)];
    const isAstray =
      delivery && !halves.every((ends) => allows(before, delivery, ends) || allows(after, delivery, ends));
    if (isAstray && least > 0) return upTo('cut', 0);
    const isElsewhere = delivery && ![before, after].some((fate) => allows(fate, delivery, ENDS.slice(2)));
    return isElsewhere ? upTo('leak', 0) : [];
  });
}

/** A flow that is open while the rules change. Until the last step, it may still get what it got before. */
export function judgeLive(observation: Observation, { events, flow }: Conversation, clientPort: bigint): Finding[] {
  const { fates, strays } = observation;
  const last = fates.length - 1;
  const [before, after, opened] = [fates[0], fates[last], fates[events[0].stage]];
  const isUntouched = before.reach > 0 && isSameDelivery(before, after) && isSameDelivery(opened, after);
  const isOwed = ({ level }: Event): boolean => level <= Math.min(before.reach, after.reach, opened.reach);

  function kindOf(event: Event): Kind | undefined {
    const { move, stage, arrived, delivery, level } = event;
    if (isUntouched && isOwed(event)) {
      if (!arrived) return 'cut';
      // A server knows a connection by its ends, so even another member of the same pool is no use.
      const isMoved = move === 'send' && level > 1 && ENDS.some((end) => delivery?.[end] !== events[0].delivery?.[end]);
      if (isMoved && flow.protocol === 'tcp') return 'cut';
    }
    if (stage < last) return undefined;
    if (move === 'send') {
      // The kernel moves a flow whose source port is taken, as it would a new one.
      const isNewPort = delivery?.sport !== events[0].delivery?.sport && delivery?.sport !== flow.sport;
      if (arrived && allows(after, delivery, isNewPort ? ['src', 'dst', 'dport'] : ENDS)) return undefined;
      if (arrived) return isUntouched ? 'cut' : 'stale';
      return after.reach >= level && (level === 1 || strays?.send) ? 'stale' : undefined;
    }
    if (!arrived || after.reach > 1) return undefined;
    // TCP cannot go on in one direction, and a reply that needs no entry is a flow of its own.
    return after.reach === 1 || (flow.protocol === 'udp' && !strays?.reply) ? 'stale' : undefined;
  }

  const index = events.findIndex(kindOf);
  if (index < 0) return [];
  const kind = kindOf(events[index]) as Kind;
  const isAfterReply =
    events[index].move === 'send' && events[index - 1]?.move === 'reply' && events[index - 1].stage === last;
  const isReopened = kind === 'stale' && isAfterReply;
  // That would take a client which happens to use a port that the rules open to new flows.
  if (isReopened && flow.sport !== clientPort) return [];
  return [{ kind, observation, events: events.slice(0, index + 1), isReopened }];
}

/** Whether a live flow kept its pick from a pool that has lost members. The probes may all have picked the others. */
export function keepsPick({ fates }: Observation, { events }: Conversation): boolean {
  const [opened, after] = [fates[events[0].stage], fates[fates.length - 1]];
  const hasShrunk = ENDS.some((end) => {
    const value = after.delivery?.[end] ?? 0n;
    return without(opened.pools[end] ?? [], after.pools[end] ?? [[value, value]]).length > 0;
  });
  const sent = events.find(({ stage, move }) => stage === fates.length - 1 && move === 'send');
  const isTranslatedAnew = ({ rules }: Event): boolean =>
    rules.some(({ text }) => /\b(.nat|masquerade|redirect)\b.* to /.test(text));
  return hasShrunk && sent?.arrived === true && !isTranslatedAnew(sent);
}
