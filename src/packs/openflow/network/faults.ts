import { value } from 'everypath';
import type { Budget, Message, Packet, Rule } from '../../../../invariants/openflow/index.js';
import { ACTION_NAMES, type Context, type NetworkAction } from './context.js';
import { Switch } from './switch.js';

export const FAULT_KINDS = ['expire', 'duplicate', 'drop', 'reorder', 'failLink'] as const;

/** How often each may happen on one path. */
export type Faults = Partial<Pick<Budget, (typeof FAULT_KINDS)[number]>>;

type Fault = NetworkAction['run'];

const hasTimeout = ({ idleTimeout, hardTimeout }: Rule): boolean => Boolean(idleTimeout ?? hardTimeout);

function expire({ controller }: Context, sw: string, may = (rule: Rule) => !rule.permanent): Fault {
  return (s, step) => {
    const { table, messages } = s.switches[sw];
    const index = step.choose([...table.keys()].filter((each) => may(table[each])));
    const rule = table[index];
    s.switches[sw].table = value(table.toSpliced(index, 1)) as typeof table;
    if (controller.has.flow_removed) messages.push(value({ type: 'flow_removed', rule, reason: 'expired' }) as Message);
    s.rearranged = true;
    step.emit('network_disturbed', { kind: 'expire', switch: sw, rule });
  };
}

/** Each acts on the packet at the head of a port. */
function channelFault(kind: 'duplicate' | 'drop' | 'reorder', { topology }: Context, sw: string): Fault {
  return (s, step) => {
    const { ports } = s.switches[sw];
    const port = step.choose(topology.ports(sw).filter((each) => ports[each][kind === 'reorder' ? 1 : 0]));
    const packet = ports[port].shift() as Packet;
    // A copy has an id of its own, or it would look like a loop at the next switch.
    if (kind === 'duplicate')
      ports[port].unshift(packet, value({ ...packet, id: `${packet.id}+${s.budget.duplicate + 1}` }));
    if (kind === 'reorder') ports[port].splice(1, 0, packet);
    step.emit('network_disturbed', { kind, switch: sw, port, packet });
  };
}

function failLink(context: Context, sw: string, ports: readonly number[]): Fault {
  return (s, step) => {
    const port = step.choose(ports.filter((each) => !s.switches[sw].down.has(each)));
    const peer = context.topology.peer(sw, port);
    new Switch(context, sw, s, step).setPort(port, false);
    new Switch(context, peer.node, s, step).setPort(peer.port, false);
    s.rearranged = true;
    step.emit('network_disturbed', { kind: 'failLink', switch: sw, port, peer: peer.node });
  };
}

/** No fault, but the end of a rule that was given a timeout. */
export function timeOutAction(context: Context, sw: string): NetworkAction {
  const timeOut = expire(context, sw, hasTimeout);
  return {
    name: ACTION_NAMES.timeOut(sw),
    process: sw,
    optional: true,
    when: (s) => s.switches[sw].table.some(hasTimeout) && s.budget.timeouts > 0,
    run: (s, step) => {
      s.budget.timeouts--;
      timeOut(s, step);
    },
  };
}

export function faultActions(context: Context, faults: Faults, sw: string): NetworkAction[] {
  const { topology } = context;
  // A link belongs to the end whose name sorts first.
  const links = topology.linkPorts(sw).filter((port) => sw < topology.peer(sw, port).node);
  return FAULT_KINDS.filter((kind) => faults[kind] && (kind !== 'failLink' || links.length > 0)).map((kind) => {
    let fault: Fault;
    if (kind === 'expire') fault = expire(context, sw);
    else fault = kind === 'failLink' ? failLink(context, sw, links) : channelFault(kind, context, sw);
    return {
      name: `${sw}.${kind === 'failLink' ? 'fail_link' : kind}`,
      process: 'faults',
      when: (s) => s.budget[kind] > 0 && s.started,
      run: (s, step) => {
        s.budget[kind]--;
        fault(s, step);
      },
    };
  });
}
