/** PROXY2 is through a second proxy. */
export type Route = 'DIRECT' | 'BLOCK' | 'PROXY' | 'PROXY2';

export const isProxied = (route: Route | null | undefined): boolean => route === 'PROXY' || route === 'PROXY2';

/** What the rules, as the user wrote them, say of a flow at this moment; null if none names it. */
export type Ruling = Route | null;

export type RouterPart = 'service' | 'driver' | 'backend';

/** The traffic of one socket to one destination. */
export interface RouterFlow {
  protocol: 'tcp' | 'udp';
  family: 4 | 6;
  /** The local port. */
  port: string;
  /** How many sockets of this protocol and family held the port before. */
  generation: number;
  destination: string;
}

export type RouterSocket = Omit<RouterFlow, 'destination'>;

/** The test points of a router that decides each flow of each application. */
export type RouterTestPoints = {
  /** A rule is any plain value. */
  rules_written: [rules: unknown[]];
  rules_read: [rules: unknown[]];
  profile_saved: [];
  /** The saved rules are in force, and every flow is to be decided afresh. */
  profile_reloaded: [];
  verdicts_flushed: [];
  flow_expired: [flow: RouterFlow];
  /** The router did not consult the rules, but used a verdict that it had made before. Only for the story. */
  verdict_reused: [flow: RouterFlow, madeFor: RouterFlow];
  /** `route` is the way that it went. */
  packet_sent: [flow: RouterFlow, route: Route, ruling: Ruling];
  /** `destination` is where the endpoint saw it. */
  packet_arrived: [flow: RouterFlow, destination: string];
  /** The router ended a TCP connection that it had carried by `route`. */
  connection_cut: [flow: RouterFlow, route: Route, ruling: Ruling];
  /** The endpoint answered `asker`. The receiver is null if the answer was lost, and `from` is the address shown. */
  reply_sent: [asker: RouterFlow, receiver: RouterSocket | null, from: string];
  socket_closed: [socket: RouterSocket];
  part_stopped: [event: { part: RouterPart }];
  part_started: [event: { part: RouterPart }];
};

export const socketName = ({ protocol, family, port, generation }: RouterSocket): string =>
  `${protocol}${family}:${port}#${generation}`;

export const flowName = (flow: RouterFlow): string => `${socketName(flow)}>${flow.destination}`;
