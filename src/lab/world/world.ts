import { isIP } from 'node:net';
import { basename } from 'node:path';
import { messageOf } from '../../support/errors.js';
import { type ClosedSocket, ProbeClient } from '../client/probe-client.js';
import { EndpointOverSsh, type SshAccess } from '../endpoint/over-ssh.js';
import { Lab } from '../lab.js';
import type { LabNode } from '../node.js';
import { findProgram, LabError, requirePrograms } from '../programs.js';
import { TargetError } from '../target/errors.js';
import type { AppResult, HealthCheck, Target } from '../target/target.js';
import { Binaries } from './binaries.js';
import type { Daemon } from './daemon.js';
import { CURL, FOLDER, NETWORK, PROBES, PROXY, USER_IDS } from './plan.js';
import { ENDPOINT, endpointServer, resolver, socksServer, sshServer, V2RAY } from './servers.js';

/** The programs that a world needs besides the lab's, each with its Debian package. */
export const WORLD_PACKAGES = {
  v2ray: 'v2ray',
  sshd: 'openssh-server',
  'ssh-keygen': 'openssh-client',
  dnsmasq: 'dnsmasq-base',
  curl: 'curl',
  setpriv: 'util-linux',
};

/** curl's exit codes for a connection that was refused, reset or closed with no answer, and for its time limit. */
const CURL_REFUSED = [7, 52, 55, 56];
const CURL_TIMED_OUT = 28;

export interface WorldOptions {
  patienceMs: number;
  /** Hears of each socket of a probe client that closes. */
  onClosed?(socket: ClosedSocket): Promise<void>;
}

async function wire(lab: Lab): Promise<[client: LabNode, proxy: LabNode, endpoint: LabNode]> {
  const [client, proxy, endpoint] = await Promise.all(['client', 'proxy', 'endpoint'].map((name) => lab.addNode(name)));
  const both = (each: Readonly<Record<4 | 6, string>>): string[] => [`${each[4]}/24`, `${each[6]}/64`];
  const gateway = { 4: '203.0.113.1', 6: '2001:db8:4::1' };
  await Promise.all([
    lab.link(
      { node: client, addresses: both(NETWORK.client) },
      { node: endpoint, addresses: NETWORK.destinations.flatMap(both) },
    ),
    lab.link({ node: client, addresses: ['192.0.2.1/24'] }, { node: proxy, addresses: [`${PROXY.address}/24`] }),
    lab.link(
      { node: proxy, addresses: [NETWORK.proxy, NETWORK.secondProxy].flatMap(both), gateways: Object.values(gateway) },
      { node: endpoint, addresses: both(gateway) },
    ),
    // With no TIME_WAIT, a local port can go to the same destination again at once.
    ...[client, endpoint].map((node) => node.sysctl('net.ipv4.tcp_max_tw_buckets', 0)),
  ]);
  return [client, proxy, endpoint];
}

/** All that surrounds a router under test: applications, a SOCKS5 server, and an endpoint with sshd and a resolver. */
export class World {
  readonly endpoint: EndpointOverSsh;
  readonly clients: readonly ProbeClient[];

  private constructor(
    readonly lab: Lab,
    readonly nodes: Readonly<Record<'client' | 'proxy' | 'endpoint', LabNode>>,
    readonly binaries: Binaries,
    readonly daemons: Readonly<Record<'backend' | 'endpoint' | 'resolver' | 'sshd' | 'relay', Daemon>>,
    readonly sshAccess: SshAccess,
    private readonly options: WorldOptions,
  ) {
    const { patienceMs, onClosed = async () => {} } = options;
    this.endpoint = new EndpointOverSsh(sshAccess, ENDPOINT.control);
    this.clients = PROBES.map((path, index) => {
      const inside = `${FOLDER}/client-${index}.jsonl`;
      const log = { inside, outside: lab.outside(inside) };
      return new ProbeClient({
        node: nodes.client,
        path,
        userId: USER_IDS.get(path) as number,
        log,
        patienceMs,
        onClosed,
      });
    });
  }

