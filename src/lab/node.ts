import { Agent } from './agent/agent.js';
import { Conntrack, type FlowFilter } from './conntrack.js';
import type { Flow } from './netlink.js';
import { Nft } from './nft.js';
import type { Exit, LabProcess, SpawnOptions } from './process.js';
import { LabError } from './programs.js';
import type { RunOptions, Sandbox } from './sandbox.js';
import { openUdp, type UdpSocket } from './udp.js';

/** One machine of the lab: a network namespace. Its helper processes start on first use. */
export class LabNode {
  readonly #sandbox: Sandbox;
  readonly #conntrack: Conntrack;
  #nft: Nft | undefined;
  #agent: Agent | undefined;

  constructor(
    sandbox: Sandbox,
    readonly name: string,
  ) {
    this.#sandbox = sandbox;
    this.#conntrack = new Conntrack(sandbox, name);
  }

  /** Runs a command to its end, in `/`, and throws unless it exits with 0. No shell reads `argv`. */
  run(argv: readonly string[], options?: RunOptions): Promise<Exit> {
    return this.#sandbox.run(this.name, argv, options);
  }

  /** Starts a process that lives until it ends, is stopped, or the lab closes. */
  spawn(argv: readonly string[], options?: SpawnOptions): LabProcess {
    return this.#sandbox.spawn(this.name, argv, options);
  }

  /** Only keys under `net` belong to a namespace; any other would change the host, and is refused. */
  async sysctl(key: string, value: string | number): Promise<void> {
    if (!/^net(\.[\w-]+)+$/.test(key)) throw new LabError(`"${key}" is not a sysctl under "net."`);
    await this.run(['tee', `/proc/sys/${key.replaceAll('.', '/')}`], { input: String(value) });
  }

  /** Applies a script as one transaction, and returns what it printed. A `define` lasts into later scripts. */
  async nft(script: string): Promise<string> {
    this.#nft ??= new Nft(this.#sandbox, this.name);
    return this.#nft.run(script);
  }

  /** Deletes the conntrack entries that match, if any: by default, all of them. */
  deleteFlows(filter: FlowFilter = {}): Promise<void> {
    return this.#conntrack.deleteMatching(filter);
  }

  /** Deletes the entry that such a packet belongs to, and says whether there was one. Far faster than a filter. */
  deleteFlow(flow: Flow): Promise<boolean> {
    return this.#conntrack.deleteOne(flow);
  }

  /** Binds a socket; without a port, the kernel picks one. */
  async udp({ address, port = 0 }: { address: string; port?: number }): Promise<UdpSocket> {
    this.#agent ??= new Agent(this.#sandbox, this.name);
    return openUdp(this.#agent, { address, port });
  }
}
