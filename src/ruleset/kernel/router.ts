// The machine that has the rules: one node of a lab. Users' files and commands run nowhere else.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Lab } from '../../lab/lab.js';
import type { LabNode } from '../../lab/node.js';
import type { Exit } from '../../lab/process.js';
import { UserError } from '../../support/errors.js';
import { OBSERVER, partsOf, type Ruleset, readListing, statementsOf } from '../rules/listing.js';
import { type Family, showAddress } from '../rules/ranges.js';
import { isInterfaceName } from '../traffic/flow.js';
import type { Network } from '../traffic/network.js';
import { DEVICE_MAC, ZONE_OFFSETS } from './packets.js';
import { type Link, Wire } from './wire.js';

/** One step of a change. The first is the file of the rules before it. */
export type Step = { file: string; text: string } | { command: string };

const [FIRST, LAST] = [-2147483647, 2147483646];
const MARKER = 'everypath';
const TIMEOUTS = ['udp_timeout', 'udp_timeout_stream'].concat(
  ['syn_sent', 'syn_recv', 'unacknowledged', 'max_retrans'].map((state) => `tcp_timeout_${state}`),
);
const SETTINGS = {
  'ipv4/ip_forward': 1,
  'ipv4/conf/*/rp_filter': 0,
  'ipv4/conf/*/send_redirects': 0,
  'ipv4/conf/*/accept_local': 1,
  'ipv4/conf/*/route_localnet': 1,
  // No entry may expire while the probes of other flows are sent.
  ...Object.fromEntries(TIMEOUTS.map((name) => [`netfilter/nf_conntrack_${name}`, 86_400])),
};

/** Thousands of probes would use up any limit, and one flow's fate would then depend on the others. */
const liftLimits = (text: string): string =>
  text.replace(
    /"[^"]*"|\blimit rate (over )?\d+( \w*bytes)?\/\w+( burst \d+ \w+)?|\bct count (over )?\d+/g,
    (found) => {
      const over = found.includes(' over ') ? 'over ' : '';
      if (found.startsWith('limit')) return `limit rate ${over}1000000/second burst 1000000 packets`;
      return found.startsWith('ct') ? `ct count ${over}1000000` : found;
    },
  );

function observerOf(ruleset: Ruleset, interfaces: readonly string[]): string {
  const chains = [...ruleset.chains.values()];
  // Setting a zone turns tracking on, which must not happen unless the rules turn it on themselves.
  const isTracking = [...partsOf(statementsOf([ruleset]))].some((part) =>
    ['ct', 'ct count', 'ct helper', 'dnat', 'snat', 'masquerade', 'redirect'].some((kind) => kind in part),
  );
  const mark = (withZone: boolean): string =>
    Object.entries(ZONE_OFFSETS)
      .map(([protocol, offset]) => {
        const zone = `@th,${offset},16`;
        return `meta l4proto ${protocol} ${zone} != 0 ${withZone ? `ct zone set ${zone}` : ''} meta nftrace set 1 accept;`;
      })
      .join(' ');
  const devices = interfaces.map((name) => `"${name}"`).join(', ');
  const ingress = `chain arriving { type filter hook ingress devices = { ${devices} } priority ${FIRST}; ${mark(false)} }`;
  // The router's own stack has no sockets, and its resets would end the flows.
  return `table inet ${OBSERVER} {}
delete table inet ${OBSERVER}
table inet ${OBSERVER} {
  chain arrived { type filter hook prerouting priority ${FIRST}; ${mark(isTracking)} }
  chain made { type filter hook output priority ${FIRST}; policy drop; ${mark(isTracking)} }
  chain taken { type filter hook input priority ${LAST}; }
  chain sent { type filter hook postrouting priority ${LAST}; }
}
${chains.some(({ hook }) => hook === 'ingress') ? `table netdev ${OBSERVER} {}\ndelete table netdev ${OBSERVER}\ntable netdev ${OBSERVER} {\n${ingress}\n}` : ''}`;
}

