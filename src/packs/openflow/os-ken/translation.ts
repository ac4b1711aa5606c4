// Between the model's words and the numbers that a real application sees.
import {
  type Match,
  NO_BUFFER,
  type Packet,
  type PacketAction,
  type Rewrite,
  STRANGER,
} from '../../../../invariants/openflow/index.js';
import { Frames } from '../network/frames.js';
import type { Topology } from '../network/topology.js';

/** By their names in OpenFlow 1.3. One with a mask is a pair. */
export type Fields = Record<string, number | string | [number | string, number | string]>;
export type Action = { output: number | 'flood'; whole: boolean } | { set: Fields } | { push: true };

const NO_BUFFER_ID = 0xffff_ffff;
const VLAN_PRESENT = 0x1000;
const BUFFER = /^(.*)\.(\d+)(?:\+(\d+))?('*)$/;

const lacks = (what: string): never => {
  throw new Error(`the application uses ${what}, which the model of a switch lacks`);
};

function prefixOf(given: Fields[string]): string {
  if (!Array.isArray(given)) return String(given).replace(/\/32$/, '');
  const bits = String(given[1])
    .split('.')
    .map((byte) => Number(byte).toString(2).padStart(8, '0'))
    .join('');
  return /^1*0*$/.test(bits) ? prefixOf(`${given[0]}/${bits.lastIndexOf('1') + 1}`) : lacks(`the mask ${given[1]}`);
}

export class Translation {
  readonly frames = new Frames();
  readonly #senders: string[];

  /** Switches count from 1, and so do the addresses of hosts that have no `mac`, both in the order of the topology. */
  constructor(private readonly topology: Topology) {
    const nodes = topology.switches.flatMap((sw) => topology.ports(sw).map((port) => topology.peer(sw, port)));
    const hosts = [...new Set(nodes.filter(({ port }) => port === 0).map(({ node }) => node))];
    for (const name of [...hosts, STRANGER]) this.frames.macs.encode(name);
    this.#senders = ['controller', ...hosts];
  }

  dpid(sw: string): number {
    return this.topology.switches.indexOf(sw) + 1;
  }

  /** An application may keep a word's number for later, so the number must not depend on the packet. */
  frame(packet: Packet): string {
    const isNumbered = (word: string): boolean =>
      word === STRANGER || word === 'broadcast' || this.#senders.includes(word);
    const unknown = [packet.src, packet.dst].find(
      (word) => !isNumbered(word) && !/^([\da-f]{2}:){5}[\da-f]{2}$/.test(word),
    );
    if (unknown) throw new Error(`"${unknown}" is neither a host nor an address such as 02:00:00:00:00:0a`);
    return this.frames.encode(packet).toString('hex');
  }

  bufferId(buffer: string): number {
    if (buffer === NO_BUFFER) return NO_BUFFER_ID;
    const [, sender, count, copy = 0, primes] = BUFFER.exec(buffer) ?? [];
    const digits = [primes?.length, Number(copy), this.#senders.indexOf(sender), Number(count)];
    if (!digits.every((digit) => digit >= 0 && digit < 255))
      throw new Error(`the buffer ${buffer} cannot be given a number`);
    return Buffer.from(digits).readUInt32BE();
  }

  buffer(id: number): string | undefined {
    if (id === NO_BUFFER_ID) return undefined;
    const [primes, copy, sender, count] = [24, 16, 8, 0].map((shift) => (id >>> shift) & 255);
    return `${this.#senders[sender]}.${count}${copy ? `+${copy}` : ''}${"'".repeat(primes)}`;
  }

  match(fields: Fields): Match {
    const { macs, types, protocols } = this.frames;
    const entries = Object.entries(fields).map(([name, given]) => {
      if (/^(ipv4_(src|dst)|arp_[st]pa)$/.test(name))
        return [/src|spa/.test(name) ? 'srcIp' : 'dstIp', prefixOf(given)];
      if (name === 'vlan_vid' && String(given) === String([VLAN_PRESENT, VLAN_PRESENT])) return ['vlan', 'any'];
      if (Array.isArray(given)) return lacks(`a mask on ${name}`);
      if (name === 'in_port') return ['inPort', given];
      if (name === 'eth_src' || name === 'eth_dst')
        return [name.slice(4), macs.decode(macs.encode(String(given).toLowerCase()))];
      if (name === 'eth_type') return ['type', types.decode(Number(given))];
      if (name === 'ip_proto') return ['protocol', protocols.decode(Number(given))];
      if (/^(tcp|udp|sctp)_(src|dst)$/.test(name)) return [`${name.slice(-3)}Port`, given];
      if (name !== 'vlan_vid') return lacks(`the field ${name}`);
      if (given === 0) return ['vlan', 'none'];
      if (Number(given) < VLAN_PRESENT)
        throw new Error(`a match on vlan_vid ${given} needs OFPVID_PRESENT, or no packet has it`);
      return ['vlan', Number(given) - VLAN_PRESENT];
    });
    return Object.fromEntries(entries);
  }

  actions(actions: readonly Action[]): PacketAction[] {
    return actions.map((action): PacketAction => {
      if ('push' in action) return { pushVlan: 0 };
      if ('output' in action) {
        return {
          output: action.output,
          ...(action.whole && String(action.output) === 'controller' && { unbuffered: true }),
        };
      }
      const other = Object.keys(action.set).find((name) => !/^((eth|ipv4)_(src|dst)|vlan_vid)$/.test(name));
      return other ? lacks(`an action that sets ${other}`) : { rewrite: this.match(action.set) as Rewrite };
    });
  }
}
