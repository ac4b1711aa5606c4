import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { requires } from '../support/requires.js';
import { CLI, COUNTER, folder, modelThat, NEVER_TWO, untilPrinted } from './support.js';

const ENDLESS = `import { defineModel } from 'everypath';
export default defineModel({ state: { n: 0 }, actions: [{ name: 'go', run: (s) => {
  if (s.n++ === 5) console.error('searching');
} }] });`;

test('each verdict has its exit code', async () => {
  const { json } = folder({ 'm.ts': COUNTER });
  expect(await json('check', 'm.ts', '--workers', '1', '--reduction', 'none')).toMatchObject({
    exitCode: 0,
    verdict: 'pass',
    states: 4,
  });
  expect(await json('check', '--param', 'limit=4', 'm.ts')).toMatchObject({ exitCode: 1, verdict: 'violation' });
  expect(await json('check', 'm.ts', '--param', 'limt=4')).toMatchObject({ exitCode: 2, verdict: 'error' });
  expect(await json('check', 'm.ts', '--max-states', '2')).toMatchObject({ exitCode: 3, verdict: 'incomplete' });
});

test('a usage error is one JSON object too', async () => {
  const { exitCode, error } = await folder().json('check', 'm.ts', '--symetry');
  expect([exitCode, error.message]).toEqual([2, expect.stringContaining('symetry')]);
});

test('what a model prints stays out of the JSON, and a long result arrives whole', async () => {
  const body = `console.log('noise'); s.n++; step.emit('big', 'x'.repeat(500_000));`;
  const result = await folder({ 'm.ts': modelThat(body, `process.stdout.write('hello');`) }).json('check', 'm.ts');
  expect(result.violations[0].story[2].events[0].args[0]).toHaveLength(500_000);
});

test.each([
  ['exits while loading', modelThat('', 'process.exit(0);'), 'process.exit(0)'],
  ['exits in an action', modelThat('process.exit(0);'), 'action "go"'],
  ['waits for nothing', modelThat('', 'await new Promise(() => {});'), 'never finished loading'],
  ['drops a rejection', modelThat('', `Promise.reject(new Error('late'));`), 'late'],
])('a model that %s is an error', async (_, model, message) => {
  const { exitCode, error } = await folder({ 'm.ts': model }).json('check', 'm.ts');
  expect([exitCode, error.message]).toEqual([2, expect.stringContaining(message)]);
});

test('a timer or an exit code left by the model changes nothing', async () => {
  const model = modelThat(
    's.n++;',
    `setInterval(() => {}, 1000); process.on('exit', () => { process.exitCode = 0; });`,
  );
  expect((await folder({ 'm.ts': model }).run('check', 'm.ts')).exitCode).toBe(1);
});

test('an error shows the action, the place and the path', async () => {
  const { run, path } = folder({ 'm.ts': modelThat(`if (s.n++ === 1) throw new Error('boom');`) });
  const { exitCode, stderr } = await run('check', 'm.ts');
  expect(exitCode).toBe(2);
  expect(stderr).toContain(`${join(path, 'm.ts')}:4:`);
  expect(stderr).toMatch(/action "go" threw: boom.*1 {2}go +n {2}0 → 1/s);
});

test('Ctrl-C gives the partial result', async () => {
  const running = folder({ 'm.ts': ENDLESS }).start(['check', 'm.ts', '--json']);
  await untilPrinted(running.stderr, 'searching');
  running.kill('SIGINT');
  const { exitCode, stdout } = await running;
  const { incomplete, states } = JSON.parse(String(stdout));
  expect([exitCode, incomplete.reason, states > 4]).toEqual([3, 'interrupted', true]);
});