/** The interfaces for want of which nft may have refused a file. It marks each under the line that names it. */
function missingInterfaces(message: string, text: string): string[] {
  const errors = message.matchAll(
    /Error: (Interface does not exist|.*No such (?:file|device).*)\n(.*)\n([ \t~]*)(\^+)/g,
  );
  const expand = (words: string, depth: number): string =>
    words.replace(/\$(\w+)/g, (_, name) => {
      const defined = new RegExp(`define\\s+${name}\\s*=\\s*(\\{[^}]*\\}|\\S+)`).exec(text)?.[1];
      return defined && depth > 0 ? expand(defined, depth - 1) : '';
    });
  const named = [...errors].map(([, problem, line, before, carets]) => {
    if (problem.startsWith('Interface')) return line.slice(before.length, before.length + carets.length);
    return [...text.matchAll(/\bdevices?\s*=?\s*(\{[^}]*\}|[^\s;]+)/g)].map(([, names]) => names).join();
  });
  return expand(named.join(), 8)
    .split(/[\s,{}";]+/)
    .filter(isInterfaceName);
}

export class Router {
  readonly #links = new Map<string, Link>([['lo', { near: 1, far: 1 }]]);

  private constructor(
    private readonly lab: Lab,
    private readonly node: LabNode,
  ) {}

  static async start(lab: Lab): Promise<Router> {
    return new Router(lab, await lab.addNode('router'));
  }

  /** Back to no rules and no flows. */
  async reset(): Promise<void> {
    await this.node.run(['sh', '-c', 'nft flush ruleset && conntrack -F']);
  }

  async take(step: Step): Promise<void> {
    if ('file' in step) return this.#load(step.file, step.text);
    const { exitCode, stderr } = await this.#runIn(process.cwd(), ['sh', '-c', step.command]);
    // `conntrack -D` also exits with 1 when nothing matched.
    if (exitCode === 0 || (exitCode === 1 && / 0 flow entries have been deleted\.\s*$/.test(stderr))) return;
    throw new UserError(`--flush "${step.command}" failed with ${exitCode ?? 'a signal'}: ${stderr.trim()}`);
  }

  async list(): Promise<Ruleset & { listing: string }> {
    const script = 'nft --json list ruleset >/run/rules.json && nft --handle --stateless list ruleset >/run/rules.nft';
    await this.node.run(['sh', '-c', script]);
    const [json, listing] = ['json', 'nft'].map((kind) => readFileSync(this.lab.outside(`/run/rules.${kind}`), 'utf8'));
    return { ...readListing(json, listing), listing };
  }

  /** Readies the rules that the kernel now holds for probes. */
  async observe(ruleset: Ruleset, { interfaces }: Network): Promise<void> {
    const lifted = [...ruleset.rules.values()]
      .filter(({ text }) => liftLimits(text) !== text)
      .map(({ chain, handle, text }) => `replace rule ${chain} handle ${handle} ${liftLimits(text)}`);
    await this.node.run(['nft', '-f', '-'], { input: [...lifted, observerOf(ruleset, interfaces), ''].join('\n') });
  }

  async connect(network: Network, families: readonly Family[]): Promise<Wire> {
    await this.reset();
    const settings = Object.entries({ ...SETTINGS, ...(families.includes(6) && { 'ipv6/conf/all/forwarding': 1 }) });
    const writes = settings.map(([key, value]) => `for key in /proc/sys/net/${key}; do echo ${value} >$key; done`);
    await this.node.run(['sh', '-ec', writes.join('\n')]);
    await this.#addLinks([...network.interfaces, MARKER]);
    const lines = families.flatMap((family) =>
      network.interfaces.slice(1).map((name, index) => {
        const address = showAddress(family, network.sites[family].addresses[index + 1]);
        return `address add ${address} dev ${name}${family === 6 ? ' nodad' : ''}\n`;
      }),
    );
    await this.node.run(['ip', '-batch', '-'], { input: lines.join('') });
    const linkOf = (name: string): Link => this.#links.get(name) as Link;
    // The kernel notices a carrier in the background, unless it is asked.
    await this.node.run(['ip', '-batch', '-'], {
      input: [...this.#links]
        .map(([name, { far }]) => `link show dev ${name}\nlink show dev ${name === 'lo' ? name : MARKER + far}\n`)
        .join(''),
    });
    return new Wire(this.node, network, network.interfaces.map(linkOf), linkOf(MARKER));
  }

  /** Both ends are in the router. The far one has another address, so the stack ignores what reaches it. */
  async #addLinks(names: readonly string[]): Promise<boolean> {
    const lines = [...new Set(names)]
      .filter((name) => !this.#links.has(name))
      .map((name) => {
        const near = 1000 + 2 * this.#links.size;
        const far = near + 1;
        this.#links.set(name, { near, far });
        return `link add name ${name} index ${near} address ${DEVICE_MAC} type veth peer name ${MARKER}${far} index ${far}
link set dev ${MARKER}${far} arp off up\nlink set dev ${name} arp off up\n`;
      });
    if (lines.length > 0) await this.node.run(['ip', '-batch', '-'], { input: lines.join('') });
    return lines.length > 0;
  }

  #runIn(folder: string, argv: readonly string[]): Promise<Exit> {
    return this.node.run(['sh', '-c', 'cd "$0" && exec "$@"', folder, ...argv], { reject: false });
  }

  async #load(file: string, text: string): Promise<void> {
    const path = resolve(file);
    const argv = ['nft', '--includepath', dirname(path), '--file', path];
    let exit = await this.#runIn(process.cwd(), argv);
    if (exit.stderr.includes('File not found')) exit = await this.#runIn(dirname(path), argv);
    if (exit.exitCode === 0) return;
    if (await this.#addLinks(missingInterfaces(exit.stderr, text))) return this.#load(file, text);
    const isForeign = /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)|\r/.test(readFileSync(path, 'latin1'));
    const hint = isForeign ? '\nnft reads only UTF-8 with Unix line ends and no byte-order mark' : '';
    throw new UserError(`nft rejects ${file}:\n${exit.stderr.trimEnd()}${hint}`);
  }
}
