// What must hold of any masquerade. Each property keeps its own account of the flows, from the packets alone.
import { ValueMap, value } from 'everypath';
import { contains, type Endpoint, isSame, showEndpoint, showRange } from '../addresses.js';
import { type Expose, exposeOf } from '../config.js';
import type { Exchange } from '../points.js';
import type { Setting } from '../setting.js';
import { type DataplaneProperty, PacketProperty } from './property.js';

interface Flow {
  vpc: number;
  origin: Endpoint;
  /** Its first translation. */
  seenAs: Endpoint;
  /** At 0 it has expired, and is kept to tell a late reply from one that never had a flow. */
  ticksLeft: number;
}

const asks = ({ sent }: Exchange): boolean => sent.marks.asks.includes('masquerade');

/** The expose that entitles an outbound packet to a translation, if any. */
function entitlement(exchange: Exchange): Expose | undefined {
  const { sent, setting } = exchange;
  if (!asks(exchange) || sent.marks.translated) return undefined;
  return exposeOf(setting.config.exposes, 'masquerade', sent.marks.sourceVpc, 'inside', sent.from);
}

abstract class FlowProperty extends PacketProperty {
  state = { flows: new ValueMap<string, Flow>() };

  /** Sees a packet, and the flow that it belongs to or is addressed to, before the packet is accounted for. */
  protected abstract seeWith(exchange: Exchange, flow: Flow | undefined): void;

  protected holderOf(translation: Endpoint): Flow | undefined {
    return [...this.state.flows.values()].find(({ seenAs }) => isSame(seenAs, translation));
  }

  protected see(exchange: Exchange): void {
    const { sent, out, setting } = exchange;
    const { flows } = this.state;
    const expose = entitlement(exchange);
    const own = expose && flows.get(showEndpoint(sent.from));
    this.seeWith(exchange, exchange.isInbound ? this.holderOf(sent.quoted?.from ?? sent.to) : own);
    if (!expose || !exchange.isChanged) return;
    const seenAs = own?.ticksLeft ? own.seenAs : out.from;
    const previous = this.holderOf(seenAs);
    if (previous?.ticksLeft === 0) flows.delete(showEndpoint(previous.origin));
    flows.set(showEndpoint(sent.from), {
      vpc: expose.vpc,
      origin: value(sent.from),
      seenAs: value(seenAs),
      ticksLeft: setting.config.timeout,
    });
  }

  age(setting: Setting): void {
    if (!this.concerns(setting)) return;
    for (const flow of this.state.flows.values()) flow.ticksLeft = Math.max(0, flow.ticksLeft - 1);
  }

  configured_cb(setting: Setting): void {
    if (!this.concerns(setting)) return;
    for (const [key, { vpc, origin, seenAs }] of this.state.flows) {
      const expose = exposeOf(setting.config.exposes, 'masquerade', vpc, 'inside', origin);
      if (!expose || !contains(expose.outside, seenAs)) this.state.flows.delete(key);
    }
  }
}

/** Hooks a property to the clock. In a suite that has none, the callback would only draw a warning. */
export function withClock(property: DataplaneProperty): DataplaneProperty {
  if (!(property instanceof FlowProperty)) return property;
  return Object.assign(property, { clock_ticked_cb: (setting: Setting) => property.age(setting) });
}

/** The reply to a live flow reaches its origin. */
export class Reversibility extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'reversibility');
  }

  protected seeWith(reply: Exchange, flow: Flow | undefined): void {
    // A held reply may have been looked up before its flow began.
    if (!reply.isInbound || !flow?.ticksLeft || reply.sent.quoted || (reply.context.wasHeld && reply.isDropped)) return;
    const isBack = !reply.isDropped && isSame(reply.out.to, flow.origin);
    this.judge(isBack, () => `${reply}, though its flow came from ${showEndpoint(flow.origin)}`);
  }
}

