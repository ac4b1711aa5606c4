// A target for redsocks, which carries through SOCKS5 the TCP connections that the firewall sends to it.
import { defineLinuxRouter, nftMatchesOf } from 'everypath/lab';

const PORTS = { PROXY: 12_345, PROXY2: 12_346 };
const VERDICTS = {
  DIRECT: 'accept',
  BLOCK: 'reject with tcp reset',
  PROXY: `redirect to :${PORTS.PROXY}`,
  PROXY2: `redirect to :${PORTS.PROXY2}`,
};

export default defineLinuxRouter({
  name: 'redsocks',
  program: 'redsocks',
  packages: { redsocks: 'redsocks' },
  ready: 'redsocks started',
  lacking: {
    udp: 'it sends UDP to one fixed destination',
    ipv6: 'it handles IPv4 only',
    domain_rules: 'a firewall sees no names',
    disabled_rules: 'a firewall has no disabled rules',
  },
  configure(rules, { proxies }) {
    const relays = (['PROXY', 'PROXY2'] as const).map((action) => {
      const { address, port } = proxies[action];
      return `redsocks { local_ip = 127.0.0.1; local_port = ${PORTS[action]}; ip = ${address}; port = ${port}; type = socks5; }`;
    });
    const decisions = rules.flatMap((rule) => nftMatchesOf(rule).map((match) => `${match} goto ${rule.action}`));
    const chains = [
      ...Object.entries(VERDICTS).map(([action, verdict]) => `chain ${action} { meta l4proto tcp ${verdict}; }`),
      `chain rules {\n${decisions.join('\n')}\n}`,
      'chain out { type nat hook output priority -100; meta nfproto ipv4 goto rules; }',
    ];
    return {
      args: ['-c', 'redsocks.conf'],
      // It ignores a last line that has no line break.
      files: { 'redsocks.conf': `base { log = stderr; daemon = off; redirector = iptables; }\n${relays.join('\n')}\n` },
      nft: `table inet redsocks {\n${chains.join('\n')}\n}`,
    };
  },
});
