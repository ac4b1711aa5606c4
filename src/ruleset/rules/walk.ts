// Follows one packet of a region through the hooks, to learn which flows the rules tell apart.
import {
  CT_STATE,
  CT_STATUS,
  type Ends,
  endNamed,
  lookUp,
  matches,
  NO_INTERFACE,
  operandOf,
  type Packet,
  rangesOf,
  type Scope,
  UNKNOWN,
} from './expressions.js';
import { type Chain, kindOf, type Rule, type Ruleset, type Syntax } from './listing.js';
import { between, familyOf, isSingle, type Ranges, union } from './ranges.js';
import { type Field, LOOPBACK, type Region } from './region.js';

/** The router around the rules, in one family. */
export interface Site {
  interfaces: readonly string[];
  /** Of each interface. */
  addresses: readonly bigint[];
  /** Those, and the loopback addresses. */
  own: Ranges;
}

/** The values that NAT may give to each end. More than one is a pool, from which the kernel picks. */
export type Translation = Partial<Record<keyof Ends, Ranges>>;

/** Where a packet comes from, and where it goes unless it is for the router. */
export interface Route {
  from: Field;
  to: Field;
}

const PRIORITY = { conntrack: -200, dnat: -100, snat: 100 };
const ALL_PORTS = between(1, 65535);
export const ONLY_LOOPBACK = between(LOOPBACK);
export const YES = between(1);
/** Limits are lifted in the lab, and the rest cannot change where a packet goes. */
const HARMLESS = ['counter', 'log', 'continue', 'ct helper', 'ct timeout', 'ct expectation'];

type Verdict = 'accept' | 'drop' | 'return' | 'next';

const questions = new WeakMap<object, string>();
const singles = new Map<bigint, Ranges>();

function single(value: bigint): Ranges {
  if (!singles.has(value)) singles.set(value, between(value));
  return singles.get(value) as Ranges;
}

export class Walk implements Scope {
  /** The rules that matched. */
  readonly path: Rule[] = [];
  /** The rules on the way that depend on more than the flow, with whether each was taken to match. */
  readonly guesses = new Map<Rule, boolean>();
  /** Statements that ran and whose effect is not known. */
  readonly effects: string[] = [];
  readonly interfaces: readonly string[];
  translation: Translation = {};
  /** The interface by which the packet left, or `LOOPBACK` if the router took it. Undefined if it was dropped. */
  exit: Field | undefined;
  /** The packet was translated to its own source. */
  isAbsurd = false;
  #isTracked = false;
  #isUntracked = false;
  #isTranslated = false;

  constructor(
    readonly region: Region,
    private readonly site: Site,
    private readonly ruleset: Ruleset,
    readonly packet: Packet,
    /** For a flow that the kernel knows, the ends that its entry gives the packet. */
    private readonly known?: Ends,
  ) {
    this.interfaces = site.interfaces;
  }

  isLocal(address: Field): boolean {
    if (address === 'dst') return this.region.test('local', YES);
    return address === 'src' ? this.region.test('in', ONLY_LOOPBACK) : this.region.test(address, this.site.own);
  }

