import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startExplorer } from '../../bench/browser.js';
import { COUNTER, ROOT } from '../cli/support.js';
import { addRealModels, NODES, runMainJobs } from './main-jobs.js';

const INSTALL_TIMEOUT = 600_000;
const SHIPPED = 'node_modules/everypath';
const FILES = { 'package.json': '{}', 'm.ts': COUNTER };
const TOOLS = ['jest@30', 'ts-jest@29', '@types/jest@30', 'typescript@5', 'vitest@4', 'vite@7', '@viz-js/viz@3'];
/** The oldest that everypath works with. */
const XSTATE = `xstate@${JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).peerDependencies.xstate.slice(2)}`;

const install = (cwd: string, ...packages: string[]) =>
  execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...packages], { cwd });

describe('the packed package', { timeout: INSTALL_TIMEOUT }, () => {
  const project = realpathSync(mkdtempSync(join(tmpdir(), 'everypath-')));
  const everypath = (...args: string[]) =>
    execa(join(project, 'node_modules/.bin/everypath'), args, { cwd: project, reject: false });
  afterAll(() => rmSync(project, { recursive: true, force: true }));

  beforeAll(async () => {
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);
    // It is built already, and other tests are running from dist/.
    const { stdout } = await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', project], { cwd: ROOT });
    await install(project, `./${stdout.split('\n').at(-1)}`);
  }, INSTALL_TIMEOUT);

  test('installs at most 55 packages and 35 MB, and compiles nothing', async () => {
    const { packages } = JSON.parse(readFileSync(join(project, 'node_modules/.package-lock.json'), 'utf8'));
    const { stdout } = await execa('du', ['-sk', 'node_modules'], { cwd: project });
    expect(Object.keys(packages).length).toBeLessThanOrEqual(55);
    expect(Number.parseInt(stdout, 10) * 1024).toBeLessThanOrEqual(35e6);
    expect(Object.keys(packages).filter((name) => packages[name].hasInstallScript)).toEqual([]);
  });

  test('names the one command that installs what a feature lacks', async () => {
    writeFileSync(join(project, 'x.ts'), `export { createMachine } from 'xstate';`);
    writeFileSync(join(project, 'd.ts'), 'export default @((made) => made) class {}');
    const ssh = `import('./${SHIPPED}/dist/src/lab/endpoint/over-ssh.js').then((it) => new it.EndpointOverSsh({}, ''))`;
    const failures = [
      await everypath('graph', 'm.ts', '--format', 'svg'),
      await everypath('check', 'm.ts', '--cluster', 'redis://127.0.0.1:1'),
      await everypath('check', 'x.ts'),
      await everypath('check', 'd.ts'),
      await execa(process.execPath, ['--eval', ssh], { cwd: project, reject: false }),
    ];
    expect(failures.map(({ stderr }) => /run: npm install --save-dev ([^$\n]*)\n?$/m.exec(stderr)?.[1])).toEqual([
      '@viz-js/viz@3',
      'bullmq@6 ioredis@5',
      'xstate@5',
      expect.stringMatching(/^esbuild@0\.\d+$/),
      'ssh2@1',
    ]);
  });

  test('has its models, traces and suites', async () => {
    expect((await everypath('check', `${SHIPPED}/models/classic/two-phase.ts`)).stdout).toContain('288 states');
    const adapter = `${SHIPPED}/models/router/service-nat.loopback.ts`;
    const trace = `${SHIPPED}/scenarios/stale-translation.trace.json`;
    expect((await everypath('replay', trace, '--adapter', adapter)).stdout).toContain('the bug is real');
    for (const [out, ...file] of [['all'], ['some', `${SHIPPED}/config/suites/smoke.json`]]) {
      const { stdout } = await everypath('suite', 'run', ...file, '--mode', 'dry-run', '--out', out);
      expect(stdout).toContain('DRY_RUN_READY');
    }
    const entries = ['dist/src/index.d.ts', 'config/trace.schema.json', 'dist/bench', 'bench', 'test'];
    expect(entries.filter((entry) => existsSync(join(project, SHIPPED, entry)))).toEqual(entries.slice(0, 2));
  });

  describe('beside test runners', () => {
    beforeAll(async () => {
      await install(project, XSTATE, ...TOOLS);
      cpSync(join(import.meta.dirname, 'projects'), project, { recursive: true });
    }, INSTALL_TIMEOUT);

    // In each project the test named "fails" must fail, and no other.
    test.each([
      ['vitest', /Tests +1 failed \| \d+ passed/],
      ['node-test', /fail 1\n/],
      ['jest', /Tests: +1 failed, \d+ passed/],
      ['ts-jest', /Tests: +1 failed, \d+ passed/],
    ])('%s passes a right model, and prints the trace of a wrong one', async (name, totals) => {
      const { all, exitCode } = await execa('npm', ['test'], {
        cwd: join(project, name),
        all: true,
        reject: false,
        extendEnv: false,
        env: { PATH: process.env.PATH, HOME: process.env.HOME, NO_COLOR: '1' },
      });
      expect(all).toMatch(totals);
      expect(all).not.toMatch(/failed to run|Failed Suites|Warning|did not exit/);
      expect(all).toMatch(/✗ small.*2 steps, shortest[\s\S]*1 +add +n +0 → 1\n\s+2 +add +n +1 → 2/);
      expect(exitCode).toBe(1);
    });

    // The viewer needs more than the engine's scripts: the page's, the style sheets and Graphviz.
    test('draws, reports and explores', async () => {
      expect((await everypath('graph', 'm.ts', '--format', 'svg')).stdout).toContain('n = 3</text>');
      await everypath('check', 'm.ts', '--html-out', 'report.html');
      expect(readFileSync(join(project, 'report.html'), 'utf8')).toContain('.sequence {');
      const { url, stop } = await startExplorer(join(project, SHIPPED, 'dist/src/cli/main.js'), ['m.ts'], project);
      const text = async (route: string, init?: RequestInit) => (await fetch(url + route, init)).text();
      try {
        expect(await text('')).toContain('.canvas {');
        expect(await text('browser/main.js')).toContain('popstate');
        expect(await text('view', { method: 'POST', body: '{"place":"path=add:1"}' })).toContain('<ins>2</ins>');
      } finally {
        await stop();
      }
    });

    test('works on each Node', async () => {
      addRealModels(project);
      await Promise.all(NODES.map((bin) => runMainJobs(project, bin)));
    });
  });
});
