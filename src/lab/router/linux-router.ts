// A user's own Linux router, in the lab's client node.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { findProgram, requirePrograms } from '../programs.js';
import type { Capability } from '../target/capabilities.js';
import { createCommandTarget } from '../target/command-target.js';
import { TargetError } from '../target/errors.js';
import type { Rule } from '../target/rules.js';
import type { Site } from '../target/site.js';
import type { TargetFactory } from '../target/target.js';
import type { Endpoint } from '../udp.js';
import { Daemon } from '../world/daemon.js';
import { FOLDER, NETWORK, PROBES, PROXY, SECOND_PROXY, VARIABLES } from '../world/plan.js';
import { BACKEND_LACKS } from '../world/servers.js';
import { World } from '../world/world.js';

export interface LinuxRouter {
  name: string;
  /** Its executable: a name on the PATH, or a path. It must stay in the foreground. */
  program: string;
  /** Programs that must be installed, each with its Debian package. */
  packages?: Readonly<Record<string, string>>;
  /** What it prints, on either stream, once it routes. */
  ready: string;
  /** What it cannot do, each with the reason. */
  lacking?: Partial<Record<Capability, string>>;
  /** How to start it with these rules. It is started again for each change. */
  configure(
    rules: readonly Rule[],
    lab: { proxies: Readonly<Record<'PROXY' | 'PROXY2', Endpoint>> },
  ): {
    args: readonly string[];
    /** Written to its working folder, by name. */
    files?: Readonly<Record<string, string>>;
    /** A script for the firewall of its node, which is empty before. */
    nft?: string;
  };
}

const HOME = `${FOLDER}/router`;
// A router may write sysctls that no namespace contains, so /proc/sys is read-only. On a pipe it would hold its output back.
const CONFINED = `mount --bind /proc/sys /proc/sys && mount -o remount,bind,ro /proc/sys && cd ${HOME} && exec stdbuf -oL "$@"`;
/** The older kind of iptables keeps its rules apart from those of nft. */
const FLUSH_IPTABLES = 'for table in filter mangle nat; do iptables -t $table -F || exit; done';

export function linuxSite({ packages = {}, ready, lacking, configure }: Omit<LinuxRouter, 'name' | 'program'>): Site {
  return {
    network: NETWORK,
    applications: PROBES,
    variables: VARIABLES,
    lacking: { ...BACKEND_LACKS, ...lacking },

    async start(program, patienceMs) {
      requirePrograms({ ...packages, stdbuf: 'coreutils' });
      const world = await World.start({ patienceMs });
      const { client } = world.nodes;
      const home = world.lab.outside(HOME);
      mkdirSync(home);
      return {
        clients: world.clients,
        endpoint: world.endpoint,
        backend: world.daemons.backend,
        curl: (request) => world.curl(request),
        prepare(rules, onOutput) {
          const { args, files = {}, nft } = configure(rules, { proxies: { PROXY, PROXY2: SECOND_PROXY } });
          const stray = Object.keys(files).find((name) => !/^\w[\w.-]*$/.test(name));
          if (stray !== undefined) throw new TargetError('usage', `${JSON.stringify(stray)} is not a plain file name`);
          return {
            daemon: new Daemon(
              client,
              ['unshare', '--mount', 'sh', '-c', CONFINED, 'sh', program, ...args],
              ready,
              onOutput,
            ),
            async install() {
              for (const [name, text] of Object.entries(files)) writeFileSync(`${home}/${name}`, text);
              if (nft) await client.nft(nft);
            },
          };
        },
        async sweep() {
          if ('iptables' in packages) await client.run(['sh', '-c', FLUSH_IPTABLES]);
          await client.nft('flush ruleset');
          await client.deleteFlows();
        },
        health: () => world.health(),
        hashes: () => world.binaries.hashes(),
        close: () => world.close(),
      };
    },
  };
}

/** What a target file default-exports for a router that runs on Linux. It runs only in the lab. */
export function defineLinuxRouter(router: LinuxRouter): TargetFactory {
  const { name, program, packages, ready, configure } = router;
  const missing = Object.entries({ name, program, ready }).find(([, text]) => typeof text !== 'string' || text === '');
  if (missing) throw new TargetError('usage', `defineLinuxRouter needs "${missing[0]}", as text`);
  if (typeof configure !== 'function')
    throw new TargetError('usage', 'defineLinuxRouter needs "configure", a function');
  const locate = (): { path: string } => {
    requirePrograms(packages);
    const path = program.includes('/') ? resolve(program) : findProgram(program);
    if (path && existsSync(path)) return { path };
    throw new TargetError('usage', `the program of ${name}, ${program}, was not found`);
  };
  return (options) => createCommandTarget({ name, locate }, linuxSite(router), options);
}
