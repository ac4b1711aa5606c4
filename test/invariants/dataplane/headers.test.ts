import { buildPacket, parsePacket, rewritePacket } from 'everypath/invariants/dataplane';
import fc from 'fast-check';
import ipaddr from 'ipaddr.js';
import { expect, test } from 'vitest';

const endpoint = (bytes: number) =>
  fc.record({
    address: fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((raw) => String(ipaddr.fromByteArray([...raw]))),
    port: fc.integer({ min: 1, max: 65535 }),
  });

test.for([4, 16])('headers with addresses of %i bytes survive building, rewriting and quoting', (bytes) => {
  const [end, protocols] = [endpoint(bytes), fc.constantFrom('udp', 'tcp', 'echo')];
  const survives = (protocol, from, far, other, padded) => {
    const headers = { protocol, from, to: protocol === 'echo' ? { ...far, port: 0 } : far };
    const packet = buildPacket(headers, { padded });
    expect(parsePacket(packet)).toEqual(headers);
    expect(parsePacket(rewritePacket(packet, { from: other }))).toEqual({ ...headers, from: other });
    const ends = { from: { ...far, port: 0 }, to: { ...from, port: 0 } };
    const error = { protocol: 'icmp-error', ...ends, quoted: headers } as const;
    expect(parsePacket(buildPacket(error, { padded }))).toEqual(error);
    expect(() => parsePacket(packet.subarray(0, 25))).toThrow('cut off');
  };
  fc.assert(fc.property(protocols, end, end, end, fc.boolean(), survives), { seed: 1 });
});
