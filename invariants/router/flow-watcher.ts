import { type Callbacks, Invariant, ValueMap, Violation } from 'everypath';
import {
  flowName,
  type Route,
  type RouterFlow,
  type RouterPart,
  type RouterSocket,
  type RouterTestPoints,
  type Ruling,
  socketName,
} from './router-points.js';

export interface FlowPolicy {
  /** Whether an open flow may keep its verdict when the rules change, until a flush. True by default. */
  flowsSurvive?: boolean;
}

export interface Packet {
  flow: RouterFlow;
  name: string;
  route: Route;
  /** What the rules said when its flow was decided. */
  ruling: Ruling;
  /** Whether its flow is being decided now. */
  isFirst: boolean;
  /** The parts that are not running. Without the driver nothing is routed; without the others nothing is proxied. */
  down: ReadonlySet<RouterPart>;
}

/** Keeps track of what each flow is owed, and has a subclass judge each packet by that. */
export abstract class FlowWatcher extends Invariant implements Callbacks<RouterTestPoints> {
  state = { rulings: new ValueMap<string, Ruling>(), down: new Set<RouterPart>() };
  private readonly flowsSurvive: boolean;

  constructor(name: string, { flowsSurvive = true }: FlowPolicy = {}) {
    super(name);
    this.flowsSurvive = flowsSurvive;
  }

  protected abstract complaint(packet: Packet): string | false;

  packet_sent_cb(flow: RouterFlow, route: Route, now: Ruling): void {
    const { rulings, down } = this.state;
    const name = flowName(flow);
    const isFirst = !rulings.has(name);
    const ruling = isFirst ? now : (rulings.get(name) as Ruling);
    if (isFirst && !down.has('driver')) rulings.set(name, now);
    const complaint = this.complaint({ flow, name, route, ruling, isFirst, down });
    if (complaint) this.reportViolation(new Violation(this, complaint));
  }

  rules_written_cb(): void {
    if (!this.flowsSurvive) this.verdicts_flushed_cb();
  }

  profile_reloaded_cb(): void {
    this.verdicts_flushed_cb();
  }

  verdicts_flushed_cb(): void {
    this.state.rulings.clear();
  }

  flow_expired_cb(flow: RouterFlow): void {
    this.state.rulings.delete(flowName(flow));
  }

  socket_closed_cb(socket: RouterSocket): void {
    const { rulings } = this.state;
    for (const name of rulings.keys()) if (name.startsWith(`${socketName(socket)}>`)) rulings.delete(name);
  }

  part_stopped_cb({ part }: { part: RouterPart }): void {
    this.state.down.add(part);
    if (part === 'driver') this.verdicts_flushed_cb();
  }

  part_started_cb({ part }: { part: RouterPart }): void {
    this.state.down.delete(part);
  }
}
