import { ValueMap, Violation } from 'everypath';
import { type FlowPolicy, FlowWatcher, type Packet } from './flow-watcher.js';
import { flowName, isProxied, type Route, type RouterFlow, type RouterPart, type Ruling } from './router-points.js';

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
    if (isProxied(owed) && route === 'BLOCK' && down.size > 0) return false;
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
    const isDead = isProxied(ruling) && route === 'BLOCK' && down.size === 0 && this.state.hadOutage;
    return isDead && `every part is back, but the ${ruling} flow ${name} is not carried`;
  }
}

/**
 * Flows that differ in protocol, family or generation are decided apart. It judges from outside: a new flow must not
 * go against the rules by the route that another such flow took from its port number.
 */
export class NoSharedVerdict extends FlowWatcher {
  override state = {
    rulings: new ValueMap<string, Ruling>(),
    down: new Set<RouterPart>(),
    /** The route of each flow that went as it was owed, until a flush or its expiry. */
    routes: new ValueMap<RouterFlow, Route>(),
  };

  constructor(policy?: FlowPolicy) {
    super('NoSharedVerdict', policy);
  }

  override verdicts_flushed_cb(): void {
    super.verdicts_flushed_cb();
    this.state.routes.clear();
  }

  override flow_expired_cb(flow: RouterFlow): void {
    super.flow_expired_cb(flow);
    this.state.routes.delete(flow);
  }

  protected complaint({ flow, name, route, ruling, isFirst, down }: Packet): string | false {
    const { routes } = this.state;
    if (!isFirst || down.has('driver')) return false;
    if (route === (ruling ?? 'DIRECT')) {
      routes.set(flow, route);
      return false;
    }
    if (isProxied(ruling) && route === 'BLOCK' && down.size > 0) return false;
    for (const [other, taken] of routes) {
      const field = (['protocol', 'family', 'generation'] as const).find((each) => flow[each] !== other[each]);
      if (field && other.port === flow.port && taken === route)
        return `${name} went ${route} against the rules, as ${flowName(other)}, of another ${field}, had gone`;
    }
    return false;
  }
}
