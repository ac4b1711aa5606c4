// v2ray connects a reply socket for each UDP flow. If another flow's first datagram is being looked up on another core
// just then, the kernel's tproxy may hand it to that socket, and its reply goes astray. On one core they take turns.
import { readFileSync } from 'node:fs';

let core: string | undefined;

/** One of the cores that this process may use. Processes pick different ones, so that their labs do not crowd. */
function pickCore(): string {
  const allowed = /^Cpus_allowed_list:\s*(\S+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  const cores = allowed.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
  return String(cores[process.pid % cores.length]);
}

/** `argv`, run on the core that the probe clients and v2ray share. */
export function onSharedCore(argv: readonly string[]): readonly string[] {
  core ??= pickCore();
  return ['taskset', '--cpu-list', core, ...argv];
}
