import { renameSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COUNTER, folder, NEVER_TWO, ROOT, untilPrinted } from './support.js';

const TRACE = JSON.stringify({
  version: 1,
  model: 'm.ts',
  params: { limit: 4 },
  trace: [
    { action: 'add', choices: [2] },
    { action: 'add', choices: [2] },
  ],
});

const adapterThat = (apply: string) => `let n = 0;
export default {
  reset(state) { n = state.n; },
  async apply({ choices: [by] }) { ${apply} },
  observe: () => n,
  expect: (state) => state.n,
  teardown() { console.error('torn down'); },
};`;

test('a trace carries its model, parameters and plugins wherever it is moved', async () => {
  const { json, start, path } = folder({ 'a/m.ts': COUNTER, 'a/p.ts': NEVER_TWO, 'other/x': '' });
  await json('check', 'a/m.ts', '--invariant', 'a/p.ts', '--param', 'limit=2', '--trace-out', 'a/out/t.json');
  const reproduced = { exitCode: 1, reproduced: true, params: { limit: 2 }, violations: [{ invariant: 'NeverTwo' }] };
  renameSync(join(path, 'a/out/t.json'), join(path, 'alone.json'));
  expect(await json('replay', 'alone.json', '--invariant', 'a/p.ts')).toMatchObject(reproduced);
  renameSync(join(path, 'alone.json'), join(path, 'a/out/t.json'));
  renameSync(join(path, 'a'), join(path, 'b'));
  const moved = await start(['replay', '../b/out/t.json'], { cwd: join(path, 'other') });
  expect(moved.exitCode).toBe(1);
});

test('1 when reproduced, 0 when clean, 2 when a step is disabled', async () => {
  const { json } = folder({ 'm.ts': COUNTER, 'fixed.ts': COUNTER.replace('s.n < 4', 'true'), 't.json': TRACE });
  expect((await json('replay', 't.json')).exitCode).toBe(1);
  expect((await json('replay', 't.json', '--model', 'fixed.ts')).exitCode).toBe(0);
  expect(await json('replay', 't.json', '--param', 'limit=2')).toMatchObject({
    exitCode: 2,
    error: { action: 'add', message: expect.stringMatching(/step 2.*disabled/) },
  });
});

test('a parameter that the model lacks is an error, unless the model was named', async () => {
  const { json } = folder({ 'm.ts': COUNTER, 't.json': TRACE.replace('limit', 'limt') });
  expect((await json('replay', 't.json')).error.message).toContain('did you mean "limit"');
  expect(await json('replay', 't.json', '--model', 'm.ts')).toMatchObject({
    exitCode: 0,
    warnings: [expect.stringContaining('limt')],
  });
});

test('a file that is cut off or too large gets exit 2', async () => {
  const { json, path } = folder({ 'cut.json': TRACE.slice(0, 50), 'big.json': '' });
  truncateSync(join(path, 'big.json'), 65 * 2 ** 20);
  expect(await json('replay', 'cut.json')).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining('cut off') },
  });
  expect(await json('replay', 'big.json')).toMatchObject({
    exitCode: 2,
    error: { message: expect.stringContaining('64 MiB') },
  });
});

test.each([
  ['follows', 'n += by;', 1, 'expected 4, observed 4'],
  ['departs', 'n = Math.min(3, n + by);', 0, 'at step 2, add: expected 4, observed 3'],
  ['throws', `throw new Error('down');`, 2, 'apply threw at step 1, "add": down'],
  ['throws in the background', `await new Promise(() => setTimeout(() => { throw new Error('stray'); }));`, 2, 'stray'],
  ['never answers', 'await new Promise(() => {});', 2, 'nothing can settle'],
])('an adapter that %s is torn down', async (_, apply, code, text) => {
  const { run } = folder({ 'm.ts': COUNTER, 't.json': TRACE, 'a.ts': adapterThat(apply) });
  const { exitCode, stdout, stderr } = await run('replay', 't.json', '--adapter', 'a.ts');
  expect(`${stdout}${stderr}`).toContain(text);
  expect([exitCode, stderr]).toEqual([code, expect.stringContaining('torn down')]);
});

test.each(['SIGINT', 'SIGTERM'] as const)('%s tears the adapter down', async (signal) => {
  const apply = `console.error('applying'); await new Promise(() => setInterval(() => {}, 1000));`;
  const { start } = folder({ 'm.ts': COUNTER, 't.json': TRACE, 'a.ts': adapterThat(apply) });
  const running = start(['replay', 't.json', '--adapter', 'a.ts'], { forceKillAfterDelay: false });
  await untilPrinted(running.stderr, 'applying');
  running.kill(signal);
  expect(await running).toMatchObject({ exitCode: 3, stderr: expect.stringContaining('torn down') });
});

test('a version 1 trace still replays, and exports as ITF', async () => {
  const { json, read } = folder();
  const result = await json('replay', join(ROOT, 'test/fixtures/trace-v1/trace.json'), '--itf-out', 't.itf.json');
  expect(result).toMatchObject({ exitCode: 1, reproduced: true });
  const big = (value: number) => ({ '#bigint': String(value) });
  const { vars, states } = JSON.parse(read('t.itf.json'));
  expect(vars).toEqual(['last', 'seen', 'total', 'mbt::actionTaken', 'mbt::nondetPicks']);
  expect(states[0]['mbt::nondetPicks'].choice1).toEqual({ tag: 'None', value: { '#tup': [] } });
  expect(states[0]).toMatchObject({ last: { '#unserializable': 'null' }, seen: { '#map': [] }, total: big(0) });
  expect(states[2]).toEqual({
    '#meta': { index: 2 },
    'mbt::actionTaken': 'order',
    'mbt::nondetPicks': { choice1: { tag: 'Some', value: { size: big(3), tags: { '#set': ['rush'] } } } },
    last: { size: big(3), tags: { '#set': ['rush'] } },
    seen: { '#map': [[big(3), true]] },
    total: big(6),
  });
});

test('the saved service-nat scenario shows its bug on real sockets', async () => {
  const adapter = join(ROOT, 'models/router/service-nat.loopback.ts');
  const result = await folder().json(
    'replay',
    join(ROOT, 'scenarios/stale-translation.trace.json'),
    '--adapter',
    adapter,
  );
  expect(result).toMatchObject({ exitCode: 1, violations: [{ invariant: 'NoStaleTranslation' }] });
  expect(result.observations.at(-1).observed).toBe('request reached blue');
});
