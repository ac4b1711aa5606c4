// Weighs what the client, the endpoint and the product's log say. The endpoint's record decides the route.
import type { EndpointRecord } from '../../lab/endpoint/types.js';
import { type Route, routeOf } from '../../lab/target/route.js';
import type { Action } from '../../lab/target/rules.js';
import type { Target } from '../../lab/target/target.js';
import type { Endpoint } from '../../lab/udp.js';
import { breachOf, type Path, type Value } from '../plan/assertions.js';
import { sameAddress, sameEndpoint, showEndpoint } from '../plan/patterns.js';
import type { Plan } from '../plan/plan.js';
import { type Effect, type Finding, traitsOf } from '../symptoms.js';
import type { Flow, Observations } from './observations.js';

const LOG_LINE = /\[CONN\].* -> \[?([\da-f.:]+?)\]?:(\d+)\b.* via (direct|block|proxy)/i;
const RESOLVER_PORT = 53;

export interface JudgedFlow extends Flow {
  route: Route;
  records: EndpointRecord[];
}

export interface Judgement {
  flows: JudgedFlow[];
  /** What the product did wrong, and where the evidence conflicts or is incomplete. */
  failures: Finding[];
  doubts: string[];
}

function loggedRoutes(lines: readonly string[]): { to: Endpoint; action: Action }[] {
  return lines.flatMap((line) => {
    const [, address, port, action] = LOG_LINE.exec(line) ?? [];
    return action ? [{ to: { address, port: Number(port) }, action: action.toUpperCase() as Action }] : [];
  });
}

function wrongIn(flow: JudgedFlow, target: Target): [Effect, text: string, went?: Route] | undefined {
  const { expect, route, records, reply, to, sha256, protocol } = flow;
  const wanted = expect.routes.join(' or ');
  // One direct copy is a leak, even when another took the right route.
  if (!expect.routes.includes('DIRECT') && records.some((record) => routeOf(target, [record], flow) === 'DIRECT')) {
    return ['route', `leaked: it went DIRECT, and must go ${wanted}`, 'DIRECT'];
  }
  if (records.length > 0 && wanted === 'BLOCK') return ['route', 'reached the endpoint, and must be blocked', route];
  if (route === 'UNKNOWN') return undefined;
  if (!expect.routes.includes(route))
    return ['route', `${route === 'BLOCK' ? 'was blocked' : `went ${route}`}, and must go ${wanted}`, route];
  const named = target.network.destinations.find(({ domain }) => domain === to.address);
  const astray = records.find(
    ({ local, family }) => !sameEndpoint(local, { ...to, address: named?.[family] ?? to.address }),
  );
  if (astray) return ['astray', `arrived at ${showEndpoint(astray.local)}`];
  // A resolver's client asks again by itself.
  if (records.length > 1 && !(protocol === 'udp' && to.port === RESOLVER_PORT))
    return ['doubled', `arrived ${records.length} times`];
  if (!(expect.echo ?? route !== 'BLOCK')) return reply && ['wrongReply', 'was answered, and must not be'];
  if (!reply) return ['noReply', 'got no reply'];
  if (reply.answers) {
    const { answer } = expect;
    return !answer || reply.answers.some((each) => sameAddress(each, answer))
      ? undefined
      : ['wrongAnswer', `did not resolve to ${answer}`];
  }
  if (reply.sha256 !== sha256) return ['wrongReply', 'got a reply that is not its echo'];
  if (expect.anyPeer && protocol === 'tcp') return undefined;
  return reply.from && !sameEndpoint(reply.from, to)
    ? ['noReply', `got its reply from ${showEndpoint(reply.from)}`]
    : undefined;
}

function doubtAbout({ route, records, reply }: JudgedFlow): string | undefined {
  if (route !== 'UNKNOWN') return undefined;
  if (records.length > 0)
    return `came from ${records.map(({ peer }) => peer.address).join(' and ')}, which shows no one route`;
  return reply
    ? 'was answered, yet the endpoint has no record of it'
    : 'was neither refused nor recorded by the endpoint';
}

