// The benchmarks at their small sizes: SPIN is a second, outside witness to the state counts.
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { describe, expect, it } from 'vitest';
import { requires } from '../support/requires.js';

const MAIN = fileURLToPath(new URL('../../dist/bench/main.js', import.meta.url));
const bench = (...args) => execaNode(MAIN, args, { reject: false });

describe('the benchmarks', { timeout: 300_000 }, () => {
  it('count as many states as SPIN does in every twin', async (context) => {
    requires(context, { spin: 'spin', gcc: 'gcc', time: 'time' });
    const { exitCode, stdout, stderr } = await bench('spin', '--quick');
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: '' });
    expect(stdout).toMatch(/two-phase.*8,832.*\n.*filter-lock.*1,806.*\n.*sliding-window.*\n.*chain.*\n.*wide-read/);
  });

  it('time a small model from the shell', async (context) => {
    requires(context, { time: 'time' });
    const { exitCode, stdout } = await bench('startup', '--quick');
    expect(stdout).toMatch(/\| 288 .*\d s, \d+ MiB/);
    expect(exitCode).toBe(0);
  });

  it('refuse an unknown suite', async () => {
    expect(await bench('spn')).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringMatching(/"spn".*spin/) });
  });
});
