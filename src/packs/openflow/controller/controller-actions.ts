import { CONTROLLER, type Message, type NetworkState } from '../../../../invariants/openflow/index.js';
import { conflictsIn, passBarriers } from '../network/command-queue.js';
import { ACTION_NAMES, type Context, type NetworkAction, type NetworkStep } from '../network/context.js';
import { Switch } from '../network/switch.js';
import type { Send } from './controller.js';
import { counterDiscovery } from './discovery.js';

const enqueuer =
  (context: Context, s: NetworkState, step: NetworkStep): Send =>
  (sw, command) => {
    if (command.type === 'barrier' && !context.reordersCommands && !context.controller.has.barrier_reply) return;
    s.switches[sw].commands.push(command);
    if (command.type === 'barrier') passBarriers(context, s.switches[sw]);
    step.emit('switch_enqueue_command', sw, command);
  };

export function controllerActions(context: Context, joinsFirst: boolean, hasTimer: boolean): NetworkAction[] {
  const { controller, topology } = context;
  const countersFor = counterDiscovery(context);

  function handle(s: NetworkState, step: NetworkStep, sw: string, message: Message): void {
    const send = enqueuer(context, s, step);
    if (message.type === 'packet_in') {
      const args = [sw, message.port, message.packet, message.buffer, message.reason] as const;
      step.emit('before_cnt_packet_in', ...args);
      const result = controller.run(s, send, (app) => app.packet_in(...args, message.rule), message.packet);
      step.emit('after_cnt_packet_in', CONTROLLER, message.packet, result);
    } else if (message.type === 'join') {
      step.emit('before_cnt_join', sw);
      controller.run(s, send, (app) => app.join?.(sw));
    } else if (message.type === 'port_status') {
      step.emit('before_cnt_port_status', sw, message.port, message.up);
      controller.run(s, send, (app) => app.port_status?.(sw, message.port, message.up));
    } else if (message.type === 'port_stats') {
      const bytes = step.choose(countersFor(s, sw, message.port));
      step.emit('before_cnt_port_stats', sw, message.port, bytes);
      controller.run(s, send, (app) => app.port_stats?.(sw, message.port, bytes));
    } else if (message.type === 'barrier_reply') {
      step.emit('before_cnt_barrier_reply', sw);
      controller.run(s, send, (app) => app.barrier_reply?.(sw, message.id));
    } else {
      step.emit('before_cnt_flow_removed', sw, message.rule);
      controller.run(s, send, (app) => app.flow_removed?.(sw, message.rule, message.reason));
    }
  }

  const start: NetworkAction = {
    name: ACTION_NAMES.start,
    process: CONTROLLER,
    when: (s) => !s.started,
    run: (s, step) => {
      s.started = true;
      for (const sw of topology.switches) handle(s, step, sw, { type: 'join' });
      for (const sw of topology.switches) {
        const node = new Switch(context, sw, s, step);
        const { commands } = s.switches[sw];
        // No packet is under way yet, so only an order that leaves other rules can matter.
        const swaps = context.reordersCommands ? conflictsIn(commands) : [];
        const [overtaken, early] = swaps.length > 0 ? step.choose([[], ...swaps]) : [];
        const [first, second] = [commands[overtaken], commands[early]];
        let hasSwapped = early === undefined;
        while (commands[0]) {
          const isDue: boolean = !hasSwapped && commands[0] === first && commands[early - overtaken] === second;
          node.processCommand(isDue ? early - overtaken : 0);
          hasSwapped ||= isDue;
        }
      }
    },
  };
  const timer: NetworkAction = {
    name: ACTION_NAMES.timer,
    process: CONTROLLER,
    when: (s) => s.budget.timers > 0 && s.started,
    run: (s, step) => {
      s.budget.timers--;
      step.emit('before_cnt_timer');
      controller.run(s, enqueuer(context, s, step), (app) => app.timer?.());
    },
  };
  const handlers = topology.switches.map(
    (sw): NetworkAction => ({
      name: ACTION_NAMES.handle(sw),
      process: CONTROLLER,
      when: (s) => s.switches[sw].messages[0] !== undefined,
      run: (s, step) => handle(s, step, sw, s.switches[sw].messages.shift() as Message),
    }),
  );
  return [...(joinsFirst ? [start] : []), ...handlers, ...(hasTimer ? [timer] : [])];
}