/** A reply that is let in goes to the VPC of its flow. */
export class Isolation extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'isolation');
  }

  protected seeWith(reply: Exchange, flow: Flow | undefined): void {
    if (!reply.isInbound || !flow?.ticksLeft || !reply.isChanged) return;
    const { destinationVpc } = reply.out.marks;
    this.judge(destinationVpc === flow.vpc, () => `${reply} in VPC ${destinationVpc}, and not in VPC ${flow.vpc}`);
  }
}

/** A live flow keeps its first translation. */
export class Stability extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'stability');
  }

  protected seeWith(exchange: Exchange, flow: Flow | undefined): void {
    if (exchange.isInbound || !flow?.ticksLeft) return;
    const isKept = !exchange.isDropped && isSame(exchange.out.from, flow.seenAs);
    this.judge(isKept, () => `${exchange}, though its flow was given ${showEndpoint(flow.seenAs)}`);
  }
}

/** Two live flows never share a translation. */
export class Exclusivity extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'exclusivity');
  }

  protected seeWith(exchange: Exchange): void {
    if (!entitlement(exchange) || !exchange.isChanged) return;
    const others = [...this.state.flows.values()].filter(
      ({ origin, ticksLeft }) => ticksLeft > 0 && !isSame(origin, exchange.sent.from),
    );
    const [rival] = others.filter(({ seenAs }) => isSame(seenAs, exchange.out.from));
    if (others.length > 0)
      this.judge(!rival, () => `${exchange}, which the flow from ${showEndpoint(rival.origin)} holds`);
  }
}

/** A translation lies in the range that its expose declares. */
export class PoolContainment extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'containment');
  }

  protected see(exchange: Exchange): void {
    const pool = entitlement(exchange)?.outside;
    if (!pool || !exchange.isChanged) return;
    this.judge(contains(pool, exchange.out.from), () => `${exchange}, outside ${showRange(pool)}`);
  }
}

/** Nothing is translated that did not ask, was already translated or is not exposed; nor does it leave a flow behind. */
export class FlowPermission extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'permission');
  }

  protected seeWith(exchange: Exchange, flow: Flow | undefined): void {
    if (flow || entitlement(exchange)) return;
    const fault = exchange.isInbound ? 'no flow was given that endpoint' : 'it had no right to a translation';
    this.judge(!exchange.isChanged, () => `${exchange}, though ${fault}`);
  }
}

/** A packet that cannot be looked up, or that gets no translation, is dropped; and every drop has a reason. */
export class FlowAttribution extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'attribution');
  }

  protected see(exchange: Exchange): void {
    const isUnknown = asks(exchange) && exchange.sent.marks.sourceVpc === undefined;
    if (!exchange.isDropped && !isUnknown && !(entitlement(exchange) && !exchange.isChanged)) return;
    this.judge(Boolean(exchange.out.marks.dropped), () => `${exchange}, and had to be dropped with a reason`);
  }
}

/** Once a flow has timed out, no reply gets in through it. */
export class Expiry extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'expiry');
  }

  protected seeWith(reply: Exchange, flow: Flow | undefined): void {
    if (reply.isInbound && flow?.ticksLeft === 0)
      this.judge(!reply.isChanged, () => `${reply}, after its flow expired`);
  }
}

/** An ICMP error about a live flow reaches its origin, and quotes the packet as the origin sent it. */
export class ErrorDelivery extends FlowProperty {
  constructor(suite: string) {
    super(suite, 'error delivery');
  }

  protected seeWith(error: Exchange, flow: Flow | undefined): void {
    if (!error.sent.quoted || !flow?.ticksLeft) return;
    const { to, quoted = error.sent.quoted } = error.out;
    const isRestored = isSame(quoted.from, flow.origin) && isSame(quoted.to, error.sent.quoted.to);
    this.judge(
      !error.isDropped && to.address === flow.origin.address && isRestored,
      () => `${error}, quoting ${showEndpoint(quoted.from)}, though its flow came from ${showEndpoint(flow.origin)}`,
    );
  }
}
