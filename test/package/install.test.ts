import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startExplorer } from '../../bench/browser.js';
import { COUNTER, folder, NEVER_TWO, ROOT } from '../cli/support.js';
import { addRealModels, NODES, runMainJobs } from './main-jobs.js';

const INSTALL_TIMEOUT = 600_000;
const LEFT_OUT = ['.git', '.everypath', '.env', 'node_modules', 'dist'];

/** Packing builds, so it works on a copy: other tests are running from dist/. */
function checkout(): string {
  // npm cannot clone a git URL that holds a space.
  const { path } = folder({}, 'everypath-');
  for (const entry of readdirSync(ROOT).filter((name) => !LEFT_OUT.includes(name))) {
    cpSync(join(ROOT, entry), join(path, entry), { recursive: true });
  }
  return path;
}

/** The viewer needs more than the engine's scripts: the page's, the style sheets and Graphviz. */
async function useViewer(cwd: string): Promise<void> {
  const cli = join(cwd, 'node_modules/everypath/dist/src/cli/main.js');
  const everypath = (...args: string[]) => execa(process.execPath, [cli, ...args], { cwd });
  expect((await everypath('graph', 'm.ts', '--format', 'svg')).stdout).toContain('n = 3</text>');
  await everypath('check', 'm.ts', '--html-out', 'report.html');
  expect(readFileSync(join(cwd, 'report.html'), 'utf8')).toContain('.sequence {');
  const { url, stop } = await startExplorer(cli, ['m.ts'], cwd);
  const text = async (route: string, init?: RequestInit) => (await fetch(url + route, init)).text();
  try {
    expect(await text('')).toContain('.canvas {');
    expect(await text('browser/main.js')).toContain('popstate');
    expect(await text('view', { method: 'POST', body: '{"place":"path=add:1"}' })).toContain('<ins>2</ins>');
  } finally {
    await stop();
  }
}

async function installAndUse(source: string): Promise<string> {
  const { path } = folder({ 'package.json': '{}', 'm.ts': COUNTER, 'p.ts': NEVER_TWO });
  await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', source], { cwd: path });
  const everypath = (...args: string[]) =>
    execa('npx', ['--no-install', 'everypath', ...args], { cwd: path, reject: false });
  const shipped = 'node_modules/everypath';

  expect(await everypath('check', 'm.ts', '--invariant', 'p.ts')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('saw two'),
  });
  expect((await everypath('check', `${shipped}/models/classic/two-phase.ts`)).stdout).toContain('288 states');
  const adapter = `${shipped}/models/router/service-nat.loopback.ts`;
  const replayed = await everypath('replay', `${shipped}/scenarios/stale-translation.trace.json`, '--adapter', adapter);
  expect(replayed.stdout).toContain('the bug is real');
  await useViewer(path);
  const smoke = `${shipped}/config/suites/smoke.json`;
  for (const [out, ...file] of [['all'], ['some', smoke]]) {
    expect((await everypath('suite', 'run', ...file, '--mode', 'dry-run', '--out', out)).stdout).toContain(
      'DRY_RUN_READY',
    );
  }
  const entries = ['dist/src/index.d.ts', 'config/trace.schema.json', 'dist/bench', 'bench', 'test'];
  expect(entries.filter((entry) => existsSync(join(path, shipped, entry)))).toEqual(entries.slice(0, 2));
  return path;
}

test('the package works on each Node when installed from npm pack', { timeout: INSTALL_TIMEOUT }, async () => {
  const cwd = checkout();
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  await execa('npm', ['pack'], { cwd });
  const project = await installAndUse(join(cwd, String(readdirSync(cwd).find((name) => name.endsWith('.tgz')))));
  addRealModels(project);
  await Promise.all(NODES.map((bin) => runMainJobs(project, bin)));
});

test('the package works when installed from a git URL', { timeout: INSTALL_TIMEOUT }, async () => {
  const cwd = checkout();
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false'].flatMap((each) => [
    '-c',
    each,
  ]);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Copy']])
    await execa('git', [...settings, ...args], { cwd });
  await installAndUse(`git+${pathToFileURL(cwd)}`);
});
