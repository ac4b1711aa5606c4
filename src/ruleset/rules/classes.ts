// Parts all TCP and UDP flows into classes, such that every stage of a change treats the flows of a class alike.
import { CT_STATE, CT_STATUS, type Ends, NO_INTERFACE, type Packet, type Protocol, TCP_FLAGS } from './expressions.js';
import type { Rule, Ruleset } from './listing.js';
import { type Family, has, isSingle, type Ranges } from './ranges.js';
import { type Box, type Dimension, LOOPBACK, Region } from './region.js';
import { ONLY_LOOPBACK, type Site, type Translation, Walk } from './walk.js';

export interface Space {
  family: Family;
  protocol: Protocol;
  box: Box;
}

/** What the rules of one stage should do to a class. */
export interface Prediction {
  /** The rules that match the first packet. */
  path: readonly Rule[];
  isDelivered: boolean;
  translation: Translation;
  /** The rules that depend on more than the flow, with whether they match in this class. */
  guesses: ReadonlyMap<Rule, boolean>;
  /** Equal for two stages if they treat every packet of the class alike. */
  outcome: string;
  hasUnknownEffect: boolean;
}

export interface TrafficClass {
  family: Family;
  protocol: Protocol;
  boxes: Box[];
  stages: Prediction[];
}

export interface Survey {
  rulesets: readonly Ruleset[];
  sites: Record<Family, Site>;
  /** An ephemeral port that no rule names. */
  clientPort: bigint;
  /** Further tests that part classes, such as the addresses in a flush command. */
  tests: readonly { family?: Family; dimension: Dimension; set: Ranges }[];
}

export const MOST_REGIONS = 300_000;
const MOST_BOXES_KEPT = 200;

const SENT: Ends = { src: 'src', sport: 'sport', dst: 'dst', dport: 'dport' };
const reversed = ({ src, sport, dst, dport }: Ends): Ends => ({ src: dst, sport: dport, dst: src, dport: sport });
const endsOf = ({ src, sport, dst, dport }: Ends): Ends => ({ src, sport, dst, dport });
const { syn, ack } = TCP_FLAGS;

function outcomeOf({ exit, packet, translation, effects }: Walk): string {
  if (exit === undefined) return `dropped ${effects}`;
  return `${exit} ${Object.values(endsOf(packet))} ${Object.entries(translation)} ${effects}`;
}

const idOf = ({ path }: Walk): string => path.map(({ chain, handle }) => chain + handle).join();

