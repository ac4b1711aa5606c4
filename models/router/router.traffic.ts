// What applications and the endpoint do.
import type { Route } from 'everypath/invariants/router';
import { slotOf } from './router.core.js';
import { DESTINATIONS, portOf } from './router.operations.js';
import { type Destination, rulingOf } from './router.rules.js';
import type { Setup, SocketPlan } from './router.setups.js';
import { flowOf, type RouterAction, type RouterStep, rulingFor, type State, type World } from './router.world.js';

/** Only a real choice shows in a trace. */
const pick = <Value>(step: RouterStep, values: readonly Value[]): Value =>
  values.length === 1 ? values[0] : step.choose(values);

export function socketActions(world: World, slot: string, socket: SocketPlan): RouterAction[] {
  const { protocol, family, port } = socket;
  const modeOf = (s: State) => s.sockets[slot].open?.mode;

  function answer(s: State, step: RouterStep, route: Route): void {
    const flow = flowOf(s, slot, socket);
    const { receiver, from } = world.inRouters(s, (router) => router.reply(flow, route)).actual;
    step.emit('reply_sent', flow, receiver, from);
  }

  function send(s: State, step: RouterStep): void {
    const flow = flowOf(s, slot, socket);
    const ruling = rulingFor(s, slot, flow);
    const application = s.sockets[slot].open?.application ?? 1;
    const { actual, sound } = world.inRouters(s, (router) =>
      router.send(flow, rulingOf(s.rules, flow, router.ownerOf(flow, application))),
    );
    const remote_port = portOf(flow.destination as Destination);
    world.perform(step, { do: { op: 'send', socket: slot, remote_port }, expect: { route: sound.route } });
    if (actual.madeFor) step.emit('verdict_reused', flow, actual.madeFor);
    if (actual.cut) step.emit('connection_cut', flow, actual.cut, ruling);
    if (actual.wasSent) step.emit('packet_sent', flow, actual.route, ruling);
    if (actual.destination) step.emit('packet_arrived', flow, actual.destination);
    if (actual.route !== 'BLOCK') answer(s, step, actual.route);
    if (world.allows(s, 'receive')) s.sockets[slot].answerable = actual.route === 'BLOCK' ? null : actual.route;
  }

  /** This socket's plan in the chosen setup, if it may be opened now. */
  function planToOpen(s: State): SocketPlan | undefined {
    const setup = world.setupOf(s);
    const place = setup?.sockets.findIndex((plan) => slotOf(plan) === slot) ?? -1;
    if (!setup || place < 0 || s.sockets[slot].open || s.sockets[slot].generation >= setup.generations)
      return undefined;
    const earlier = place > 0 && !setup.anyOrder ? s.sockets[slotOf(setup.sockets[place - 1])] : undefined;
    return !earlier || earlier.open || earlier.generation > 0 ? setup.sockets[place] : undefined;
  }

  /** Rules and parts that change after a setup's only socket has closed for good would show nothing. */
  function isWorthClosing(s: State): boolean {
    const { generations, sockets, edits, parts } = world.setupOf(s) as Setup;
    return s.sockets[slot].generation + 1 < generations || sockets.length > 1 || !(edits || parts);
  }

  /** The endpoint can write to a port that never sent only where it sees the client's own address. */
  const directAskers = (s: State): string[] =>
    [...world.sockets.keys()].filter(
      (other) => other.startsWith(`udp${family}`) && s.sockets[other].answerable === 'DIRECT',
    );

  const actions: RouterAction[] = [
    {
      name: `open(${slot})`,
      when: (s) => planToOpen(s) !== undefined,
      run: (s, step) => {
        const { destinations, modes } = planToOpen(s) as SocketPlan;
        const application = pick(step, world.setupOf(s)?.applications ?? ([1] as const));
        const mode = protocol === 'tcp' ? 'connected' : pick(step, modes);
        const destination = step.choose(destinations[Math.min(s.sockets[slot].generation, destinations.length - 1)]);
        s.sockets[slot].open = { application, mode, destination };
        s.sockets[slot].handedOver = null;
        const socket_mode = mode === 'connected' ? mode : 'unconnected';
        const named = { socket: slot, protocol: protocol === 'tcp' ? 'TCP' : 'UDP', family, port } as const;
        world.perform(step, {
          do: { op: 'open', ...named, application, socket_mode, remote_port: portOf(destination) },
        });
        // A verdict shows only when a payload arrives or fails to.
        if (mode !== 'receive-only') send(s, step);
      },
    },
    {
      name: `send(${slot})`,
      when: (s) => modeOf(s) === 'connected' || modeOf(s) === 'unconnected',
      run: (s, step) => {
        const { open } = s.sockets[slot];
        if (open?.mode === 'unconnected') open.destination = step.choose(DESTINATIONS);
        send(s, step);
      },
    },
    {
      name: `receive(${slot})`,
      optional: true,
      when: (s) => s.sockets[slot].answerable !== null || modeOf(s) === 'receive-only',
      run: (s, step) => {
        const { answerable } = s.sockets[slot];
        const unasked = answerable ? {} : ({ reply_to: step.choose(directAskers(s)), unsolicited: true } as const);
        world.perform(step, { do: { op: 'receive', socket: slot, ...unasked } });
        answer(s, step, answerable ?? 'DIRECT');
      },
    },
    {
      name: `expire(${slot})`,
      optional: true,
      when: (s) => modeOf(s) === 'connected' && world.allows(s, 'expire'),
      run: (s, step) => {
        const flow = flowOf(s, slot, socket);
        world.perform(step, { do: { op: 'expire', socket: slot } });
        world.inRouters(s, (router) => router.expire(flow));
        s.sockets[slot].answerable = null;
        step.emit('flow_expired', flow);
      },
    },
    {
      name: `close(${slot})`,
      when: (s) => s.sockets[slot].open !== null && isWorthClosing(s),
      run: (s, step) => {
        const close_mode = protocol === 'tcp' ? step.choose(['graceful', 'abortive']) : 'graceful';
        const { generation, open } = s.sockets[slot];
        const isReused = generation + 1 < (world.setupOf(s) as Setup).generations;
        const handedOver = open && isReused ? { application: open.application, close_mode } : null;
        world.perform(step, { do: { op: 'close', socket: slot, close_mode } });
        world.inRouters(s, (router) => router.close(slot));
        s.sockets[slot] = { generation: generation + 1, open: null, answerable: null, handedOver };
        step.emit('socket_closed', { protocol, family, port, generation });
      },
    },
  ];
  return actions.map((action) => ({ ...action, process: slot }));
}
