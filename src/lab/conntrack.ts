import { isIP } from 'node:net';
import { constants } from 'node:os';
import { Channel } from './agent/channel.js';
import { deleteRequest, type Flow } from './netlink.js';
import { LabError } from './programs.js';
import type { Sandbox } from './sandbox.js';
import type { Endpoint } from './udp.js';

/** Entries by their first packet, before any translation. What is left out matches anything. */
export interface FlowFilter {
  protocol?: 'udp' | 'tcp';
  from?: Partial<Endpoint>;
  to?: Partial<Endpoint>;
}

// The conntrack tool walks the machine's whole hash table for any delete, and after a rule change its exit waits out
// an RCU grace period: 10 ms or more each. A netlink socket that stays open does neither, but Node cannot open one.
// This relay takes a request in hexadecimal and prints the status of the kernel's acknowledgement.
const RELAY = String.raw`$| = 1; socket(KERNEL, 16, 3, 12) or die "$!\n";
while (<STDIN>) {
  my ($tag, $hex, $ack) = split;
  send(KERNEL, pack("H*", $hex), 0) && defined recv(KERNEL, $ack, 8192, 0) or die "$!\n";
  print unpack("x16 l", $ack), "\n$tag\n";
}`;
const WORDS_OF_WHOLE_FLOW = 10;

function endpointArguments({ address, port }: Partial<Endpoint>, side: 'src' | 'dst'): string[] {
  if (address !== undefined && !isIP(address)) throw new LabError(`"${address}" is not an IP address`);
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port <= 65535)) {
    throw new LabError(`"${port}" is not a port`);
  }
  return [
    ...(address === undefined ? [] : [`--orig-${side}`, address]),
    ...(port === undefined ? [] : [`--orig-port-${side}`, String(port)]),
  ];
}

function toArguments({ protocol, from = {}, to = {} }: FlowFilter): string[] {
  const hasPort = from.port !== undefined || to.port !== undefined;
  if ((hasPort || protocol !== undefined) && protocol !== 'udp' && protocol !== 'tcp') {
    throw new LabError('the protocol of a flow is "udp" or "tcp", and is required with a port');
  }
  return [...(protocol ? ['-p', protocol] : []), ...endpointArguments(from, 'src'), ...endpointArguments(to, 'dst')];
}

/** One node's connection table. */
export class Conntrack {
  #relay: Channel | undefined;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly node: string,
  ) {}

  async deleteMatching(filter: FlowFilter): Promise<void> {
    const words = toArguments(filter);
    const argv = ['conntrack', words.length === 0 ? '-F' : '-D', ...words];
    const { exitCode, stderr } = await this.sandbox.run(this.node, argv, { reject: false });
    // -D also exits with 1 when nothing matched.
    if (exitCode === 0 || stderr.includes(' 0 flow entries have been deleted')) return;
    throw new LabError(`conntrack in ${this.node} failed: ${stderr.trim()}`);
  }

  async deleteOne(flow: Flow): Promise<boolean> {
    if (toArguments(flow).length !== WORDS_OF_WHOLE_FLOW || isIP(flow.from.address) !== isIP(flow.to.address)) {
      throw new LabError('a flow needs a protocol, two ports and two addresses of one family');
    }
    this.#relay ??= new Channel(`netlink in ${this.node}`, this.sandbox.spawn(this.node, ['perl', '-e', RELAY]));
    const errno = -Number(await this.#relay.ask((tag) => `${tag} ${deleteRequest(flow).toString('hex')}`));
    if (errno === 0 || errno === constants.errno.ENOENT) return errno === 0;
    throw new LabError(`deleting a flow in ${this.node} failed with errno ${errno}`);
  }
}
