import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkAsync } from 'everypath/async';
import { expect, test } from 'vitest';
import { folder, ROOT } from '../cli/support.js';
import { errorOf, lostUpdate, violationOf } from './support.js';

const FIXTURE = join(ROOT, 'test/fixtures/async-trace-v1');
const CHECK = readFileSync(join(FIXTURE, 'check.mjs'), 'utf8');

test('check takes a body with its options, and saves a trace that replays and a report that draws it', async () => {
  const { json, run, read, write } = folder({ 'pay.mjs': CHECK });
  expect((await run('check', 'pay.mjs')).stdout).toMatch(/✓ pass: pay +2 executions.*\n.*faults: 0, lateTimers: 3/);
  const found = await json('check', 'pay.mjs', '--param', 'faults=1', '--html-out', 'report.html');
  expect(found).toMatchObject({ exitCode: 1, violations: [{ traceFile: '.everypath/pay.throw.json' }] });
  const report = read('report.html').replaceAll('<wbr>', '');
  expect(report).toMatch(/100 ms.*calls charge#2\(5\) at pay.mjs:7.*Error: charged &lt;twice.*pay.mjs:8/s);
  write('pay.mjs', CHECK.replace('charged +=', 'charged ='));
  expect(await run('replay', '.everypath/pay.throw.json')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('clean'),
  });
  expect((await run('check', 'pay.mjs', '--workers', '1')).stderr).toContain('--workers is for models');
});

test('a saved trace of version 1 replays', async () => {
  const { exitCode, violations } = await folder().json('replay', join(FIXTURE, 'trace.json'));
  expect([exitCode, violations[0].message]).toEqual([1, 'charged <twice>']);
});

test('the library saves a trace, and replays it however it was saved since', async () => {
  const { path, read, write } = folder();
  const { trace } = await violationOf(lostUpdate, { traceOut: join(path, 'lost.json') });
  write('windows.json', `\ufeff${read('lost.json').replaceAll('\n', '\r\n')}`);
  expect((await violationOf(lostUpdate, { replay: join(path, 'windows.json') })).trace).toEqual(trace);
  write('slip.json', read('lost.json').replace('"faults"', '"fault"'));
  expect((await errorOf(lostUpdate, { replay: join(path, 'slip.json') })).message).toContain('"fault"');
  expect((await checkAsync(lostUpdate, { traceOut: 'lost.ts' })).error.message).toContain('source code');
});
