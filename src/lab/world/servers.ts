// The stock servers of the lab, each with the files that it needs.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { SshAccess } from '../endpoint/over-ssh.js';
import type { EndpointSettings } from '../endpoint/server.js';
import type { Lab } from '../lab.js';
import type { LabNode } from '../node.js';
import { onSharedCore } from '../one-core.js';
import { Daemon } from './daemon.js';
import { withOwnPorts } from './own-ports.js';
import { FOLDER, NETWORK, PROXY, SECOND_PROXY } from './plan.js';

export const V2RAY = `${FOLDER}/bin/v2ray`;
export const ENDPOINT: EndpointSettings = {
  addresses: NETWORK.destinations.flatMap((destination) => [destination[4], destination[6]]),
  ports: NETWORK.ports,
  log: `${FOLDER}/endpoint.jsonl`,
  control: `${FOLDER}/endpoint.sock`,
  resolverPort: 5353,
};

export function v2ray(lab: Lab, node: LabNode, routes: object, onOutput?: (text: string) => void): Daemon {
  const file = `${FOLDER}/v2ray-${node.name}.json`;
  // When one side of a connection ends, the other is closed at once.
  const policy = { levels: { 0: { uplinkOnly: 0, downlinkOnly: 0, handshake: 60 } } };
  writeFileSync(lab.outside(file), JSON.stringify({ log: { loglevel: 'warning' }, policy, ...routes }));
  return new Daemon(node, onSharedCore(withOwnPorts([V2RAY, '-config', file])), ' started', onOutput);
}

export const BACKEND_LACKS = { proxied_half_close: "the lab's SOCKS5 server ends both directions at once" };

/** Both proxies, in one process. Each sends from addresses of its own, by which the endpoint tells them apart. */
export function socksServer(lab: Lab, node: LabNode): Daemon {
  const proxies = [
    { ...PROXY, egress: NETWORK.proxy },
    { ...SECOND_PROXY, egress: NETWORK.secondProxy },
  ];
  const inbounds = proxies.map(({ address, port }) => {
    const settings = { auth: 'noauth', udp: true, ip: address };
    return { tag: String(port), listen: address, port, protocol: 'socks', settings };
  });
  const exits = proxies.flatMap(({ port, egress }) =>
    ([4, 6] as const).map((family) => ({
      inboundTag: [String(port)],
      ip: NETWORK.destinations.map((destination) => destination[family]),
      outboundTag: egress[family],
    })),
  );
  return v2ray(lab, node, {
    inbounds,
    outbounds: exits.map(({ outboundTag: tag }) => ({ tag, protocol: 'freedom', sendThrough: tag })),
    routing: { rules: exits.map((exit) => ({ type: 'field', ...exit })) },
  });
}

export function endpointServer(node: LabNode): Daemon {
  const main = fileURLToPath(new URL('../endpoint/server.js', import.meta.url));
  return new Daemon(node, [process.execPath, main, JSON.stringify(ENDPOINT)], 'is ready');
}

export function resolver(node: LabNode): Daemon {
  const records = NETWORK.destinations.map((each) => `--host-record=${each.domain},${each[4]},${each[6]}`);
  const alone = [
    '--no-daemon',
    '--conf-file=/dev/null',
    '--no-resolv',
    '--no-hosts',
    '--local=/#/',
    '--bind-interfaces',
  ];
  return new Daemon(
    node,
    ['dnsmasq', ...alone, '--listen-address=127.0.0.1', `--port=${ENDPOINT.resolverPort}`, ...records],
    'started',
  );
}

const SSH = `${FOLDER}/ssh`;
// Its own process namespace takes the sessions down with the server. Its own shadow file keeps a locked root account,
// as many systems have, from refusing the lab's key.
const SSHD = `mount --bind ${SSH}/shadow /etc/shadow && exec "$(command -v sshd)" -D -e -f ${SSH}/config`;
// The lab has no link to the outside, so its owner reaches sshd through a Unix socket.
const RELAY = `const net = require('node:net');
net.createServer((near) => {
  const far = net.connect({ port: 22, host: '127.0.0.1', noDelay: true });
  for (const [from, to] of [[near, far], [far, near]]) from.on('error', () => {}).on('close', () => to.destroy()).pipe(to);
}).listen('${SSH}/socket', () => console.log('relaying'));`;

export async function sshServer(lab: Lab, node: LabNode): Promise<{ sshd: Daemon; relay: Daemon; access: SshAccess }> {
  await node.run(['mkdir', '-p', '-m', '700', SSH, '/run/sshd']);
  // sshd holds a small write back until the last is acknowledged, so delayed acknowledgements cost each query 40 ms.
  await node.run('ip route replace local 127.0.0.1 dev lo table local quickack 1'.split(' '));
  const makeKey = (name: string) =>
    node.run(['ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-C', 'lab', '-f', `${SSH}/${name}`]);
  await Promise.all([makeKey('host'), makeKey('user')]);
  const config = [
    'ListenAddress 127.0.0.1:22',
    `HostKey ${SSH}/host`,
    `AuthorizedKeysFile ${SSH}/user.pub`,
    'AuthenticationMethods publickey',
    'PermitRootLogin prohibit-password',
    'PidFile none',
    'StrictModes no',
    'UsePAM no',
  ];
  writeFileSync(lab.outside(`${SSH}/config`), `${config.join('\n')}\n`);
  writeFileSync(lab.outside(`${SSH}/shadow`), 'root:*:1::::::\n');
  const read = (name: string): string => readFileSync(lab.outside(`${SSH}/${name}`), 'utf8');
  return {
    sshd: new Daemon(
      node,
      ['unshare', '--mount', '--pid', '--fork', '--kill-child', 'sh', '-c', SSHD],
      'Server listening',
    ),
    relay: new Daemon(node, [process.execPath, '-e', RELAY], 'relaying'),
    access: {
      address: { path: lab.outside(`${SSH}/socket`) },
      user: 'root',
      privateKey: read('user'),
      hostKey: read('host.pub'),
    },
  };
}
