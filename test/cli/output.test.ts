import { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { CLI, COUNTER, folder, modelThat } from './support.js';

/** Runs a line of shell, in which `everypath` is ours. */
const shell = (cwd: string, line: string) =>
  execa('bash', ['-o', 'pipefail', '-c', `everypath() { "$NODE" "$CLI" "$@"; }; ${line}`], {
    cwd,
    reject: false,
    env: { NODE: process.execPath, CLI, FORCE_COLOR: '0' },
  });

/** Its graph and its trace are well over a kilobyte. */
const LONG = modelThat('s.n = Math.min(s.n + 1, 99);').replace('s.n < 3', 's.n < 99');

test.for([
  'everypath graph m.ts > /dev/full',
  'everypath check m.ts --json > /dev/full',
  'everypath graph m.ts --format dot --out /dev/full',
  'everypath check m.ts --junit-out /dev/full',
  'everypath replay clean.json --model m.ts --itf-out /dev/full',
  'ulimit -f 1; everypath graph long.ts > cut.dot',
])('%s exits 2', async (line) => {
  const clean = JSON.stringify({ version: 1, trace: [] });
  const { path } = folder({ 'm.ts': COUNTER, 'long.ts': LONG, 'clean.json': clean });
  expect(await shell(path, line)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('could not write') });
});

test('a reader that goes away is no failure', async () => {
  const { path } = folder({ 'm.ts': COUNTER });
  expect(await shell(path, 'everypath graph m.ts | true')).toMatchObject({ exitCode: 0, stderr: '' });
});

test('a write that fails half way leaves the file that was there', async () => {
  const names = ['g.dot', 'itf.json', 'r.html', 't.json'];
  const { path, read } = folder({ 'm.ts': LONG, ...Object.fromEntries(names.map((name) => [`out/${name}`, 'old'])) });
  const { stderr } = await shell(
    path,
    'ulimit -f 1; everypath check m.ts --trace-out out/t.json --itf-out out/itf.json --html-out out/r.html >&2; everypath graph m.ts --out out/g.dot',
  );
  for (const name of names)
    expect([read(`out/${name}`), stderr]).toEqual(['old', expect.stringContaining(`${name}: EFBIG`)]);
  expect(readdirSync(join(path, 'out')).sort()).toEqual(names);
});

test('links and modes are kept, and standard output is written in place', async () => {
  const { path, read } = folder({ 'm.ts': COUNTER, 'real/old.dot': 'old', log: 'before\n' });
  chmodSync(join(path, 'real/old.dot'), 0o660);
  for (const name of ['old.dot', 'new.dot']) symlinkSync(`real/${name}`, join(path, name));
  const graphs = ['old.dot', 'new.dot', '/dev/stdout >> log', '/dev/stdout | cat', '/dev/stdout'];
  const { stdout } = await shell(
    path,
    graphs.map((out) => `everypath graph m.ts --format dot --out ${out}`).join(' && '),
  );
  for (const name of ['old.dot', 'new.dot']) {
    expect([lstatSync(join(path, name)).isSymbolicLink(), read(`real/${name}`)]).toEqual([
      true,
      expect.stringMatching(/^digraph/),
    ]);
  }
  expect(statSync(join(path, 'real/old.dot')).mode & 0o777).toBe(0o660);
  expect(read('log')).toMatch(/^before\ndigraph.*\nwrote /s);
  expect(stdout.match(/^digraph/gm)).toHaveLength(2);
});
