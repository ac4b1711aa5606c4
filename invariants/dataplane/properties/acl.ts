import { contains } from '../addresses.js';
import type { AclRule } from '../config.js';
import { type Headers, restOf } from '../headers.js';
import { type Exchange, hasSameEnds, showEnds } from '../points.js';
import { PacketProperty } from './property.js';

const hasVpcs = ({ sent: { marks } }: Exchange): boolean =>
  marks.sourceVpc !== undefined && marks.destinationVpc !== undefined;

const isFiltered = (exchange: Exchange): boolean => exchange.sent.marks.overlay && hasVpcs(exchange);

const firstMatch = (rules: readonly AclRule[], sent: Headers): number =>
  rules.findIndex(
    ({ protocol = sent.protocol, from, to }) =>
      protocol === sent.protocol && (!from || contains(from, sent.from)) && (!to || contains(to, sent.to)),
  );

export const denies = (rules: readonly AclRule[], sent: Headers): boolean =>
  rules[firstMatch(rules, sent)]?.action === 'deny';

/** The stage agrees with a plain first-match reading of the rules. */
export class StageVerdict extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'stage verdict');
  }

  /** Rules that only ever permit would let a stage that never drops pass. */
  override get labels(): string[] {
    return [this.name, `${this.name}, denials`];
  }

  protected see(exchange: Exchange): void {
    if (!isFiltered(exchange)) return;
    const { sent, setting } = exchange;
    const index = firstMatch(setting.config.acl, sent);
    const isDenied = setting.config.acl[index]?.action === 'deny';
    if (isDenied) this.cover(this.labels[1]);
    const verdict = index < 0 ? 'no rule matches it' : `rule ${index + 1} ${isDenied ? 'denies' : 'permits'} it`;
    this.judge(exchange.isDropped === isDenied, () => `${exchange}, though ${verdict}`);
  }
}

/** The five-tuple that the stage read from a packet is the one that built it. */
export class SummaryRoundTrip extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'summary round trip');
  }

  protected see(exchange: Exchange): void {
    if (!isFiltered(exchange)) return;
    const { sent } = exchange;
    const { summary } = exchange.out.marks;
    this.judge(
      summary?.protocol === sent.protocol && hasSameEnds(summary, sent),
      () =>
        `${sent.protocol} ${showEnds(sent)} was read as ${summary ? `${summary.protocol} ${showEnds(summary)}` : 'nothing'}`,
    );
  }
}

/** An overlay packet without both VPC marks is refused. */
export class MissingMarks extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'missing marks');
  }

  protected see(exchange: Exchange): void {
    if (!exchange.sent.marks.overlay || hasVpcs(exchange)) return;
    this.judge(Boolean(exchange.out.marks.dropped), () => `${exchange}, though it lacks a VPC mark`);
  }
}

/** Underlay traffic is left alone. */
export class UnderlayGate extends PacketProperty {
  constructor(suite: string) {
    super(suite, 'underlay gate');
  }

  protected see(exchange: Exchange): void {
    const { sent, out } = exchange;
    if (sent.marks.overlay) return;
    const isAlone = !exchange.isDropped && !exchange.isChanged && restOf(sent.bytes) === restOf(out.bytes);
    this.judge(isAlone, () => `${exchange}, though it is underlay traffic`);
  }
}
