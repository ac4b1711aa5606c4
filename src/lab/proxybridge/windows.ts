// On Windows there is no lab: the applications run on this machine, and the endpoint and the proxy are the user's own.
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '../../support/errors.js';
import { ProbeClient } from '../client/probe-client.js';
import { deployEndpoint, endpointPorts } from '../endpoint/deploy.js';
import { type Exit, LabProcess, type SpawnOptions } from '../process.js';
import { Settings } from '../target/settings.js';
import type { Site } from '../target/site.js';
import type { HealthCheck, TargetOptions } from '../target/target.js';
import { hashOfFile } from '../world/binaries.js';
import { Daemon } from '../world/daemon.js';
import { type Socks, windowsProfile } from './rules.js';

/** A process with no launcher in front of it. */
class LocalProcess extends LabProcess {
  #hasEnded = false;

  constructor(argv: readonly string[], options?: SpawnOptions) {
    super(argv[0], argv, options);
    void this.exited.then(() => {
      this.#hasEnded = true;
    });
  }

  override stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<Exit> {
    try {
      if (!this.#hasEnded && this.launcherPid !== undefined) process.kill(this.launcherPid, signal);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
    return this.exited;
  }
}

const HERE = { spawn: (argv: readonly string[], options?: SpawnOptions) => new LocalProcess(argv, options) };

const checked = (part: HealthCheck['part'], work: Promise<unknown>): Promise<HealthCheck> =>
  work.then(
    () => ({ part, ok: true, detail: 'it answers' }),
    (error) => ({ part, ok: false, detail: messageOf(error) }),
  );

function reach({ host, port }: Socks, timeout: number): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host, port, timeout }, () => resolve(socket.destroy()));
    socket.on('error', reject).on('timeout', () => socket.destroy(new Error('it does not answer')));
  });
}

export function windowsSite(env: TargetOptions['env']): Site {
  const settings = new Settings(env);
  const folder = join(settings.optional('PB_WORK_DIR') ?? homedir(), '.everypath-applications');
  const applications = ['apps/probe.exe', 'apps/other.exe', 'elsewhere/probe.exe'].map((path) => join(folder, path));
  const [client, proxy, destination] = ['PB_VM', 'PB_PROXY_EGRESS', 'PB_VPS'].map((name) => settings.addresses(name));
  const inLabOnly = 'only the lab has it';
  const lacks = (family: 4 | 6): string | undefined =>
    [client, proxy, destination].every((each) => each[family])
      ? undefined
      : `.env must set PB_VM_IPV${family}, PB_PROXY_EGRESS_IPV${family} and PB_VPS_IPV${family}`;
  return {
    network: { client, proxy, destinations: [destination], ports: endpointPorts(settings) },
    applications,
    variables: { PB_OTHER_EXE: applications[1], PB_OTHER_NAME: 'other.exe', PB_TWIN_EXE: applications[2] },
    lacking: {
      ipv4: lacks(4),
      ipv6: lacks(6),
      second_proxy: '.env names one proxy',
      backend_control: "the SOCKS5 server is the user's own",
      domain_rules: 'the endpoint has no names',
      unsolicited_udp: 'a NAT may stand before the client',
      curl: inLabOnly,
      dns: inLabOnly,
    },

    async start(program, patienceMs) {
      const socks: Socks = {
        host: settings.text('PB_SOCKS_HOST'),
        port: settings.number('PB_SOCKS_PORT', 1080),
        username: settings.optional('PB_SOCKS_USERNAME'),
        password: settings.optional('PB_SOCKS_PASSWORD'),
      };
      const expected = await hashOfFile(process.execPath);
      const clients = applications.map((path) => {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        copyFileSync(process.execPath, path);
        const log = { inside: `${path}.jsonl`, outside: `${path}.jsonl` };
        writeFileSync(log.inside, '');
        return new ProbeClient({
          node: HERE,
          path,
          userId: process.getuid?.() ?? 0,
          log,
          patienceMs,
          onClosed: async () => {},
        });
      });
      const removeFiles = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      const endpoint = await deployEndpoint(env).catch((error) => {
        removeFiles();
        throw error;
      });
      const profile = join(folder, 'rules.pbprofile');
      return {
        clients,
        endpoint,
        prepare(rules, onOutput) {
          writeFileSync(profile, JSON.stringify(windowsProfile(rules, socks), null, 2), { mode: 0o600 });
          const argv = [program, '--profile', profile, '--verbose', '3'];
          return { daemon: new Daemon(HERE, argv, 'ProxyBridge is running.', onOutput) };
        },
        sweep: async () => {},
        health: () =>
          Promise.all([checked('endpoint', endpoint.query([])), checked('backend', reach(socks, patienceMs))]),
        hashes: () =>
          Promise.all(
            applications.map(async (path) => ({
              name: path.slice(folder.length + 1),
              path,
              expected,
              sha256: await hashOfFile(path),
            })),
          ),
        async close() {
          await Promise.all([endpoint.close(), ...clients.map((each) => each.kill())]);
          removeFiles();
        },
      };
    },
  };
}
