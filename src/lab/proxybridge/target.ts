import { basename, resolve } from 'node:path';
import { messageOf } from '../../support/errors.js';
import type { ProbeClient } from '../client/probe-client.js';
import { type Capability, capabilitiesWithout } from '../target/capabilities.js';
import { TargetError } from '../target/errors.js';
import { Lifetime } from '../target/lifetime.js';
import type { Rule } from '../target/rules.js';
import { Settings } from '../target/settings.js';
import type { Target, TargetOptions } from '../target/target.js';
import { hashOfFile } from '../world/binaries.js';
import type { Daemon } from '../world/daemon.js';
import { LINUX } from './linux.js';
import type { Site, Surroundings } from './site.js';
import { windowsSite } from './windows.js';

const PROGRAM = 'PB_PROXYBRIDGE_CLI_EXE';
const RESTART_ONLY = 'its command line takes rules only as it starts';
const ONE_PROCESS = 'its command line is the service and the driver in one';
const LACKING: Partial<Record<Capability, string>> = {
  rule_readback: 'its command line cannot list the rules in force',
  hot_update: RESTART_ONLY,
  flush: RESTART_ONLY,
  expiry: RESTART_ONLY,
  profile: RESTART_ONLY,
  service_control: ONE_PROCESS,
  driver_control: ONE_PROCESS,
  prompt_refusal: 'BLOCK drops in silence',
};

/** It says so and then carries on, routing nothing. */
const FAILED_START = /failed to add/i;

/** One command line at a time. A change of rules is a restart. */
class CommandLine {
  readonly log: string[] = [];
  daemon: Daemon | undefined;

  constructor(readonly surroundings: Surroundings) {}

  async run(rules: readonly Rule[]): Promise<void> {
    let unfinished = '';
    const next = this.surroundings.prepare(rules, (text) => {
      const lines = (unfinished + text).split(/\r?\n/);
      unfinished = lines.pop() ?? '';
      this.log.push(...lines.filter((line) => /^\[(LOG|CONN)\]/.test(line)));
    });
    await this.daemon?.stop();
    await this.surroundings.sweep();
    const offset = this.log.length;
    this.daemon = next;
    await next.start().catch((error) => {
      throw new TargetError('product', `ProxyBridge did not start: ${messageOf(error)}`);
    });
    const failure = this.log.slice(offset).find((line) => FAILED_START.test(line));
    if (failure) throw new TargetError('product', `ProxyBridge did not start: ${failure}`);
  }

  async close(): Promise<void> {
    await this.daemon?.stop();
    await this.surroundings.close();
  }

  client(application?: string): ProbeClient {
    const { clients } = this.surroundings;
    const found = clients.find(({ path }) => [undefined, path, basename(path)].includes(application));
    if (found) return found;
    throw new TargetError('usage', `there is no application ${JSON.stringify(application)}`);
  }
}

/** ProxyBridge's command line, whose path is in `.env`. */
export function createProxyBridgeTarget(
  { env, faults = [] }: TargetOptions = {},
  site: Site = process.platform === 'win32' ? windowsSite(env) : LINUX,
): Target {
  if (faults.length > 0) throw new TargetError('usage', 'faults can be planted only in the lab target');
  const settings = new Settings(env);
  const patienceMs = settings.number('PB_TIMEOUT_MS', 2000);
  const capabilities = capabilitiesWithout({ ...LACKING, ...site.lacking });
  const lacking = async (name: Capability): Promise<never> => {
    throw new TargetError('unsupported', `proxybridge lacks ${name}: ${capabilities[name].reason}`);
  };
  const lifetime = new Lifetime('proxybridge', {
    async make() {
      settings.file(PROGRAM);
      const path = resolve(settings.text(PROGRAM));
      const actual = await hashOfFile(path);
      const expected = settings.optional('PB_EXPECTED_PROXYBRIDGE_CLI_SHA256')?.toLowerCase() ?? actual;
      if (actual !== expected) throw new TargetError('contaminated', `${PROGRAM} does not have the expected SHA-256`);
      return { cli: new CommandLine(await site.start(path, patienceMs)), path, expected };
    },
    launch: (parts) => parts.cli.run([]),
    end: (parts) => parts.cli.close(),
  });
  const cli = (): CommandLine => lifetime.parts.cli;
  const around = (): Surroundings => cli().surroundings;

  return {
    name: 'proxybridge',
    capabilities,
    network: site.network,
    applications: site.applications,
    variables: site.variables,
    patienceMs,
    start: lifetime.start,
    close: lifetime.close,
    async reset(policy) {
      await Promise.all(around().clients.map((client) => client.closeAll()));
      if (policy !== 'none') await Promise.all([around().backend?.start(), cli().run([])]);
    },
    async health() {
      const service = lifetime.isRunning && cli().daemon?.health('service');
      return service
        ? [...(await around().health()), service]
        : [{ part: 'service', ok: false, detail: 'it was not started' }];
    },
    async hashes() {
      const { path, expected } = lifetime.parts;
      return [{ name: 'proxybridge', path, expected, sha256: await hashOfFile(path) }, ...(await around().hashes())];
    },
    setRules: async (rules, { flush = true } = {}) => (flush ? cli().run(rules) : lacking('hot_update')),
    readRules: () => lacking('rule_readback'),
    flush: () => lacking('flush'),
    expire: () => lacking('expiry'),
    saveProfile: () => lacking('profile'),
    reloadProfile: () => lacking('profile'),
    async control(part, verb) {
      const daemon = part === 'backend' ? around().backend : undefined;
      if (!daemon) return lacking(`${part}_control`);
      if (verb !== 'start') await daemon.stop(verb === 'kill' ? 'SIGKILL' : 'SIGTERM');
      if (verb === 'start' || verb === 'restart') await daemon.start();
    },
    productLog: async (offset = 0) => ({ lines: cli().log.slice(offset), offset: cli().log.length }),
    client: (application) => cli().client(application),
    curl: async (request) => around().curl?.(request) ?? lacking('curl'),
    resolve: async ({ name, family, server, protocol, application }) =>
      capabilities.dns.enabled ? cli().client(application).resolve(name, family, server, protocol) : lacking('dns'),
    endpoint: {
      query: async (sha256s, wait) => around().endpoint.query(sha256s, wait),
      push: async (inReplyTo, text, where) => around().endpoint.push(inReplyTo, text, where),
    },
  };
}