  static async start(options: WorldOptions): Promise<World> {
    requirePrograms(WORLD_PACKAGES);
    if (process.getuid?.() !== 0)
      throw new LabError('this target needs root, to run sshd and a user for each application');
    const lab = await Lab.start({ rootless: false });
    try {
      const [client, proxy, endpoint] = await wire(lab);
      const binaries = new Binaries(lab, client);
      await binaries.install(findProgram('v2ray') as string, V2RAY);
      await binaries.install(findProgram('curl') as string, CURL);
      await Promise.all(PROBES.map((path) => binaries.install(process.execPath, path)));
      const { access, ...ssh } = await sshServer(lab, endpoint);
      const daemons = {
        backend: socksServer(lab, proxy),
        endpoint: endpointServer(endpoint),
        resolver: resolver(endpoint),
        ...ssh,
      };
      await Promise.all(Object.values(daemons).map((daemon) => daemon.start()));
      return new World(lab, { client, proxy, endpoint }, binaries, daemons, access, options);
    } catch (error) {
      await lab.close();
      throw error;
    }
  }

  client(application: string = PROBES[0]): ProbeClient {
    const found = this.clients.find(({ path }) => path === application || basename(path) === application);
    if (found) return found;
    throw new TargetError('usage', `there is no application ${JSON.stringify(application)}, only ${PROBES.join(', ')}`);
  }

  async curl({ host, port, family, payload }: Parameters<Target['curl']>[0]): Promise<AppResult> {
    const address = isIP(host)
      ? host
      : NETWORK.destinations.find(({ domain }) => domain === host.toLowerCase())?.[family];
    if (!address)
      throw new TargetError('usage', `${JSON.stringify(host)} is neither an address nor one of the lab's names`);
    const inUrl = (text: string): string => (isIP(text) === 6 ? `[${text}]` : text);
    const user = String(USER_IDS.get(CURL));
    const argv = [
      ...['setpriv', '--reuid', user, '--regid', user, '--clear-groups', CURL, '--disable', '--silent', '--show-error'],
      ...['--noproxy', '*', '--globoff', '--max-time', String(this.options.patienceMs / 1000)],
      ...(isIP(host) ? [] : ['--resolve', `${host}:${port}:${inUrl(address)}`]),
      ...['--header', 'Expect:', '--data-binary', '@-', `http://${inUrl(host)}:${port}/`],
    ];
    const { exitCode = -1, stdout, stderr } = await this.nodes.client.run(argv, { input: payload.text, reject: false });
    const failure = CURL_REFUSED.includes(exitCode) ? 'refused' : exitCode === CURL_TIMED_OUT ? 'timeout' : 'error';
    return { outcome: exitCode === 0 ? 'ok' : failure, sha256: payload.sha256, output: stdout, detail: stderr.trim() };
  }

  async health(): Promise<HealthCheck[]> {
    const tried = (part: HealthCheck['part'], work: Promise<unknown>): Promise<HealthCheck> =>
      work.then(
        () => ({ part, ok: true, detail: 'it answers' }),
        // A damaged log is no sickness. The next query reports it as what it is.
        (error) => ({ part, ok: (error as TargetError).kind === 'evidence', detail: messageOf(error) }),
      );
    const { backend, resolver, sshd } = this.daemons;
    const ssh = sshd.isRunning ? await tried('ssh', this.endpoint.connection()) : sshd.health('ssh');
    const endpoint = ssh.ok ? [await tried('endpoint', this.endpoint.query([]))] : [];
    return [ssh, ...endpoint, backend.health('backend'), resolver.health('resolver')];
  }

  async close(): Promise<void> {
    await Promise.all([this.endpoint.close(), this.lab.close()]);
  }
}
