import type { Spec } from 'everypath';
import { flowName } from 'everypath/invariants/router';
import type { Points, State } from './router.world.js';

const listed = (rules: unknown[]): string => rules.join(', ') || 'none';

export const STORY: Spec<State, Points>['narrate'] = {
  rules_written: (rules) => `the rules are ${listed(rules)}`,
  rules_read: (rules) => `they read back as ${listed(rules)}`,
  profile_saved: () => 'the rules are saved',
  profile_reloaded: () => 'the saved rules are put in force',
  verdicts_flushed: () => 'every verdict is forgotten',
  flow_expired: (flow) => `the verdict of ${flowName(flow)} expires`,
  verdict_reused: (flow, madeFor) =>
    flowName(flow) === flowName(madeFor) ? undefined : `the verdict of ${flowName(madeFor)} is used again`,
  packet_sent: (flow, route, ruling) => `${flowName(flow)} goes ${route}; the rules say ${ruling ?? 'nothing'}`,
  packet_arrived: (flow, destination) =>
    destination === flow.destination ? undefined : `it arrives at ${destination}`,
  connection_cut: (flow, route) => `the ${route} connection ${flowName(flow)} is cut`,
  reply_sent: (_asker, receiver, from) => `a reply from ${from} reaches ${receiver?.port ?? 'nobody'}`,
  socket_closed: ({ port }) => `${port} is free again`,
  part_stopped: ({ part }) => `the ${part} goes down`,
  part_started: ({ part }) => `the ${part} comes up`,
};
