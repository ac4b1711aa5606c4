// The explorer in a real browser, for its benchmark, its screenshots and its tests.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { type Browser, chromium, type Page } from 'playwright-core';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

export function launchChromium(): Promise<Browser> {
  const places = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = places.find((place) => existsSync(place));
  if (!executablePath) throw new Error('chromium not found; run: sudo apt-get install -y chromium');
  return chromium.launch({ executablePath, args: QUIET });
}

const AUDIT = `axe.run({ resultTypes: ['violations'] }).then(({ violations }) => violations
  .filter(({ impact }) => impact === 'serious' || impact === 'critical')
  .flatMap(({ id, nodes }) => nodes.map(({ target }) => id + ' at ' + target)))`;

/** What axe-core rates as serious or critical. */
export async function accessibilityProblems(page: Page): Promise<string[]> {
  const source = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(`${source};0`);
  return page.evaluate(AUDIT);
}

const OVERFLOWS = `[...document.querySelectorAll('html, .bar, .scroll:not(#graph), .move, .card > *, .whole > .card, .state, td')]
  .filter((part) => part.scrollWidth > part.clientWidth + 1 || (part.matches('.card, .state') && part.scrollHeight > part.clientHeight + 1))
  .map((part) => part.localName + '#' + part.id + '.' + part.className + ': ' + part.textContent.trim().slice(0, 40))`;

/** The parts of a page whose text is cut off, or needs scrolling sideways. */
export const overflows = (page: Page): Promise<string[]> => page.evaluate(OVERFLOWS);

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
