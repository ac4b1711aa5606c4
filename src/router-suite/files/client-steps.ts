// The steps that a scenario's `client` stands for.
import type { Action } from './fields.js';
import { DOMAIN, endpointAddress, PORT_A, PORT_B } from './names.js';
import type { Client, Scenario } from './scenario.js';
import type { Operation, Step as WrittenStep } from './steps.js';

/** A client can ask for two things that a written step cannot. */
export interface Step extends WrittenStep {
  /** For `open`: how to wait for a local port that is taken. */
  retry?: { count: number; delayMs: number };
  /** For `send`: the reply may seem to come from anywhere. */
  anyPeer?: true;
}

const ECHO_DELAY_MS = 40;
const IDLE_MS = 150;

type Open = Extract<Operation, { op: 'open' }>;

const expecting = (route: Action = 'DIRECT', outcome?: string): Step['expect'] => ({
  route,
  ...(outcome && { echo: outcome === 'echo' }),
});

export const pause = (ms = 0): Step[] => (ms > 0 ? [{ do: { op: 'wait', ms } }] : []);

/** The protocols of a client's first and second flow. */
export function protocolsOf({ mode, protocol, first_protocol, second_protocol }: Client): ('TCP' | 'UDP')[] {
  const first = first_protocol ?? (protocol === 'UDP' ? 'UDP' : 'TCP');
  const other = first === 'TCP' ? 'UDP' : 'TCP';
  return [first, second_protocol ?? (mode === 'issue209' ? other : first)];
}

function open(client: Client, socket: string, protocol: Open['protocol'], changes: Partial<Open> = {}): Step {
  const { family, application, local_port } = client;
  const { remote_ip = endpointAddress(family, client.topology), remote_port = PORT_A } = client;
  const port = String(local_port ?? 0) === '0' ? undefined : local_port;
  const { bind_retry_count: count, bind_retry_delay_ms: delayMs = 0 } = client;
  const socket_mode = protocol === 'UDP' ? client.socket_mode : undefined;
  const opening: Open = {
    op: 'open',
    socket,
    protocol,
    family,
    application,
    socket_mode,
    port,
    remote_ip,
    remote_port,
    ...changes,
  };
  return { do: opening, ...(count && opening.port && { retry: { count, delayMs } }) };
}

function send(client: Client, socket: string | string[], expect: Step['expect'], anyPeer = false): Step {
  const delay_ms = client.endpoint_mode === 'delayed' ? ECHO_DELAY_MS : 0;
  const { payload_size, messages: count } = client;
  return { do: { op: 'send', socket, payload_size, count, delay_ms }, expect, ...(anyPeer && { anyPeer }) };
}

const close = ({ close_mode }: Client, socket: string, protocol: Open['protocol']): Step => ({
  do: { op: 'close', socket, close_mode: protocol === 'TCP' && close_mode === 'abortive' ? 'abortive' : 'graceful' },
});

const protocolsIn = ({ protocol = 'TCP' }: Client): Open['protocol'][] =>
  protocol === 'BOTH' ? ['TCP', 'UDP'] : [protocol];

function single(client: Client): Step[] {
  const { concurrency = 1, topology, timing_class, expected_action, expected_outcome } = client;
  const flows = protocolsIn(client).flatMap((protocol) =>
    Array.from({ length: concurrency }, (_, index) => ({ protocol, socket: `${protocol.toLowerCase()}${index}` })),
  );
  const sockets = flows.map(({ socket }) => socket);
  const anyPeer = client.tcp_peer_policy === 'record-only' && flows[0].protocol === 'TCP';
  const bystander = [
    open(client, 'bystander', flows[0].protocol, { application: 2, port: undefined }),
    send(client, 'bystander', expecting('DIRECT')),
    close(client, 'bystander', flows[0].protocol),
  ];
  return [
    ...flows.map(({ socket, protocol }) => open(client, socket, protocol)),
    ...pause(timing_class === 'long-delay' ? IDLE_MS : 0),
    send(client, sockets, expecting(expected_action, expected_outcome), anyPeer),
    ...(topology === 'shared' ? bystander : []),
    ...flows.map(({ socket, protocol }) => close(client, socket, protocol)),
  ];
}

/** The last payload of each TCP socket also ends its sending half. */
function halfClosing(steps: Step[]): Step[] {
  const streams = steps.flatMap(({ do: each }) => (each.op === 'open' && each.protocol === 'TCP' ? [each.socket] : []));
  const socketsOf = ({ do: each }: Step): string[] => (each.op === 'send' ? [each.socket].flat() : []);
  return steps.map((step, index) => {
    const later = steps.slice(index + 1).flatMap(socketsOf);
    const isLast = socketsOf(step).every((socket) => streams.includes(socket) && !later.includes(socket));
    return step.do.op === 'send' && isLast ? { ...step, do: { ...step.do, half_close: true } } : step;
  });
}

/** Two flows from one local port: one after the other (#206), or one of each protocol at once (#209). */
function pair(client: Client): Step[] {
  const protocols = protocolsOf(client);
  const port = Number(client.local_port ?? 0) === 0 ? 'shared' : client.local_port;
  const [first, second] = (['first', 'second'] as const).map((which, index) => ({
    opening: open(client, which, protocols[index], {
      port,
      remote_ip: client[`${which}_remote_ip`] ?? client.remote_ip ?? endpointAddress(client.family, client.topology),
      remote_port: client[`${which}_remote_port`] ?? [PORT_B, PORT_A][index],
    }),
    sending: send(
      client,
      which,
      expecting(client[`${which}_expected_action`], client[`${which}_expect`]),
      protocols[index] === 'TCP' && (client[`${which}_tcp_peer_policy`] ?? client.tcp_peer_policy) === 'record-only',
    ),
    closing: close(client, which, protocols[index]),
  }));
  const between = pause(client.inter_flow_wait_ms);
  const middle =
    client.mode === 'issue206'
      ? [first.closing, ...between, second.opening, second.sending]
      : [...between, second.opening, second.sending, first.sending, first.closing];
  return [first.opening, first.sending, ...middle, second.closing];
}

export function stepsOf({ steps, client = {} }: Pick<Scenario, 'steps' | 'client'>): Step[] {
  if (steps) return steps;
  const { mode, family, application, payload_size, remote_port } = client;
  const { remote_ip = endpointAddress(family, client.topology) } = client;
  const expect = expecting(client.expected_action, client.expected_outcome);
  if (mode === 'curl') return [{ do: { op: 'curl', family, payload_size, remote_ip, remote_port }, expect }];
  if (mode === 'dns') {
    const isAnswered = client.expected_action !== 'BLOCK' && client.expected_outcome !== 'no-echo';
    return protocolsIn(client).map((protocol) => ({
      do: { op: 'resolve', name: DOMAIN, protocol, family, application, remote_ip },
      expect: { ...expect, ...(isAnswered && { answer: endpointAddress(family) }) },
    }));
  }
  const plain = mode === 'issue206' || mode === 'issue209' ? pair(client) : single(client);
  return client.close_mode === 'half-close' ? halfClosing(plain) : plain;
}