  run({ from, to }: Route): this {
    const { packet } = this;
    if (this.region.test(from, ONLY_LOOPBACK)) {
      packet.oif = this.isLocal(packet.dst) ? LOOPBACK : to;
      if (!this.#hook('output')) return this;
      const isLooped = this.isLocal(packet.dst);
      packet.oif = isLooped ? LOOPBACK : to;
      if (!this.#hook('postrouting') || !this.#hook('egress')) return this;
      Object.assign(packet, { iif: LOOPBACK, oif: NO_INTERFACE });
      if (!isLooped) this.exit = to;
      else if (['ingress', 'prerouting', 'input'].every((hook) => this.#hook(hook, false))) this.exit = LOOPBACK;
      return this;
    }
    packet.iif = from;
    if (!this.#hook('ingress') || !this.#hook('prerouting')) return this;
    if (this.isLocal(packet.dst)) {
      if (this.#hook('input')) this.exit = LOOPBACK;
      return this;
    }
    packet.oif = to;
    if (['forward', 'postrouting', 'egress'].every((hook) => this.#hook(hook))) this.exit = to;
    return this;
  }

  #applies({ family, devices, hook }: Chain): boolean {
    if (!['inet', 'netdev', this.packet.family === 4 ? 'ip' : 'ip6'].includes(family)) return false;
    const device = hook === 'egress' ? this.packet.oif : this.packet.iif;
    return devices.length === 0 || devices.some((name) => this.#isOn(device, name));
  }

  #isOn(device: Field, name: string): boolean {
    return this.region.test(device, single(BigInt(this.interfaces.indexOf(name))));
  }

  /** Whether the packet gets past a hook. NAT chains run at the priority of NAT itself, whatever their own. */
  #hook(hook: string, mayTranslate = true): boolean {
    // Of two chains with one priority, the newer runs first.
    const chains = [...this.ruleset.chains.values()]
      .filter((chain) => chain.hook === hook && this.#applies(chain))
      .reverse()
      .sort((one, other) => one.priority - other.priority);
    const isArrival = hook === 'prerouting' || hook === 'output';
    const natAt = isArrival ? PRIORITY.dnat : PRIORITY.snat;
    const filter = (after: number, upTo: number): boolean =>
      chains.every(
        (chain) => chain.type === 'nat' || chain.priority <= after || chain.priority > upTo || this.#passes(chain),
      );
    const { ct } = this.packet;
    const { state } = ct;
    if (isArrival && !this.#isTracked) ct.state = CT_STATE.invalid;
    if (!filter(-Infinity, PRIORITY.conntrack - 1)) return false;
    this.#isTracked ||= isArrival;
    ct.state = this.#isUntracked ? CT_STATE.untracked : state;
    if (!filter(PRIORITY.conntrack - 1, natAt - 1)) return false;
    if (mayTranslate && !this.#isUntracked && !/forward|gress/.test(hook)) {
      this.#isTranslated = false;
      if (this.known) for (const end of endsAt(isArrival)) this.packet[end] = this.known[end];
      else if (!chains.every((chain) => chain.type !== 'nat' || this.#isTranslated || this.#passes(chain)))
        return false;
    }
    return filter(natAt - 1, Infinity);
  }

  #passes(chain: Chain): boolean {
    const verdict = this.#chain(chain);
    return verdict === 'accept' || (verdict !== 'drop' && chain.policy !== 'drop');
  }

  #chain(chain: Chain | undefined): Verdict {
    for (const rule of chain?.rules ?? []) {
      const verdict = this.#rule(rule, chain as Chain);
      if (verdict !== 'next') return verdict;
    }
    return 'return';
  }

  /** So that a rule which fails on its third test does not part the region by its first two. */
  #mayMatch({ statements }: Rule): boolean {
    for (const { match } of statements) {
      if (!match) break;
      try {
        if (!matches(match, this, true)) return false;
      } catch (error) {
        if (error !== UNKNOWN) throw error;
      }
    }
    return true;
  }

  #rule(rule: Rule, chain: Chain): Verdict {
    if (!this.#mayMatch(rule)) return 'next';
    let verdict: Syntax;
    let isGuess = false;
    let holds = true;
    for (const statement of rule.statements) {
      let result: Syntax;
      try {
        result = this.#statement(statement);
      } catch (error) {
        if (error !== UNKNOWN) throw error;
        if (!rule.hasEffect) return 'next';
        if (!questions.has(statement)) questions.set(statement, JSON.stringify(statement));
        const question = questions.get(statement) as string;
        isGuess = true;
        result = this.region.assume(question);
        if (result && !statement.match) this.effects.push(question);
      }
      holds = result !== false;
      if (typeof result === 'object') verdict = result;
      if (!holds || verdict) break;
    }
    if (isGuess) this.guesses.set(rule, holds);
    if (!holds) return 'next';
    this.path.push(rule);
    const kind = verdict ? kindOf(verdict) : 'continue';
    if (kind === 'accept' || kind === 'drop' || kind === 'return') return kind;
    if (kind === 'continue') return 'next';
    const inner = this.#chain(this.ruleset.chains.get(`${chain.table} ${verdict[kind].target}`));
    return kind === 'jump' && inner === 'return' ? 'next' : inner;
  }

  /** A verdict, or whether the rule goes on. */
  #statement(statement: Syntax): Syntax {
    const kind = kindOf(statement);
    const body = statement[kind];
    if (kind === 'match') return matches(body, this);
    if (HARMLESS.includes(kind)) return true;
    if (['accept', 'drop', 'return', 'jump', 'goto'].includes(kind)) return statement;
    if (kind === 'reject') return { drop: null };
    if (kind === 'vmap') return lookUp(body, this) ?? false;
    if (['dnat', 'snat', 'masquerade', 'redirect'].includes(kind)) return this.#translate(kind, body ?? {});
    if (kind === 'mangle') return this.#mangle(body);
    if ((kind === 'limit' || kind === 'ct count') && typeof body === 'object') return !body.inv;
    if (kind === 'set' || kind === 'meter') {
      return [body.stmt ?? []].flat().every((inner: Syntax) => this.#statement(inner));
    }
    if (kind !== 'notrack') throw UNKNOWN;
    this.#isUntracked = !this.#isTracked;
    return true;
  }

  #mangle({ key, value }: Syntax): boolean {
    const end = endNamed(key);
    const holder = key.meta?.key === 'mark' ? this.packet : key.ct?.key === 'mark' ? this.packet.ct : undefined;
    if (key.ct?.key === 'zone') throw UNKNOWN;
    if (!end && !holder) return true;
    if (end && !operandOf(key, this)) return false;
    let field: Field | undefined;
    try {
      const given = value.map ? lookUp(value.map, this) : value;
      field = given === undefined ? undefined : operandOf(given, this)?.field;
      if (field === undefined) return false;
    } catch (error) {
      if (error !== UNKNOWN || end) throw error;
    }
    if (holder) holder.mark = typeof field === 'bigint' ? field : undefined;
    else if (end && field !== undefined) this.packet[end] = field;
    return true;
  }

  /** The values that an argument of NAT may have for the packet. */
  #choices(argument: Syntax): Syntax[] {
    if (!argument.map) return [argument];
    const { key, data } = argument.map;
    if ((key.numgen || key.jhash || key.symhash) && data.set) return data.set.map(([, result]: Syntax[]) => result);
    return [lookUp(argument.map, this) ?? []].flat();
  }

  #translate(kind: string, { addr, port, family, flags = [] }: Syntax): Syntax {
    const { packet, site, region } = this;
    if (family && family !== 'inet' && family !== (packet.family === 4 ? 'ip' : 'ip6')) return true;
    const [targets, ports] = [addr, port].map((each) => (each === undefined ? undefined : this.#choices(each)));
    if (targets?.length === 0 || ports?.length === 0) return false;
    if (typeof addr === 'string' && familyOf(addr) !== packet.family) return true;
    const setOf = (values: Syntax[] | undefined, type: string): Ranges | undefined =>
      values?.length ? union(values.map((value) => rangesOf(value, type, []))) : undefined;
    const partOf = (target: Syntax, index: number): Syntax[] =>
      Array.isArray(target.concat) ? [target.concat[index]] : index === 0 ? [target] : [];
    const [addressParts, portParts] = [0, 1].map((index) => targets?.flatMap((target) => partOf(target, index)));
    let addresses = setOf(addressParts, 'address');
    if (kind === 'masquerade' || kind === 'redirect') {
      const device = kind === 'masquerade' ? packet.oif : packet.iif;
      const index = site.interfaces.findIndex((name) => this.#isOn(device, name));
      addresses = single(site.addresses[Math.max(index, 0)]);
    }
    const isDestination = kind === 'dnat' || kind === 'redirect';
    const isRandom = !isDestination && /random/.test(String(flags));
    const [addressEnd, portEnd] = endsAt(isDestination);
    const portSet = setOf(ports ?? portParts, 'number') ?? (isRandom ? ALL_PORTS : undefined);
    for (const [end, set] of [[addressEnd, addresses] as const, [portEnd, portSet] as const]) {
      if (!set) continue;
      this.translation[end] = set;
      packet[end] = set[0][0];
    }
    if (kind === 'dnat' && addresses && isSingle(addresses)) {
      const target = single(addresses[0][0]);
      this.isAbsurd ||= !this.isLocal(packet.dst) && region.test(packet.src, target);
      // A packet that was for that address already is not translated.
      if (region.peek(packet.ct.original.dst, target)) packet.dst = packet.ct.original.dst;
    }
    const isSameAddress = packet[addressEnd] === packet.ct.original[addressEnd];
    const isSame = isSameAddress && (!portSet || region.peek(packet.ct.original[portEnd], single(portSet[0][0])));
    if (!isSame) packet.ct.status |= isDestination ? CT_STATUS.dnat : CT_STATUS.snat;
    this.#isTranslated = true;
    return { accept: null };
  }
}

const endsAt = (isDestination: boolean) => (isDestination ? (['dst', 'dport'] as const) : (['src', 'sport'] as const));
