// The flows that stand for a class: a typical one, and those at the edges of each of its fields.
import { isChanged, type TrafficClass } from '../rules/classes.js';
import { between, bitsOf, has, type Ranges, union, without } from '../rules/ranges.js';
import { type Box, DIMENSIONS, type Dimension, LOOPBACK } from '../rules/region.js';
import type { Flow } from './flow.js';
import { type Network, UNPROBED } from './network.js';

export interface Probe {
  flow: Flow;
  of: TrafficClass;
  /** How many of its fields have a value that some rule names. The plainest flow makes the best example. */
  oddness: number;
  /** Whether it is also tried as a live flow. */
  isKeptOpen: boolean;
  isTypical: boolean;
}

/** Of one field of one class. */
const MOST_EDGES = 64;
/** Of one class that the change concerns. */
const MOST_KEPT_OPEN = 12;

function pick(domain: Ranges, ordinary: bigint | undefined): bigint | undefined {
  if (ordinary !== undefined && has(domain, ordinary)) return ordinary;
  const [first, last] = domain[0] ?? [];
  // Not the address of the network itself.
  return first !== undefined && last - first > 2n && first % 2n === 0n && first > 65535n ? first + 2n : first;
}

function typicalOf(box: Box, { family, protocol, stages }: TrafficClass, network: Network): [Flow, number] | undefined {
  const ordinary = network.ordinary[family];
  const from = box.in[0][0];
  const src = pick(without(box.src, UNPROBED[family]), ordinary.src);
  const dsts = without(box.dst, UNPROBED[family]);
  if (src === undefined) return undefined;
  const isLooped = from === LOOPBACK && box.local[0][0] === 1n;
  const others = without(dsts, between(src));
  const targets = union(stages.map(({ translation }) => translation.dst ?? []));
  const dst =
    pick(without(others, targets), ordinary.dst) ??
    pick(others, ordinary.dst) ??
    (isLooped ? pick(dsts, src) : undefined);
  if (dst === undefined) return undefined;
  const out = without(box.out, between(from))[0]?.[0] ?? from;
  const [sport, dport] = [pick(box.sport, ordinary.sport) as bigint, pick(box.dport, ordinary.dport) as bigint];
  const flow = { family, protocol, in: from, out, local: box.local[0][0], src, sport, dst, dport };
  const named = (['src', 'sport', 'dst', 'dport'] as const).filter((end) => flow[end] !== ordinary[end]);
  const oddities = [from === out, from === LOOPBACK, isLooped, family === 6, named.includes('sport')];
  return [flow, named.length + oddities.filter(Boolean).length];
}

function edgesOf(box: Box, dimension: Dimension, flow: Flow): bigint[] {
  if (dimension === 'local') return [];
  const isAddress = dimension === 'src' || dimension === 'dst';
  const domain = isAddress ? without(box[dimension], UNPROBED[flow.family]) : box[dimension];
  const other = isAddress ? flow[dimension === 'src' ? 'dst' : 'src'] : undefined;
  const last = 2n ** bitsOf(flow.family) - 1n;
  const edges = [...new Set(domain.flat())].filter(
    (edge) => edge !== other && edge !== flow[dimension] && edge !== last,
  );
  const stride = Math.ceil(edges.length / MOST_EDGES);
  return edges.filter((_, index) => index % stride === 0);
}

/** An edge is tried in every class that the change concerns, and otherwise only in the first that has it. */
export function probesOf(classes: readonly TrafficClass[], network: Network): Probe[] {
  const tried = new Set<string>();
  return classes.flatMap((of) => {
    const typicals = of.boxes
      .flatMap((box) => {
        const typical = typicalOf(box, of, network);
        return typical ? { box, flow: typical[0], oddness: typical[1] } : [];
      })
      .sort((one, other) => one.oddness - other.oddness);
    if (typicals.length === 0) return [];
    const [{ flow, oddness }] = typicals;
    const probes: Probe[] = [{ flow, of, oddness, isKeptOpen: true, isTypical: true }];
    const seen = isChanged(of) ? new Set<string>() : tried;
    for (const typical of typicals) {
      for (const dimension of DIMENSIONS.toReversed()) {
        for (const edge of [typical.flow[dimension], ...edgesOf(typical.box, dimension, typical.flow)]) {
          const key = `${of.family} ${of.protocol} ${dimension} ${edge}`;
          if (seen.has(key) || edge === flow[dimension]) continue;
          seen.add(key);
          const isKeptOpen = seen !== tried && probes.length < MOST_KEPT_OPEN;
          const edgeFlow = { ...typical.flow, [dimension]: edge };
          probes.push({ flow: edgeFlow, of, oddness: typical.oddness + 1, isKeptOpen, isTypical: false });
        }
      }
    }
    return probes;
  });
}
