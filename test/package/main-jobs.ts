import { cpSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { startExplorer } from '../../bench/browser.js';
import { ROOT } from '../cli/support.js';

/** Folders that hold a `node` and its `npm`. `.ci/run` names one for each version. */
export const NODES = process.env.EVERYPATH_NODES?.split(delimiter) ?? [dirname(process.execPath)];

/** Models whose states are classes of published packages, and those packages. */
export function addRealModels(project: string): void {
  cpSync(join(import.meta.dirname, 'models'), project, { recursive: true });
  for (const name of ['denque', 'yocto-queue']) {
    cpSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name), { recursive: true });
  }
}

/** Each command must also leave standard error empty, which is where Node warns. */
export async function runMainJobs(project: string, bin: string): Promise<void> {
  const node = join(bin, 'node');
  const installed = join(project, 'node_modules/everypath');
  const cli = join(installed, 'dist/src/cli/main.js');
  const options = { env: { PATH: bin + delimiter + process.env.PATH }, reject: false };
  const everypath = async (...args: string[]) => {
    const { stdout, stderr } = await execa(node, [cli, ...args, '--json'], { ...options, cwd: project });
    expect(stderr, `${args[0]} on ${node}`).toBe('');
    return JSON.parse(stdout);
  };
  const bugIn = async (...args: string[]) => {
    const { violations, error } = await everypath(...args);
    return error ?? violations[0].trace.map(({ action }) => action).join();
  };
  const fixed = ['denque.ts', '--param', 'faulty=false'];

  expect(await bugIn('check', 'denque.ts'), node).toBe('send,send,send');
  expect(await bugIn('check', 'commonjs.cjs'), node).toBe('take,take');
  expect(await bugIn('check', 'yocto-queue.ts'), node).toBe('send,send,retry,work');
  expect(await bugIn('simulate', 'denque.ts', '--seed', '1', '--workers', '1'), node).toBe('send,send,send');
  expect(await everypath('check', ...fixed, '--workers', '2'), node).toMatchObject({ verdict: 'pass', states: 18 });
  expect(await everypath('conform', ...fixed, '--adapter', 'adapter.ts'), node).toMatchObject({ verdict: 'pass' });

  expect(await everypath('check', 'race.ts'), node).toMatchObject({ violations: [{ message: 'timed out' }] });
  const asyncTests = join(project, 'node-test/async.test.js');
  expect(await execa(node, [asyncTests], options), node).toMatchObject({ exitCode: 0 });

  const explorer = await startExplorer(cli, ['denque.ts'], project, node);
  const view = await fetch(`${explorer.url}view`, { method: 'POST', body: '{"place":"path=send"}' }).then(
    (response) => response.text(),
    String,
  );
  expect([view, (await explorer.stop()).stderr], node).toEqual([expect.stringContaining('<ins>1</ins>'), '']);

  expect(await execa(join(bin, 'npm'), ['start', '--silent'], { ...options, cwd: installed }), node).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('The fix works'),
    stderr: '',
  });
}
