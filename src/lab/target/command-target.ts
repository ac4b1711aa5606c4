// A router that is one command, which takes its rules only as it starts.
import { basename } from 'node:path';
import { messageOf } from '../../support/errors.js';
import type { ProbeClient } from '../client/probe-client.js';
import { hashOfFile } from '../world/binaries.js';
import type { Daemon } from '../world/daemon.js';
import { type Capability, capabilitiesWithout } from './capabilities.js';
import { TargetError } from './errors.js';
import { Lifetime } from './lifetime.js';
import type { Rule } from './rules.js';
import { Settings } from './settings.js';
import type { Site, Surroundings } from './site.js';
import type { Target, TargetOptions } from './target.js';

const RESTART_ONLY = 'its command line takes rules only as it starts';
const LACKING: Partial<Record<Capability, string>> = {
  rule_readback: 'its command line cannot list the rules in force',
  hot_update: RESTART_ONLY,
  flush: RESTART_ONLY,
  expiry: RESTART_ONLY,
  profile: RESTART_ONLY,
  driver_control: 'its command line is the service and the driver in one',
  prompt_refusal: 'BLOCK may drop in silence',
};

export interface Product {
  name: string;
  lacking?: Partial<Record<Capability, string>>;
  /** Its executable, and the hash that it must have. Asked for only as the target starts. */
  locate(): { path: string; sha256?: string };
  /** The lines of its output that are its log; by default, all. */
  logLine?: RegExp;
  /** A line which says that it did not start, though it carries on. */
  failedStart?: RegExp;
}

/** One command at a time. A change of rules is a restart. */
class CommandLine {
  readonly log: string[] = [];
  daemon: Daemon | undefined;

  constructor(
    private readonly product: Product,
    readonly surroundings: Surroundings,
  ) {}

  async run(rules: readonly Rule[]): Promise<void> {
    let unfinished = '';
    const { daemon, install } = this.surroundings.prepare(rules, (text) => {
      const lines = (unfinished + text).split(/\r?\n/);
      unfinished = lines.pop() ?? '';
      this.log.push(...lines.filter((line) => this.product.logLine?.test(line) ?? true));
    });
    await this.daemon?.stop();
    await this.surroundings.sweep();
    await install?.();
    this.daemon = daemon;
    await this.start();
  }

  /** With the same rules, and amid whatever the last process left, as a service manager would. */
  async start(): Promise<void> {
    const { name, failedStart } = this.product;
    const offset = this.log.length;
    await this.daemon?.start().catch((error) => {
      throw new TargetError('product', `${name} did not start: ${messageOf(error)}`);
    });
    const failure = this.log.slice(offset).find((line) => failedStart?.test(line));
    if (failure) throw new TargetError('product', `${name} did not start: ${failure}`);
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    await this.daemon?.stop(signal);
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

export function createCommandTarget(product: Product, site: Site, { env, faults = [] }: TargetOptions): Target {
  if (faults.length > 0) throw new TargetError('usage', 'faults can be planted only in the lab target');
  const patienceMs = new Settings(env).number('PB_TIMEOUT_MS', 2000);
  const capabilities = capabilitiesWithout({ ...LACKING, ...site.lacking, ...product.lacking });
  const lacking = async (name: Capability): Promise<never> => {
    throw new TargetError('unsupported', `${product.name} lacks ${name}: ${capabilities[name].reason}`);
  };
  const lifetime = new Lifetime(product.name, {
    async make() {
      const { path, sha256 } = product.locate();
      const actual = await hashOfFile(path);
      const expected = sha256?.toLowerCase() ?? actual;
      if (actual !== expected)
        throw new TargetError('contaminated', `${product.name} does not have the expected SHA-256`);
      return { cli: new CommandLine(product, await site.start(path, patienceMs)), path, expected };
    },
    launch: (parts) => parts.cli.run([]),
    end: (parts) => parts.cli.close(),
  });
  const cli = (): CommandLine => lifetime.parts.cli;
  const around = (): Surroundings => cli().surroundings;

  return {
    name: product.name,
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
      return [{ name: product.name, path, expected, sha256: await hashOfFile(path) }, ...(await around().hashes())];
    },
    setRules: async (rules, { flush = true } = {}) => (flush ? cli().run(rules) : lacking('hot_update')),
    readRules: () => lacking('rule_readback'),
    flush: () => lacking('flush'),
    expire: () => lacking('expiry'),
    saveProfile: () => lacking('profile'),
    reloadProfile: () => lacking('profile'),
    async control(part, verb) {
      const daemon = { service: cli(), backend: around().backend, driver: undefined }[part];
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
