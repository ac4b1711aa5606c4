// What must hold of an ACL while its rules change, whether or not it remembers flows.
import { ValueMap } from 'everypath';
import type { AclRule } from '../config.js';
import type { Headers } from '../headers.js';
import { type Exchange, showEnds } from '../points.js';
import type { Setting } from '../setting.js';
import { denies } from './acl.js';
import { PacketProperty } from './property.js';

interface Flow {
  /** Rules that deny it have taken effect since it was last let out. */
  isRevoked: boolean;
  /** Rules that deny it have been prepared since then. */
  isDoomed: boolean;
  /** A reply has passed that the rules alone would deny, so the ACL remembers flows. */
  isTracked: boolean;
}

/** What one list of rules calls for; undefined where either is right. */
type Due = 'pass' | 'drop' | undefined;

abstract class AclUpdateProperty extends PacketProperty {
  /** By the headers of each flow's outbound packets. `next` has the rules of an update that is under way. */
  state = { flows: new ValueMap<Headers, Flow>(), next: null as readonly AclRule[] | null };

  /** `due` is what both the rules in force and any that are being installed call for. */
  protected abstract seeWith(exchange: Exchange, due: Due, flow: Flow | undefined): void;

  protected see(exchange: Exchange): void {
    const { sent, setting, isInbound, isDropped } = exchange;
    const { protocol, from, to } = sent;
    const outbound = isInbound ? { protocol, from: to, to: from } : { protocol, from, to };
    const { flows, next } = this.state;
    const flow = flows.get(outbound);
    const dueUnder = (rules: readonly AclRule[]): Due => {
      if (!isInbound) return denies(rules, sent) ? 'drop' : 'pass';
      // An ACL may refuse every packet that comes in unasked.
      if (!flow || denies(rules, outbound)) return denies(rules, sent) ? 'drop' : undefined;
      if (flow.isRevoked || flow.isDoomed) return undefined;
      return flow.isTracked || !denies(rules, sent) ? 'pass' : undefined;
    };
    const due = dueUnder(setting.config.acl);
    this.seeWith(exchange, !next || dueUnder(next) === due ? due : undefined, flow);
    if (isDropped) return;
    if (isInbound && flow && !next) flow.isTracked ||= denies(setting.config.acl, sent);
    if (isInbound) return;
    const [isRevoked, isDoomed] = [denies(setting.config.acl, sent), next !== null && denies(next, sent)];
    flows.set(outbound, { isTracked: flow?.isTracked ?? false, isRevoked, isDoomed });
  }

  update_prepared_cb(setting: Setting): void {
    if (!this.concerns(setting)) return;
    this.state.next = setting.config.acl;
    for (const [headers, flow] of this.state.flows) flow.isDoomed ||= denies(setting.config.acl, headers);
  }

  configured_cb(setting: Setting): void {
    if (!this.concerns(setting)) return;
    this.state.next = null;
    for (const [headers, flow] of this.state.flows) flow.isRevoked = denies(setting.config.acl, headers);
  }
}

/** Once rules that deny a flow are in force, none of its packets pass for having passed before. */
export class Revocation extends AclUpdateProperty {
  constructor(suite: string) {
    super(suite, 'revocation');
  }

  protected seeWith(exchange: Exchange, due: Due, flow: Flow | undefined): void {
    if (due !== 'drop' || this.state.next || !flow) return;
    this.judge(exchange.isDropped, () => `${exchange}, though the rules no longer permit its flow`);
  }
}

/** What the rules deny both before and after an edit is denied during it, and what had no flow is denied after it. */
export class NoLapse extends AclUpdateProperty {
  constructor(suite: string) {
    super(suite, 'no lapse');
  }

  protected seeWith(exchange: Exchange, due: Due, flow: Flow | undefined): void {
    const isEditing = this.state.next !== null;
    if (due !== 'drop' || (!isEditing && flow)) return;
    this.judge(
      exchange.isDropped,
      () => `${exchange}, though ${isEditing ? 'the old and the new' : 'the'} rules deny it`,
    );
  }
}

/** A flow that every configuration permits loses no packet to an edit, in either direction. */
export class Continuity extends AclUpdateProperty {
  constructor(suite: string) {
    super(suite, 'continuity');
  }

  protected seeWith(exchange: Exchange, due: Due): void {
    if (due !== 'pass') return;
    this.judge(
      !exchange.isDropped,
      () => `${showEnds(exchange.sent)} ${exchange.outcome}, though its flow is permitted throughout`,
    );
  }
}
