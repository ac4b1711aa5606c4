import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { CLI, folder, ROOT } from '../cli/support.js';
import { essenceOf, everypath, TWO_PHASE } from './support.js';

const { check, loadModel } = everypath;
const params = { managers: 7 };
const SEARCH = ['check', TWO_PHASE, '--param', 'managers=7'];

const model = await loadModel(TWO_PHASE);
const whole = { ...essenceOf(await check(model, { params, workers: 1 })), states: 296_448 };

/** Waits until the checkpoint has been replaced, or the process is over. */
async function untilSaved(path: string, child): Promise<void> {
  const stamp = () => statSync(join(path, 'checkpoint.bin'), { throwIfNoEntry: false })?.mtimeMs;
  for (const before = stamp(); stamp() === before && child.exitCode === null; ) await setTimeout(2);
}

describe('a search ends with the exact count', () => {
  it.each([
    ['plain', SEARCH, 4],
    ['with symmetry', ['check', TWO_PHASE, '--param', 'managers=12', '--symmetry'], 2],
    ['with liveness', ['check', join(ROOT, 'bench/models/decided.ts'), '--param', 'size=7'], 2],
  ])('after SIGKILL at random moments, %s', async (_, search, rounds) => {
    const { path, start, json } = folder();
    const signals = [];
    for (let round = 0; round < rounds; round++) {
      const from = round === 0 ? '--checkpoint' : '--resume';
      const child = start([...search, from, path, '--checkpoint-every', '0', '--workers', `${1 + (round % 3)}`]);
      await untilSaved(path, child);
      await setTimeout(Math.random() * 150);
      child.kill('SIGKILL');
      signals.push((await child).signal);
    }
    expect(signals).toContain('SIGKILL');
    const unbroken = search === SEARCH ? whole : essenceOf(await json(...search, '--workers', '1'));
    // Which state stands for an orbit decides which member's action is counted.
    const coverage = search.includes('--symmetry') ? expect.anything() : unbroken.coverage;
    expect(essenceOf(await json(...search, '--resume', path))).toEqual({ ...unbroken, coverage, verdict: 'pass' });
    expect(readdirSync(path)).toEqual(['checkpoint.bin']);
  });

  it('after Ctrl-C, which saves all that was found', async () => {
    const { path, start } = folder();
    const flags = ['check', TWO_PHASE, '--param', 'managers=10', '--checkpoint', path, '--checkpoint-every', '999'];
    const child = start([...flags, '--workers', '2', '--json']);
    await untilSaved(path, child);
    await setTimeout(300);
    child.kill('SIGINT');
    const { exitCode, stdout } = await child;
    const { incomplete, states, transitions } = JSON.parse(stdout);
    expect([exitCode, incomplete.reason]).toEqual([3, 'interrupted']);
    expect(incomplete.message).toContain(`--resume ${path}`);
    const resumed = await check(model, { params: { managers: 10 }, resume: path, maxTime: 0 });
    expect(resumed).toMatchObject({ states, transitions });
  });

  it('after many cuts by time, while it spills', async () => {
    const { path } = folder();
    const options = { params, workers: 1, tuning: { spillBytes: 100_000 } };
    let result = await check(model, { ...options, checkpoint: path, maxStates: 1000 });
    for (let maxTime = 0.01; result.incomplete; maxTime *= 1.5) {
      result = await check(model, { ...options, resume: path, maxTime });
    }
    expect(essenceOf(result)).toEqual(whole);
  });

  it('after the disk was full, which leaves the last good checkpoint and spills nothing', async () => {
    const { path } = folder();
    await check(model, { params, checkpoint: path, maxDepth: 3 });
    const good = readFileSync(join(path, 'checkpoint.bin'));
    const script = `const { check, loadModel } = await import(${JSON.stringify(join(CLI, '../../index.js'))});
      const options = { params: { managers: 7 }, resume: '.', checkpointEvery: 999, tuning: { spillBytes: 0 } };
      console.log(JSON.stringify(await check(await loadModel(${JSON.stringify(TWO_PHASE)}), options)));`;
    const limited = ['-c', 'ulimit -f 200; exec "$@"', 'bash', process.execPath, '--input-type=module', '-e', script];
    const result = JSON.parse((await execa('bash', limited, { cwd: path })).stdout);
    expect(essenceOf(result)).toEqual(whole);
    expect(result.warnings).toEqual([expect.stringMatching(/could not save.*last good one: EFBIG/)]);
    expect(readdirSync(path)).toEqual(['checkpoint.bin']);
    expect(readFileSync(join(path, 'checkpoint.bin')).equals(good)).toBe(true);
    expect(essenceOf(await check(model, { params, resume: path }))).toEqual(whole);
  });
});

describe('--max-memory', () => {
  // Two million states of a hundred bytes each wait at once, while their fingerprints take 32 MiB.
  const BROAD = `import { defineModel } from 'everypath';
const digits = Array.from({ length: 126 }, (_, digit) => digit);
export default defineModel({
  state: { stage: 0, picks: [0, 0, 0], ballast: Array(100).fill(0) },
  actions: [0, 1, 2].map((stage) => ({ name: 'pick' + stage, when: (s) => s.stage === stage, run: (s, step) => {
    s.picks[stage] = step.choose(digits);
    s.stage++;
  } })),
});`;

  it('spills and finishes, where it stops without a disk', async () => {
    const { path, start } = folder({ 'broad.mjs': BROAD });
    const run = async (TMPDIR) => {
      const flags = ['--max-memory', '260', '--workers', '1', '--json'];
      return JSON.parse((await start(['check', 'broad.mjs', ...flags], { env: { TMPDIR } })).stdout);
    };
    expect(await run(path)).toMatchObject({ verdict: 'pass', states: 1 + 126 + 126 ** 2 + 126 ** 3 });
    expect(readdirSync(path)).toEqual(['broad.mjs']);
    expect(await run(join(path, 'missing'))).toMatchObject({ incomplete: { reason: 'max-memory' } });
    expect(existsSync(join(path, 'missing'))).toBe(false);
  });
});
