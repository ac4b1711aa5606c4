// The explorer in a real browser, for its benchmark, its screenshots and its tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

export function launchChromium(): Promise<Browser> {
  const places = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = places.find((place) => existsSync(place));
  if (!executablePath) throw new Error('chromium not found; run: sudo apt-get install -y chromium');
  return chromium.launch({ executablePath, args: QUIET });
}

export interface Explorer {
  url: string;
  /** Presses Ctrl-C. */
  stop(): Promise<{ exitCode: number | null; stdout: string; stderr: string }>;
}

/** Runs `everypath explore` on a free port. `cli` is the path of the command's script. */
export function startExplorer(
  cli: string,
  args: readonly string[],
  cwd?: string,
  node = process.execPath,
): Promise<Explorer> {
  const child = spawn(node, [cli, 'explore', ...args, '--port', '0'], { cwd });
  const printed = { stdout: '', stderr: '' };
  const ended = once(child, 'close').then(([exitCode]) => ({ exitCode, ...printed }));
  const stop = (): typeof ended => {
    child.kill('SIGINT');
    return ended;
  };
  return new Promise((resolve, reject) => {
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].on('data', (chunk) => {
        printed[name] += chunk;
        const [, url] = printed[name].match(/ at (http:\S+)\n/) ?? [];
        if (url) resolve({ url, stop });
      });
    }
    void ended.then(() => reject(new Error(`everypath explore ended: ${printed.stdout}${printed.stderr}`)));
  });
}