test('a second Ctrl-C does not wait for a teardown that hangs', async () => {
  const adapter = `export default { reset() {}, apply() {}, observe() {}, expect() {},
    teardown: () => new Promise(() => { setInterval(() => {}, 1000); console.error('hanging'); }) };`;
  const trace = '{"version":1,"model":"m.ts","trace":[]}';
  const running = folder({ 'm.ts': COUNTER, 'a.ts': adapter, 't.json': trace }).start([
    'replay',
    't.json',
    '--adapter',
    'a.ts',
  ]);
  await untilPrinted(running.stderr, 'hanging');
  while (running.exitCode === null && running.kill('SIGINT')) await setTimeout(300);
  expect((await running).exitCode).toBe(3);
});

test('a terminal gets progress and colour, unless NO_COLOR is set', async (context) => {
  requires(context, { script: 'bsdutils' });
  const { path } = folder({ 'm.ts': ENDLESS });
  const onTerminal = async (flags: string, NO_COLOR: string) => {
    const command = `'${process.execPath}' '${CLI}' check m.ts ${flags}`;
    const env = { NO_COLOR, FORCE_COLOR: undefined, TERM: 'xterm' };
    return (await execa('script', ['-qec', command, '/dev/null'], { cwd: path, env, reject: false })).stdout;
  };
  const coloured = await onTerminal('--max-time 4', '');
  expect(coloured).toContain('states/s');
  expect(coloured).toContain('\x1b[33m? incomplete');
  expect(await onTerminal('--max-states 9', '1')).toMatch(/\n\? incomplete/);
});

test('several violations get a file each, and only a trace is ever replaced by a made-up name', async () => {
  const { json, read } = folder({ 'm.ts': COUNTER, 'p.ts': NEVER_TWO, '.everypath/m.small.json': '{"mine":1}' });
  const saved = async (...flags: string[]) => {
    const { violations } = await json('check', 'm.ts', '--all', '--param', 'limit=4', '--invariant', 'p.ts', ...flags);
    return violations.map(({ traceFile }) => traceFile);
  };
  expect(await saved('--trace-out', 'out/t.json')).toEqual(['out/t.json', 'out/t.NeverTwo.json']);
  expect(await saved()).toEqual(['.everypath/m.small-2.json', '.everypath/m.NeverTwo.json']);
  expect(await saved()).toEqual(['.everypath/m.small-2.json', '.everypath/m.NeverTwo.json']);
  expect(read('.everypath/m.small.json')).toBe('{"mine":1}');
});

test('an unwritable path loses nothing, and a model is never written over', async () => {
  const { json, path, read } = folder({ 'm.ts': COUNTER, file: '' });
  const result = await json('check', 'm.ts', '--param', 'limit=4', '--trace-out', 'file/t.json');
  expect(result).toMatchObject({ exitCode: 1, warnings: [expect.stringContaining('file/t.json')] });
  expect(existsSync(join(path, result.violations[0].traceFile))).toBe(true);
  expect((await json('check', 'm.ts', '--param', 'limit=4', '--trace-out', 'm.ts')).exitCode).toBe(2);
  expect(read('m.ts')).toBe(COUNTER);
});

test('the printed replay command works in a shell', async () => {
  const { run, path } = folder({ 'm.ts': COUNTER });
  const { stdout } = await run('check', 'm.ts', '--param', 'limit=4', '--trace-out', "it's $HOME\n.json");
  const command = String(stdout).match(/replay: everypath (.*)/)?.[1];
  const replayed = await execa('bash', ['-c', `"$0" "$1" ${command}`, process.execPath, CLI], {
    cwd: path,
    reject: false,
  });
  expect([replayed.exitCode, replayed.stdout]).toEqual([1, expect.stringContaining('reproduced')]);
});

test('mutate passes only when each mutant fires as listed', async () => {
  const { json, run } = folder({ 'm.ts': COUNTER, 'weak.ts': COUNTER.replace('s.n < 4', 's.n < 9') });
  const mutants = [{ name: 'overflow', fires: ['small'], fired: ['small'], ok: true }];
  expect(await json('mutate', 'm.ts')).toMatchObject({ exitCode: 0, mutants });
  expect(await run('mutate', 'weak.ts')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('fired nothing, and must fire small'),
  });
});
