// Findings and fates in words.
import { changedRules, type UnreachedRule } from './coverage.js';
import { type Fate, type Finding, isSameFate, type Kind, type Observation } from './judge.js';
import type { Outcome } from './kernel/wire.js';
import { showRule } from './rules/listing.js';
import { has } from './rules/ranges.js';
import { LOOPBACK } from './rules/region.js';
import { ENDS, type Event } from './traffic/conversation.js';
import { type Flow, showEnd, showFlow, showSide, showTuple, type Tuple } from './traffic/flow.js';
import type { Network } from './traffic/network.js';

export interface TraceStep {
  action: 'open' | 'send' | 'reply' | 'apply' | 'flush';
  detail: string;
  /** The rule that decided a packet's fate. */
  rule?: string;
}

export interface RulesetViolation {
  invariant: string;
  message: string;
  flow: string;
  trace: TraceStep[];
}

export interface Change {
  flow: string;
  before: string;
  after: string;
}

export interface RulesetResult {
  verdict: 'pass' | 'violation' | 'incomplete';
  changes: Change[];
  violations: RulesetViolation[];
  unreached: UnreachedRule[];
  /** Why there is no pass, even with no violation. */
  unchecked: string[];
  warnings: string[];
  classes: number;
  flows: number;
  orders: number;
  packets: number;
  seconds: number;
}

const INVARIANTS: Record<Kind, string> = { leak: 'NoLeak', cut: 'NoCut', stale: 'NoStaleFlow' };

function showOutcome({ family }: Flow, sent: Tuple, { delivery, droppedBy }: Outcome, { interfaces }: Network): string {
  if (!delivery) {
    return typeof droppedBy === 'object' && droppedBy.statements.some((each) => 'reject' in each)
      ? 'rejected'
      : 'dropped';
  }
  const { src, sport, dst, dport, at } = delivery;
  return [
    at === LOOPBACK ? 'delivered to the router' : `sent out of ${showSide(at, interfaces)}`,
    ...(dst === sent.dst && dport === sent.dport
      ? []
      : [`${at === LOOPBACK ? 'at' : 'to'} ${showEnd(family, dst, dport)}`]),
    ...(src === sent.src && sport === sent.sport ? [] : [`as ${showEnd(family, src, sport)}`]),
  ].join(' ');
}

function showFate(flow: Flow, { events, reach, pools }: Fate, network: Network): string {
  const rest = ['', ', with no reply', ', for one exchange only', ', for one exchange only', ''][reach];
  return showOutcome(flow, flow, events[0], network) + (Object.keys(pools).length > 0 ? ' (from a pool)' : '') + rest;
}

const byOddness = (one: Observation, other: Observation): number => one.probe.oddness - other.probe.oddness;

function firstOfEach<Item>(items: readonly Item[], keyOf: (item: Item) => unknown[]): Item[] {
  const firsts = new Map<string, Item>();
  for (const item of items) {
    const key = keyOf(item).join('|');
    if (!firsts.has(key)) firsts.set(key, item);
  }
  return [...firsts.values()];
}

/** One row for each rule that makes a difference, and for each address and port that it singles out. */
export function changesOf(observations: readonly Observation[], network: Network): Change[] {
  const changed = observations.filter(({ fates }) => !isSameFate(fates[0], fates[fates.length - 1])).sort(byOddness);
  const groupOf = ({ probe: { flow, of }, fates }: Observation): string =>
    [flow.family, flow.protocol, changedRules(of), fates[0].reach, fates[fates.length - 1].reach].join('|');
  const open = new Set<string>();
  for (const observation of changed) {
    const { flow, of } = observation.probe;
    for (const end of ENDS) {
      if (of.boxes.some((box) => has(box[end], network.ordinary[flow.family][end])))
        open.add(groupOf(observation) + end);
    }
  }
  const rows = firstOfEach(changed, (each) => [
    groupOf(each),
    ...ENDS.map((end) => (open.has(groupOf(each) + end) ? '' : each.probe.flow[end])),
  ]);
  return rows.map(({ probe: { flow }, fates }) => ({
    flow: showFlow(flow, network.interfaces),
    before: showFate(flow, fates[0], network),
    after: showFate(flow, fates[fates.length - 1], network),
  }));
}

