// Routing that keeps s3 idle until the load is high. Its mutants are bugs VIII to XI of NICE.
import { defineModel } from 'everypath';
import {
  Application,
  CONTINUE,
  type Disposition,
  type NetworkOptions,
  network,
  output,
  type Packet,
  pinger,
  replier,
  ring,
  UseCorrectRoutingTable,
} from 'everypath/openflow';

const SENDER = 'sender';
const SERVER_IPS = { odd: '10.0.0.1', even: '10.0.0.2' };
const HIGH_LOAD = 1000;

/** From the sender to the servers. Replies always take the first, backwards. */
const ALWAYS_ON = ['s1', 's2'];
const ON_DEMAND = ['s1', 's3', 's2'];

const FIXES = { passBuffer: true, handleInnerSwitches: true, choosePerFlow: true, searchBothTables: true };

export class EnergyRouting extends Application {
  isLoadHigh = false;

  constructor(readonly fixes = FIXES) {
    super();
  }

  override timer(): void {
    this.requestStats('s1', this.topology.portTo('s1', 's2'));
  }

  override port_stats(_sw: string, _port: number, bytes: number): void {
    this.isLoadHigh = bytes >= HIGH_LOAD;
  }

  packet_in(sw: string, _port: number, packet: Packet, buffer: string): Disposition {
    const path = this.pathFor(packet);
    if (sw === path[0]) {
      this.install(sw, path, packet, this.fixes.passBuffer ? buffer : undefined);
      for (const later of path.slice(1)) this.install(later, path, packet);
    } else if (this.fixes.handleInnerSwitches) {
      // The packet has outrun this switch's rule.
      const known = this.fixes.searchBothTables ? [path, ALWAYS_ON, ON_DEMAND] : [path];
      const taken = known.find((each) => each.includes(sw));
      if (taken) this.install(sw, taken, packet, buffer);
    }
    return CONTINUE;
  }

  private pathFor({ dst, dstIp = '' }: Packet): string[] {
    if (dst === SENDER) return ALWAYS_ON.toReversed();
    const isSpilled = !this.fixes.choosePerFlow || Number(dstIp.split('.')[3]) % 2 === 1;
    return this.isLoadHigh && isSpilled ? ON_DEMAND : ALWAYS_ON;
  }

  private install(sw: string, path: string[], { src, dst }: Packet, buffer?: string): void {
    const next = path[path.indexOf(sw) + 1] ?? dst;
    this.installFlow(sw, { match: { src, dst }, actions: [output(this.topology.portTo(sw, next))] }, buffer);
  }
}

/** What the operator wants, stated apart from the application. */
function intendedRoute({ src, dst }: Packet, isLoadHigh: boolean): string[] {
  if (src !== SENDER) return ['s2', 's1'];
  return isLoadHigh && dst === 'odd' ? ['s1', 's3', 's2'] : ['s1', 's2'];
}

/** `polls` is how often the controller reads the counter of s1. */
export const defaults = { pings: 2, polls: 2, reorderCommands: false, ...FIXES };

export function energyRouting({ pings, polls, reorderCommands, ...fixes }: typeof defaults): NetworkOptions {
  const servers = Object.keys(SERVER_IPS);
  // A packet that is left in a buffer also never arrives.
  const forgotten = ['NoForgottenPackets', 'NoDrop'];
  return {
    name: 'energy-routing',
    application: new EnergyRouting(fixes),
    topology: ring([SENDER], servers, []),
    hosts: [
      pinger(SENDER, { ip: '10.0.0.100', to: servers, pings }),
      ...Object.entries(SERVER_IPS).map(([name, ip]) => replier(name, { ip })),
    ],
    reorderCommands,
    timers: polls,
    stats: { replies: polls },
    invariants: [new UseCorrectRoutingTable({ highLoad: HIGH_LOAD, route: intendedRoute })],
    mutants: {
      'VIII: the first packet is never released': { params: { passBuffer: false }, fires: forgotten },
      'IX: a packet outruns its rule': { params: { handleInnerSwitches: false }, fires: forgotten },
      'X: under load all goes on-demand': { params: { choosePerFlow: false }, fires: ['UseCorrectRoutingTable'] },
      'XI: the load falls under a packet': { params: { searchBothTables: false }, fires: forgotten },
    },
  };
}

export default defineModel(defaults, (params) => network(energyRouting(params)));
