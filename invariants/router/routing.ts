import { type Callbacks, Invariant, ValueMap, Violation } from 'everypath';
import { type FlowPolicy, FlowWatcher, type Packet } from './flow-watcher.js';
import {
  flowName,
  type Route,
  type RouterFlow,
  type RouterPart,
  type RouterTestPoints,
  type Ruling,
} from './router-points.js';

/** While the driver runs, nothing leaves direct that is owed BLOCK or PROXY. */
export class NoDirectLeak extends FlowWatcher {
  constructor(policy?: FlowPolicy) {
    super('NoDirectLeak', policy);
  }

  protected complaint({ name, route, ruling, down }: Packet): string | false {
    const leaked = route === 'DIRECT' && (ruling ?? 'DIRECT') !== 'DIRECT' && !down.has('driver');
    return leaked && `the ${ruling} flow ${name} reached the endpoint direct`;
  }
}

/** A flow's first packet goes as the rules now say. A PROXY flow may be refused while its backend cannot be reached. */
export class NewFlowFollowsRules extends FlowWatcher {
  constructor(policy?: FlowPolicy) {
    super('NewFlowFollowsRules', policy);
  }

  protected complaint({ name, route, ruling, isFirst, down }: Packet): string | false {
    const owed = ruling ?? 'DIRECT';
    if (!isFirst || route === owed || down.has('driver')) return false;
    if (owed === 'PROXY' && route === 'BLOCK' && down.size > 0) return false;
    return `the new flow ${name} went ${route}, and the rules say ${owed}`;
  }
}

/** Traffic that no rule names goes direct, whatever happens to the router. */
export class NoBystanderHarmed extends FlowWatcher {
  constructor(policy?: FlowPolicy) {
    super('NoBystanderHarmed', policy);
  }

  protected complaint({ name, route, ruling }: Packet): string | false {
    return ruling === null && route !== 'DIRECT' && `no rule names ${name}, but it went ${route}`;
  }

  connection_cut_cb(flow: RouterFlow, route: Route, ruling: Ruling): void {
    if (ruling !== null || route !== 'DIRECT') return;
    this.reportViolation(new Violation(this, `no rule names ${flowName(flow)}, but its connection was cut`));
  }
}

/** After an outage, PROXY flows are carried again as soon as every part is back. */
export class RecoversFromOutage extends FlowWatcher {
  override state = { rulings: new ValueMap<string, Ruling>(), down: new Set<RouterPart>(), hadOutage: false };

  constructor(policy?: FlowPolicy) {
    super('RecoversFromOutage', policy);
  }

  override part_stopped_cb(event: { part: RouterPart }): void {
    super.part_stopped_cb(event);
    this.state.hadOutage = true;
  }

  protected complaint({ name, route, ruling, down }: Packet): string | false {
    const isDead = ruling === 'PROXY' && route === 'BLOCK' && down.size === 0 && this.state.hadOutage;
    return isDead && `every part is back, but the PROXY flow ${name} is not carried`;
  }
}

/** Flows that differ in protocol, family or generation are decided apart. */
export class NoSharedVerdict extends Invariant implements Callbacks<RouterTestPoints> {
  constructor() {
    super('NoSharedVerdict');
  }

  verdict_reused_cb(flow: RouterFlow, from: RouterFlow): void {
    const field = (['protocol', 'family', 'generation'] as const).find((each) => flow[each] !== from[each]);
    if (!field) return;
    this.reportViolation(
      new Violation(this, `${flowName(flow)} got the verdict of ${flowName(from)}, of another ${field}`),
    );
  }
}
