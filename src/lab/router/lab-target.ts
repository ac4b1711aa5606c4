import { appendFileSync, statSync, truncateSync } from 'node:fs';
import { didYouMean } from '../../support/spelling.js';
import { findProgram } from '../programs.js';
import { capabilitiesWithout } from '../target/capabilities.js';
import { TargetError } from '../target/errors.js';
import { Lifetime } from '../target/lifetime.js';
import type { Part, ResetPolicy, Target, TargetOptions } from '../target/target.js';
import { NETWORK, PROBES, VARIABLES } from '../world/plan.js';
import { BACKEND_LACKS, ENDPOINT, V2RAY } from '../world/servers.js';
import { World } from '../world/world.js';
import { LabRouter } from './router.js';
import { FAULTS, type Fault } from './ruleset.js';

/** Only the bound on a hang, since the lab refuses at once whatever it does not carry. */
const PATIENCE_MS = 15_000;
const RESTARTED: Partial<Record<ResetPolicy, Part[]>> = {
  process: ['service'],
  driver: ['driver', 'service'],
  vm: ['driver', 'service', 'backend'],
};

type Sabotage =
  | 'killSshd'
  | 'killBackend'
  | 'killEndpoint'
  | 'killService'
  | 'swapBinary'
  | 'changeRules'
  | 'cutEndpointLog'
  | 'cutClientLog';

export interface LabTarget extends Target {
  /** Real harm done behind the target's back, for testing what watches over it. */
  readonly sabotage: Readonly<Record<Sabotage, () => Promise<void>>>;
}

function faultsOf({ faults = (process.env.EVERYPATH_LAB_FAULTS ?? '').split(',') }: TargetOptions): Set<Fault> {
  const names = faults.map((name) => name.trim()).filter(Boolean);
  const unknown = names.find((name) => !FAULTS.includes(name as Fault));
  if (unknown) throw new TargetError('usage', `the lab has no fault "${unknown}"${didYouMean(unknown, FAULTS)}`);
  return new Set(names as Fault[]);
}

function sabotageOf(world: () => World, router: () => LabRouter): LabTarget['sabotage'] {
  const cut = async (path: string): Promise<void> => {
    appendFileSync(path, '{"version":1}\n');
    truncateSync(path, statSync(path).size - 2);
  };
  return {
    killSshd: () => world().daemons.sshd.stop(),
    killBackend: () => world().daemons.backend.stop(),
    killEndpoint: () => world().daemons.endpoint.stop(),
    killService: () => router().service.stop(),
    swapBinary: () => world().binaries.install(findProgram('true') as string, V2RAY),
    changeRules: async () => void (await world().nodes.client.nft('insert rule inet router rules accept')),
    cutEndpointLog: () => cut(world().lab.outside(ENDPOINT.log)),
    cutClientLog: () => cut(world().client().setup.log.outside),
  };
}

/** The default target: a per-process router in throwaway namespaces. It needs root. */
export function createLabTarget(options: TargetOptions = {}): LabTarget {
  const faults = faultsOf(options);
  const lifetime = new Lifetime('lab', {
    async make() {
      const made = await World.start({ patienceMs: PATIENCE_MS, onClosed: (socket) => router().socketClosed(socket) });
      return { world: made, router: new LabRouter(made, faults) };
    },
    launch: (parts) => parts.router.start(),
    end: (parts) => parts.world.close(),
  });
  const world = (): World => lifetime.parts.world;
  const router = (): LabRouter => lifetime.parts.router;
  return {
    name: 'lab',
    capabilities: capabilitiesWithout(BACKEND_LACKS),
    network: NETWORK,
    applications: PROBES,
    variables: VARIABLES,
    patienceMs: PATIENCE_MS,
    sabotage: sabotageOf(world, router),
    start: lifetime.start,
    close: lifetime.close,
    async reset(policy) {
      await Promise.all(world().clients.map((client) => client.closeAll()));
      if (policy !== 'none') await router().reset(RESTARTED[policy]);
    },
    health: async () =>
      lifetime.isRunning
        ? [...(await world().health()), ...router().health()]
        : [{ part: 'service', ok: false, detail: 'the lab is not running' }],
    hashes: async () => world().binaries.hashes(),
    setRules: async (rules, { flush = true } = {}) => router().setRules(rules, flush),
    readRules: async () => router().readRules(),
    flush: async () => router().flush(),
    expire: async ({ protocol, localPort, to }) => router().expire({ protocol, localPort, destinations: [to] }),
    saveProfile: async () => router().saveProfile(),
    reloadProfile: async () => router().reloadProfile(),
    control: async (part, verb) => router().control(part, verb),
    productLog: async (offset = 0) => ({ lines: router().log.slice(offset), offset: router().log.length }),
    client: (application) => world().client(application),
    curl: async (request) => world().curl(request),
    resolve: async ({ name, family, server, protocol, application }) =>
      world().client(application).resolve(name, family, server, protocol),
    endpoint: {
      query: async (sha256s, wait) => world().endpoint.query(sha256s, wait),
      push: async (inReplyTo, text, where) => world().endpoint.push(inReplyTo, text, where),
    },
  };
}
