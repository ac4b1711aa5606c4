import type { Adapter, AdapterStep } from 'everypath';
import { capabilitiesOf, type Target } from 'everypath/lab';
import { slotOf } from './router.core.js';
import { DROPPABLE, needsOf, type Operation } from './router.operations.js';
import { type Sight, Wire } from './router.wire.js';
import type { Points, State } from './router.world.js';

function argsOf<Point extends keyof Points>({ events }: AdapterStep, point: Point): Points[Point][] {
  return events.filter(({ name }) => name === point).map(({ args }) => args as Points[Point]);
}

const operationsOf = (step: AdapterStep): Operation[] => argsOf(step, 'scenario_step').map(([each]) => each.do);

function refusalOf(target: Target, operations: readonly Operation[]): string | undefined {
  const { name, applications, network } = target;
  const capabilities = capabilitiesOf(target);
  if (network.ports.length < 2) return `${name} has only one port at its endpoint`;
  let openSockets = 0;
  for (const operation of operations) {
    if (needsOf(operation, openSockets > 0).some((need) => !capabilities[need].enabled)) {
      const lacks = DROPPABLE.filter((each) => !capabilities[each].enabled);
      return `${name} lacks capabilities, whose steps --param lacks=${lacks.join()} drops from the model`;
    }
    if (operation.op === 'open' && operation.application > applications.length)
      return `${name} has only one application`;
    openSockets += Number(operation.op === 'open') - Number(operation.op === 'close');
  }
  return undefined;
}

/** An adapter that compares the route of each payload, where it arrived, its reply, and the rules read back. */
export function routerAdapter(makeTarget: () => Target | Promise<Target>): Adapter<State, Sight, Sight> {
  let wire: Wire;
  const rulesRead = (step: AdapterStep): string[] | undefined =>
    wire.target.capabilities.rule_readback.enabled ? (argsOf(step, 'rules_read')[0]?.[0] as string[]) : undefined;

  return {
    async setup() {
      wire = new Wire(await makeTarget());
      await wire.target.start();
    },
    refuse: ({ steps }) => refusalOf(wire.target, steps.flatMap(operationsOf)),
    reset(state) {
      // Another model would ask for no traffic and expect none, which any router would pass.
      if (state?.router === undefined) throw new Error('this adapter is for the router model');
      return wire.reset();
    },
    async apply(step) {
      const sight: Sight = {};
      for (const operation of operationsOf(step)) Object.assign(sight, await wire.perform(operation));
      if (rulesRead(step)) sight.rules = await wire.readRules();
      return sight;
    },
    observe: (sight) => sight,
    expect(_state, step) {
      const sight: Sight = {};
      if (operationsOf(step).some(({ op }) => op === 'send'))
        sight.route = argsOf(step, 'packet_sent')[0]?.[1] ?? 'BLOCK';
      for (const [, destination] of argsOf(step, 'packet_arrived')) sight.arrival = destination;
      for (const [asker, receiver, from] of argsOf(step, 'reply_sent')) {
        sight.reply = receiver && slotOf(receiver) === slotOf(asker) ? from : 'lost';
      }
      const rules = rulesRead(step);
      return rules ? { ...sight, rules } : sight;
    },
    teardown: () => wire?.target.close(),
  };
}
