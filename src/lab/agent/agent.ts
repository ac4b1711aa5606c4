import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { LabError } from '../programs.js';
import type { Sandbox } from '../sandbox.js';
import type { AgentOperations } from './agent-main.js';
import { Channel } from './channel.js';
import { askOperation } from './operations.js';

let agentsStarted = 0;

export function nextProcessor(): number {
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  const processors = allowed.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  return processors[(process.pid + agentsStarted++) % processors.length];
}

/** The owner's side of one node's probe agent. */
export class Agent {
  readonly #channel: Channel;

  constructor(
    sandbox: Sandbox,
    private readonly node: string,
  ) {
    // The kernel carries a packet over veth on its sender's processor, through that processor's one queue. So while
    // the agent stays on one processor, none of its packets can overtake another, whatever the load.
    const pinned = ['taskset', '--cpu-list', String(nextProcessor())];
    const main = fileURLToPath(new URL('agent-main.js', import.meta.url));
    const child = sandbox.spawn(node, [...pinned, process.execPath, main], { env: { NODE_OPTIONS: '' } });
    this.#channel = new Channel(`the probe agent in ${node}`, child);
  }

  async call<Name extends keyof AgentOperations>(
    operation: Name,
    ...args: Parameters<AgentOperations[Name]>
  ): Promise<Awaited<ReturnType<AgentOperations[Name]>>> {
    const { value, error } = await askOperation<never>(this.#channel, operation, args);
    if (error !== undefined) throw new LabError(`${operation} failed in ${this.node}: ${error}`);
    return value;
  }
}