/** Undefined for flows that cannot be. */
function predict(region: Region, { family, protocol }: Space, survey: Survey): [string, Prediction[]] | undefined {
  const site = survey.sites[family];
  const packetOf = (ends: Ends, tcpFlags: bigint, ct: Partial<Packet['ct']> = {}): Packet => ({
    ...ends,
    family,
    protocol,
    tcpFlags,
    iif: NO_INTERFACE,
    oif: NO_INTERFACE,
    mark: 0n,
    ct: { state: CT_STATE.new, status: 0n, direction: 0n, mark: 0n, original: ends, ...ct },
  });
  const there = { from: 'in', to: 'out' } as const;
  const rulesets = [...new Set(survey.rulesets)];
  const firsts = rulesets.map((ruleset) => new Walk(region, site, ruleset, packetOf(SENT, syn)).run(there));
  if (firsts.some(({ isAbsurd }) => isAbsurd)) return undefined;

  // A flow that any stage lets in may be live in any other, with the entry that it got then.
  const entries = new Map(
    firsts.filter(({ exit }) => exit !== undefined).map((walk) => [`${outcomeOf(walk)} ${walk.packet.ct.mark}`, walk]),
  );
  // A backend's address is no place to aim a flow that is translated to that backend.
  const backends = firsts.map(({ translation }) => String(translation.dst));
  const tests = (entries.size === 0 ? [] : survey.tests).filter(
    (test) => (test.family ?? family) === family && !(test.dimension === 'dst' && backends.includes(String(test.set))),
  );
  const { box } = region;
  const answers = tests.map(({ dimension, set }) => region.test(dimension, set));
  // What NAT does to a narrower region may be known better.
  if (region.box !== box) return predict(region, { family, protocol, box }, survey);
  const later = rulesets.map((ruleset) =>
    [...entries.values()].flatMap(({ packet, exit = 0n }) => {
      const [seen, back] = [endsOf(packet), { from: exit, to: 'in' } as const];
      const status = packet.ct.status | CT_STATUS.confirmed | CT_STATUS['seen-reply'];
      const live = { ...packet.ct, state: CT_STATE.established, status };
      const reply = (flags: bigint): Walk =>
        new Walk(region, site, ruleset, packetOf(reversed(seen), flags, { ...live, direction: 1n }), reversed(SENT));
      const walks = [reply(ack).run(back), new Walk(region, site, ruleset, packetOf(SENT, ack, live), seen).run(there)];
      if (protocol === 'tcp') walks.push(reply(syn | ack).run(back));
      return walks;
    }),
  );
  // After a flush, or where connections were not tracked before, the kernel meets the flow's packets anew.
  const strays = rulesets.slice(1).flatMap((ruleset) =>
    [...entries.values()].flatMap(({ packet, exit = 0n }) => {
      const seen = reversed(packet);
      // A client's port is not taken to be one at which a server listens.
      if (seen.dport === 'sport') seen.dport = survey.clientPort;
      const walks = [new Walk(region, site, ruleset, packetOf(seen, ack)).run({ from: exit, to: 'in' })];
      if (protocol === 'tcp') walks.push(new Walk(region, site, ruleset, packetOf(SENT, ack)).run(there));
      return walks;
    }),
  );

  const predictions = firsts.map((first, index): Prediction => {
    const walks = [first, ...later[index]];
    const guesses = new Map<Rule, boolean>();
    for (const [rule, holds] of walks.flatMap((walk) => [...walk.guesses]))
      guesses.set(rule, holds || !!guesses.get(rule));
    return {
      path: first.path,
      isDelivered: first.exit !== undefined,
      translation: first.translation,
      guesses,
      outcome: walks.map(outcomeOf).join(';'),
      hasUnknownEffect: walks.some(({ effects }) => effects.length > 0),
    };
  });
  const signature = [
    family,
    protocol,
    region.peek('in', ONLY_LOOPBACK),
    ...[...firsts, ...later.flat()].map(idOf),
    ...predictions.map(({ outcome }) => outcome),
    ...strays.map(({ exit }) => exit),
    ...answers,
  ];
  return [signature.join('|'), survey.rulesets.map((ruleset) => predictions[rulesets.indexOf(ruleset)])];
}

/** Only the router can send to its own address. */
const isFromItself = (box: Box): boolean =>
  isSingle(box.src) && String(box.src) === String(box.dst) && !(has(box.in, LOOPBACK) && has(box.local, 1n));

/** `isWhole` is false if there were more than `MOST_REGIONS` to look at. */
export function classesOf(spaces: readonly Space[], survey: Survey): { classes: TrafficClass[]; isWhole: boolean } {
  const classes = new Map<string, TrafficClass>();
  let isWhole = true;
  let left = MOST_REGIONS;
  for (const space of spaces) {
    const waiting: Region[] = [];
    waiting.push(new Region(space.box, waiting));
    for (; waiting.length > 0 && left > 0; left--) {
      const region = waiting.pop() as Region;
      const [signature, stages] = predict(region, space, survey) ?? [];
      if (!signature || !stages || isFromItself(region.box)) continue;
      const found = classes.get(signature) ?? { family: space.family, protocol: space.protocol, boxes: [], stages };
      if (found.boxes.length < MOST_BOXES_KEPT) found.boxes.push(region.box);
      classes.set(signature, found);
    }
    isWhole &&= waiting.length === 0;
  }
  return { classes: [...classes.values()], isWhole };
}

/** Whether some stage should treat the class otherwise than the first. */
export const isChanged = ({ stages }: TrafficClass): boolean =>
  stages.some(({ outcome }) => outcome !== stages[0].outcome);
