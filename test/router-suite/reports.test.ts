import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { ROOT } from '../cli/support.js';
import { catalog, FIXTURE, json, project, variable, withoutTimes } from './support.js';

const timeless = (reports) => Object.entries(reports).map(([name, text]) => [name, withoutTimes(text)]);

test('two dry runs give the same nine reports, but for times', async () => {
  const { run, reports } = project();
  await run({ root: ROOT, out: 'one' });
  await run({ root: ROOT, out: 'two' });
  expect(Object.keys(reports('one'))).toEqual([
    'coverage.json',
    'environment-snapshot.json',
    'failures.jsonl',
    'resolved-suite.json',
    'results.jsonl',
    'skipped.jsonl',
    'summary.csv',
    'symptoms.json',
    'transcript.txt',
  ]);
  expect(timeless(reports('two'))).toEqual(timeless(reports('one')));
});

test('no value of .env is in any report or error', async () => {
  const { run, reports, write } = project({
    '.env': `PB_SOCKS_PASSWORD='s3"cr\\et'\nPB_URL=socks5://alice:wonderland@proxy.test\nPB_APP=private-tool`,
    ...catalog({
      id: 'x',
      title: 'the password is wonderland',
      rule_set: [variable('SOCKS_PASSWORD'), variable('APP')].map((application) => ({ application, action: 'BLOCK' })),
      assertions: [`flow[0].route == ${variable('SOCKS_PASSWORD')}`],
    }),
  });
  const result = await run({ mode: 'mock' });
  expect(result.results[0].reason).toContain(`with "${variable('SOCKS_PASSWORD')}"`);
  expect(JSON.stringify([result, reports()])).not.toMatch(/s3\\*"|wonderland|alice|private-tool/);
  write('scenarios/b.json', json({ scenario_id: 'b', client: { remote_ip: variable('URL') } }));
  await expect(run({ out: 'other' })).rejects.toThrow(`not "${variable('URL')}"`);
});

test("a scenario's text is no formula in the CSV, and forges no line", async () => {
  const title = ' =HYPERLINK("x")\nPASS forged';
  const { run, reports } = project(
    catalog({ id: 'x', title, coverage_group: '@SUM(1)', implementation_reason: '+1;=2' }),
  );
  await run();
  expect(reports()['summary.csv'].split('\n').slice(1)).toEqual([
    `dry-run,x,'@SUM(1),DECLARATIVE_ONLY,NOT_IMPLEMENTED,"'+1;=2",0,0,"'=HYPERLINK(""x"")\\nPASS forged"`,
    '',
  ]);
});

test('a version 1 run folder, cut in the middle of a line, resumes to the results of an unbroken run', async () => {
  const { run, reports, path } = project();
  cpSync(join(ROOT, 'test', 'fixtures', 'suite-run-v1'), join(path, 'out'), { recursive: true });
  const attempted = [];
  await run({
    root: FIXTURE,
    mode: 'mock',
    resume: true,
    onProgress: (...args) => attempted.push(args[2].scenario_id),
  });
  await run({ root: FIXTURE, mode: 'mock', out: 'whole' });
  expect(attempted).toEqual(['web-reuse', 'web-collision-tcp', 'path', 'sticky']);
  for (const name of ['results.jsonl', 'skipped.jsonl', 'summary.csv', 'coverage.json']) {
    expect(withoutTimes(reports()[name])).toBe(withoutTimes(reports('whole')[name]));
  }
});

test('a run folder is never overwritten, nor resumed as another run', async () => {
  const { run, reports, write } = project(catalog({ id: 'x' }));
  await run({ resume: true });
  const first = reports();
  await expect(run()).rejects.toThrow('add --resume');
  await expect(run({ resume: true, mode: 'mock' })).rejects.toThrow('another --mode');
  write('scenarios/b.json', json({ scenario_id: 'b', client: {} }));
  await expect(run({ resume: true })).rejects.toThrow('other scenarios');
  expect(reports()).toEqual(first);
  write('out/.lock', String(process.ppid));
  await expect(run({ resume: true })).rejects.toThrow(`process ${process.ppid} is running a suite`);
});

test('a journal that is corrupt before its end is refused', async () => {
  const { run, write, read } = project(catalog({ id: 'x' }));
  await run();
  write('out/results.jsonl', `{"scen\n${read('out/results.jsonl')}`);
  await expect(run({ resume: true })).rejects.toThrow('results.jsonl: line 1 is corrupt');
});

test('a run folder that cannot be made is an error, and no hang', async () => {
  const script = `import { mkdirSync, rmdirSync } from 'node:fs';
    import { RunFolder } from ${JSON.stringify(join(ROOT, 'dist/src/router-suite/reports/folder.js'))};
    mkdirSync('gone'); process.chdir('gone'); rmdirSync('../gone');
    new RunFolder('./new/out');`;
  const options = { cwd: project().path, reject: false, timeout: 60_000, killSignal: 'SIGKILL' } as const;
  const { stderr } = await execa(process.execPath, ['--input-type=module', '--eval', script], options);
  expect(stderr).toContain('the folder ./new/out cannot be written');
});
