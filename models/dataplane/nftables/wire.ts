//   wire ══ router      Raw frames go out of `wire` on one link, and whatever the router forwards returns on the other.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { buildPacket } from 'everypath/invariants/dataplane';
import type { Lab, LabNode } from 'everypath/lab';

/** The bit of the firewall mark that lets a packet past every rule. */
export const MARKER = 0x8000_0000;
const NEXT_HOPS = [0, 1, 2, 3, 4];
export const gatewayOf = (family: 4 | 6, hop: number): string =>
  family === 4 ? `192.0.2.${hop + 10}` : `fd00:9::${hop + 10}`;

const ROUTER_MAC = '020000000001';
const HOP_MAC = '0200000001';
const MARKER_FRAME = frameOf(
  buildPacket({
    protocol: 'udp',
    from: { address: '198.51.100.1', port: 9 },
    to: { address: '198.51.100.2', port: 9 },
  }),
  MARKER,
);

// Node cannot open a packet socket. This relay sends a frame and then the marker, which cannot overtake it while the
// relay stays on one processor, and prints what came back before the marker did. So no timeout has to guess a drop.
const RELAY = String.raw`$| = 1; my ($in, $out, $marker) = @ARGV;
socket(SEND, 17, 3, 0) && bind(SEND, pack("S n i x12", 17, 0, $in)) or die "$!\n";
socket(HEAR, 17, 3, 0) && bind(HEAR, pack("S n i x12", 17, 3, $out)) or die "$!\n";
while (my $line = <STDIN>) {
  chomp $line;
  defined send(SEND, pack("H*", $_), 0) or die "$!\n" for $line, $marker;
  my @heard;
  while (1) {
    defined recv(HEAR, my $frame, 2048, 0) or die "$!\n";
    my $hex = unpack("H*", $frame);
    next if index($hex, "${HOP_MAC}") != 0;
    last if substr($hex, 52) eq substr($marker, 52);
    push @heard, $hex;
  }
  print "@heard\n";
}`;

/** A packet's marks travel in the last four bytes of its source MAC address. */
function frameOf(packet: Uint8Array, mark: number): string {
  const type = packet[0] >> 4 === 4 ? '0800' : '86dd';
  return `${ROUTER_MAC}0200${mark.toString(16).padStart(8, '0')}${type}${Buffer.from(packet).toString('hex')}`;
}

const macOf = (hex: string): string => hex.replace(/..(?!$)/g, '$&:');

export interface Wire {
  router: LabNode;
  /** What the router made of a packet, if it forwarded it. */
  send(packet: Uint8Array, mark: number): Promise<{ bytes: Buffer; nextHop: number } | undefined>;
}

export async function buildWire(lab: Lab): Promise<Wire> {
  const [wire, router] = await Promise.all([lab.addNode('wire'), lab.addNode('router')]);
  await lab.link(
    { node: wire, device: 'near' },
    { node: router, device: 'near', addresses: ['192.0.2.129/25', 'fd00:8::1/64'] },
  );
  await lab.link(
    { node: wire, device: 'far' },
    { node: router, device: 'far', addresses: ['192.0.2.1/25', 'fd00:9::1/64'] },
  );
  const settings = {
    'ipv4.ip_forward': 1,
    'ipv6.conf.all.forwarding': 1,
    'ipv4.conf.all.rp_filter': 0,
    'ipv4.conf.near.rp_filter': 0,
  };
  await Promise.all(Object.entries(settings).map(([key, value]) => router.sysctl(`net.${key}`, value)));
  const commands = ([4, 6] as const).flatMap((family) => [
    ...NEXT_HOPS.map((hop) => `neighbour add ${gatewayOf(family, hop)} lladdr ${macOf(`${HOP_MAC}0${hop}`)} dev far`),
    `route add default via ${gatewayOf(family, 0)}`,
  ]);
  const input = [`link set dev near address ${macOf(ROUTER_MAC)}`, ...commands, ''].join('\n');
  await router.run(['ip', '-batch', '-'], { input });

  const indexOf = async (device: string): Promise<string> =>
    (await wire.run(['ip', '-oneline', 'link', 'show', 'dev', device])).stdout.split(':')[0];
  const processor = /^Cpus_allowed_list:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  const relayArguments = [await indexOf('near'), await indexOf('far'), MARKER_FRAME];
  const relay = wire.spawn(['taskset', '--cpu-list', processor, 'perl', '-e', RELAY, ...relayArguments]);
  const answers = createInterface({ input: relay.stdout })[Symbol.asyncIterator]();

  return {
    router,
    async send(packet, mark) {
      relay.stdin.write(`${frameOf(packet, mark)}\n`);
      const { done, value } = await answers.next();
      if (done) throw new Error(`the packet relay ended: ${(await relay.exited).stderr}`);
      if (value.includes(' ')) throw new Error('one packet came out as several');
      if (value === '') return undefined;
      const frame = Buffer.from(value, 'hex');
      return { bytes: frame.subarray(14), nextHop: frame[5] };
    },
  };
}
