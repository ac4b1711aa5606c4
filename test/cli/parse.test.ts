import { expect, test } from 'vitest';
import { parse } from '../../dist/src/cli/parse.js';

test.each([
  ['', 'name a command'],
  ['chek m.ts', 'did you mean "check"'],
  ['check', 'Not enough'],
  ['check a.ts b.ts', 'b.ts'],
  ['check m.ts -- --all', '--all'],
  ['check m.ts --no-frills', 'no-frills'],
  ['check m.ts --reduction some', '--reduction takes none or dpor'],
  ['check m.ts --workers 0', '--workers takes a whole number, 1 or more'],
  ['check m.ts --max-states lots', '--max-states takes a whole number'],
  ['check m.ts --max-depth', 'max-depth'],
  ['check m.ts --max-depth 1 --max-depth 2', 'more than once'],
  ['check m.ts --param limit', 'name=value'],
  ['check m.ts --max-state 1', 'did you mean "--max-states"'],
  ['check m.ts --constructor', 'unknown flag --constructor'],
  ['check m.ts --trace-out --all', '--trace-out needs a value'],
  ['check m.ts --max-depth -1', '--max-depth takes a whole number'],
  ['check m.ts --all=no', '--all takes no value'],
  ['check m.ts --all false', 'unexpected argument "false"'],
  ['check m.ts --all --all=false', 'more than once'],
  ['mutate m.ts --all', 'all'],
])('"%s" is refused', async (line, message) => {
  const words = line.split(' ').filter(Boolean);
  await expect(parse(words)).rejects.toMatchObject({ name: 'UserError', message: expect.stringContaining(message) });
});

test('help lists the commands, and the flags of each', async () => {
  expect(await parse(['--help'])).toMatch(/check.*mutate.*replay/s);
  expect(await parse(['replay', '--help'])).toContain('--adapter');
  expect(await parse(['help', 'check'])).toBe(await parse(['check', 'm.ts', '-h']));
  expect(await parse(['--version'])).toMatch(/^\d+\.\d+\.\d+$/);
});

test.each([
  ['check 12', { model: '12' }],
  ['--json check --all m.ts --all', { model: 'm.ts', json: true, all: true }],
  ['check m.ts --all=false --no-cache', { model: 'm.ts', all: false, noCache: true }],
  ['check --param a=007 --param=b=x=y m.ts', { model: 'm.ts', param: { a: '007', b: 'x=y' } }],
  ['check --invariant 1 m.ts --invariant p.ts', { model: 'm.ts', invariant: ['1', 'p.ts'] }],
  ['check m.ts --max-states 1e3 --max-time=0.5', { model: 'm.ts', maxStates: 1000, maxTime: 0.5 }],
  ['check --trace-out=--t.json -- --help', { model: '--help', traceOut: '--t.json' }],
  ['suite run', { run: 'run' }],
  ['suite run smoke', { run: 'run', suite: 'smoke' }],
])('"%s" is read', async (line, args) => {
  expect((await parse(line.split(' '))).args).toEqual(args);
});