export function judge(
  plan: Plan,
  seen: Observations,
  records: EndpointRecord[],
  log: string[],
  target: Target,
): Judgement {
  const bySha = new Map(seen.flows.map(({ sha256 }) => [sha256, [] as EndpointRecord[]]));
  for (const record of records) bySha.get(record.sha256)?.push(record);
  const flows = seen.flows.map((flow): JudgedFlow => {
    const own = bySha.get(flow.sha256) ?? [];
    return { ...flow, records: own, route: routeOf(target, own, flow) };
  });
  const about = ({ protocol, to }: Flow, index: number, text: string): string =>
    `flow[${index}] (${protocol.toUpperCase()} to ${showEndpoint(to)}) ${text}`;
  const logged = loggedRoutes(log);
  const doubts = flows.flatMap((flow, index) => {
    const doubt = doubtAbout(flow);
    return doubt ? [about(flow, index, doubt)] : [];
  });
  const wrongs = flows.flatMap((flow, index): Finding[] => {
    const wrong = wrongIn(flow, target);
    if (!wrong) return [];
    const [effect, text, went] = wrong;
    return [{ effect, traits: [...flow.traits, ...traitsOf({ went })], text: about(flow, index, text) }];
  });
  const failures = [...wrongs, ...seen.failures];

  // The log leaves out repeats and tells of intent, so only a steady router's log can be held against it.
  if (plan.moves.every(({ op }) => op !== 'control' && op !== 'rules' && op !== 'reload')) {
    for (const { to, action } of logged) {
      const routes = flows.filter((flow) => sameEndpoint(flow.to, to)).map(({ route }) => route);
      if (routes.length > 0 && !routes.some((route) => route.startsWith(action))) {
        doubts.push(`the product logged ${action} for ${showEndpoint(to)}, and the endpoint saw ${routes[0]}`);
      }
    }
  }

  const lookUp = (path: Path, index: number): Value | undefined => {
    // A client that could not do its part has ended the scenario before this.
    if (path === 'exit_code') return 0;
    if (path === 'flow_count') return seen.connections;
    const flow: JudgedFlow | undefined = flows[index];
    if (!flow) return undefined;
    const { reply, to, route, records } = flow;
    const [record] = records;
    const values: Record<typeof path, Value | undefined> = {
      'flow[].protocol': flow.protocol.toUpperCase(),
      'flow[].family': flow.family,
      'flow[].route': route,
      'flow[].actual_local_ip': target.network.client[flow.family],
      'flow[].actual_local_port': flow.localPort,
      'flow[].remote_ip': to.address,
      'flow[].remote_port': to.port,
      'flow[].actual_remote_ip': reply?.from?.address,
      'flow[].actual_remote_port': reply?.from?.port,
      'flow[].payload_size': flow.bytes,
      'flow[].payload_sha256': flow.sha256,
      'flow[].response_sha256': reply?.sha256 ?? '',
      'flow[].no_response': !reply,
      'flow[].duration_ms': flow.duration_ms,
      'proxybridge.flow[].action': route,
      'vps.flow[].matches': records.length + (record && reply ? 1 : 0),
      'vps.flow[].received': records.length,
      'vps.flow[].peer_ip': record?.peer.address,
      'vps.flow[].peer_port': record?.peer.port,
      'vps.flow[].local_port': record?.local.port,
    };
    return values[path];
  };
  const breaches = plan.assertions.flatMap((assertion): Finding[] => {
    const text = breachOf(assertion, lookUp);
    return text ? [{ effect: 'assertion', traits: traitsOf({ assertion: assertion.text }), text }] : [];
  });
  // An assertion that fails on doubtful evidence proves nothing against the product.
  return doubts.length > 0
    ? { flows, failures, doubts: [...doubts, ...breaches.map(({ text }) => text)] }
    : { flows, failures: [...failures, ...breaches], doubts };
}
