import type { Action, Step } from 'everypath';
import type { Route, RouterFlow, RouterPart, RouterTestPoints, Ruling } from 'everypath/invariants/router';
import type { MachineState } from 'everypath/xstate';
import { type Fault, type Memory, Router } from './router.core.js';
import { LIFECYCLES } from './router.lifecycles.js';
import { needsOf, type ScenarioStep } from './router.operations.js';
import { type Application, type Destination, type Rule, rulingOf } from './router.rules.js';
import type { Mode, Setup, SocketPlan } from './router.setups.js';

export interface Socket {
  generation: number;
  open: { application: Application; mode: Mode; destination: Destination } | null;
  /** The route of its last packet, while the endpoint can still answer along it. */
  answerable: Route | null;
  /** Who held the port last, and how they left it. So paths that cover the transitions cover each way to pass it on. */
  handedOver: { application: Application; close_mode: string } | null;
}

export interface State extends Record<RouterPart, MachineState> {
  setup: string | null;
  /** A value, as is `saved`. */
  rules: readonly Rule[];
  saved: readonly Rule[] | null;
  sockets: Record<string, Socket>;
  router: Memory;
  /** Beside a faulty router runs a sound one, so that a scenario can say what should have happened. */
  sound: Memory | null;
}

export type Points = RouterTestPoints & { scenario_step: [step: ScenarioStep] };
export type RouterAction = Action<State, Points>;
export type RouterStep = Step<Points>;

export const isUp = (s: State, part: RouterPart): boolean => LIFECYCLES[part].snapshot(s).matches('running');

export function flowOf(s: State, slot: string, { protocol, family, port }: SocketPlan): RouterFlow {
  const { generation, open } = s.sockets[slot];
  return { protocol, family, port, generation, destination: open?.destination ?? 'A' };
}

export const rulingFor = (s: State, slot: string, flow: RouterFlow): Ruling =>
  rulingOf(s.rules, flow, s.sockets[slot].open?.application ?? 1);

/** What the actions share: the parameters, and the way to the routers. */
export class World {
  constructor(
    readonly setups: ReadonlyMap<string, Setup>,
    /** Every socket of every setup, by its protocol, family and port. */
    readonly sockets: ReadonlyMap<string, SocketPlan>,
    readonly fault: Fault,
    readonly flowsSurvive: boolean,
    readonly lacks: readonly string[],
  ) {}

  setupOf(s: State): Setup | undefined {
    return s.setup === null ? undefined : this.setups.get(s.setup);
  }

  allows(s: State, kind: NonNullable<Setup['also']>[number]): boolean {
    return this.setupOf(s)?.also?.includes(kind) ?? false;
  }

  /** Does the same to the router and to its sound twin, and returns both results. */
  inRouters<Result>(s: State, change: (router: Router) => Result): { actual: Result; sound: Result } {
    const on = (memory: Memory, fault: Fault): Result => change(new Router(memory, fault, (part) => isUp(s, part)));
    const actual = on(s.router, this.fault);
    return { actual, sound: s.sound ? on(s.sound, 'none') : actual };
  }

  /** A step that needs what the target lacks is no step. */
  perform(step: RouterStep, scenarioStep: ScenarioStep, hasOpenFlows = false): void {
    if (needsOf(scenarioStep.do, hasOpenFlows).some((capability) => this.lacks.includes(capability))) step.choose([]);
    step.emit('scenario_step', scenarioStep);
  }
}