function decidingRule({ droppedBy, rules }: Event): string | undefined {
  if (typeof droppedBy === 'string') return `${droppedBy}: policy drop`;
  const effective = rules.filter(({ hasEffect }) => hasEffect);
  const translating = effective.find(({ statements }) => statements.some((each) => each.dnat || 'redirect' in each));
  const rule = droppedBy ?? translating ?? effective.at(-1);
  return rule && showRule(rule);
}

function traceOf({ events, observation }: Finding, steps: readonly TraceStep[], network: Network): TraceStep[] {
  const { flow } = observation.probe;
  const trace: TraceStep[] = [];
  let stage = 0;
  for (const [index, event] of events.entries()) {
    while (stage < event.stage) trace.push(steps[++stage]);
    const segment = flow.protocol === 'tcp' ? ['SYN ', 'SYN-ACK ', 'ACK ', 'ACK '][event.level - 1] : '';
    const packet = index === 0 ? showFlow(flow, network.interfaces) : segment + showTuple(flow.family, event.sent);
    const isAstray = event.delivery && !event.arrived;
    const detail = `${packet}: ${showOutcome(flow, event.sent, event, network)}${isAstray ? ', which the client does not expect' : ''}`;
    trace.push({ action: index === 0 ? 'open' : event.move, detail, rule: decidingRule(event) });
  }
  return trace;
}

function messageOf({ kind, events, observation, isReopened }: Finding, network: Network): string {
  const { probe, fates } = observation;
  const event = events[events.length - 1];
  const subject = event.move === 'reply' ? 'its reply is' : 'it is';
  const outcome = showOutcome(probe.flow, event.sent, event, network);
  if (kind === 'leak') return `both rulesets deny this, but in between ${subject} ${outcome}`;
  if (kind === 'cut') return `both rulesets allow this flow, but ${subject} ${outcome}`;
  const cause = isReopened ? '; its reply opened it again, as a new flow from the server' : '';
  const live = event.move === 'reply' ? 'gets replies' : `is ${outcome}`;
  return `a live flow still ${live}, while a new one is ${showFate(probe.flow, fates[fates.length - 1], network)}${cause}`.replace(
    'still is',
    'is still',
  );
}

/** The shortest example of each kind, for each set of rules that make the difference. */
export function violationsOf(
  findings: readonly Finding[],
  steps: readonly TraceStep[],
  network: Network,
): RulesetViolation[] {
  // A connection that is only half open makes a poor example of a live one, so a handshake counts as one step.
  const lengthOf = ({ events, observation }: Finding): number => {
    const opening = events.filter(({ stage }) => stage === events[0].stage).length;
    const isHandshake = observation.probe.flow.protocol === 'tcp' && opening === 3 && events.length > 3;
    return events[events.length - 1].stage + events.length - (isHandshake ? 2.5 : 0);
  };
  const sorted = findings.toSorted(
    (one, other) => lengthOf(one) - lengthOf(other) || byOddness(one.observation, other.observation),
  );
  const causes = new Map<Observation, string>();
  const causeOf = ({ observation }: Finding): string => {
    if (!causes.has(observation)) causes.set(observation, changedRules(observation.probe.of).join());
    return causes.get(observation) as string;
  };
  return firstOfEach(sorted, (finding) => [finding.kind, causeOf(finding)]).map((finding) => ({
    invariant: INVARIANTS[finding.kind],
    message: messageOf(finding, network),
    flow: showFlow(finding.observation.probe.flow, network.interfaces),
    trace: withHandshake(traceOf(finding, steps, network)),
  }));
}

function withHandshake(trace: TraceStep[]): TraceStep[] {
  const at = trace.findIndex(({ action }) => action === 'open');
  const isWhole = trace.length > at + 3 && /^SYN-ACK /.test(trace[at + 1].detail) && /^ACK /.test(trace[at + 2].detail);
  return isWhole ? trace.toSpliced(at, 3, { ...trace[at], detail: `${trace[at].detail}, and connects` }) : trace;
}
