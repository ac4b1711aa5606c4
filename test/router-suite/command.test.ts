import { expect, test } from 'vitest';
import { printSuiteResult } from '../../dist/src/router-suite/reports/print.js';
import { PLAIN } from '../../dist/src/trace/text.js';
import { catalog, DESCRIBED, project, statusesOf } from './support.js';

test("from any folder, all of the default suite fits the lab's description", async () => {
  const { json, read } = project();
  const result = await json('suite', 'run', '--mode', 'mock', '--out', 'out', '--junit-out', 'junit.xml');
  expect([result.exitCode, ...new Set(statusesOf(result))]).toEqual([0, 'MOCK_PASS']);
  expect(read('junit.xml').match(/<testcase /g)).toHaveLength(result.results.length);
});

test.for([
  [['run', '--out', 'out'], 'give --mode'],
  [['run', '--mode', 'mock'], 'give --out'],
  [['run', '--mode', 'real', '--out', 'out'], 'add --allow-real'],
  [['walk', '--mode', 'mock', '--out', 'out'], 'expected "everypath suite run"'],
  [['run', 'none.json', '--mode', 'mock', '--out', 'out'], 'none.json does not exist'],
])('suite %j exits 2', async ([words, message]) => {
  expect(await project().start(['suite', ...words])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

test("--target takes a user's file, whose capabilities decide what is skipped", async () => {
  const { json } = project({
    ...catalog({ id: 'four' }, { id: 'six', family: 6 }),
    'mine.ts': `import { capabilitiesWithout, createLabTarget } from 'everypath/lab';
      export default () => ({ ...createLabTarget(), name: 'mine', capabilities: capabilitiesWithout({ ipv6: 'not yet' }) });`,
  });
  const result = await json('suite', 'run', '--root', '.', '--target', 'mine.ts', '--mode', 'dry-run', '--out', 'out');
  expect([result.target, ...statusesOf(result)]).toEqual(['mine', 'SKIPPED_CAPABILITY', 'DRY_RUN_READY']);
});

test('a real run in which every scenario is skipped says that it tested nothing', async () => {
  const { run, read } = project(catalog({ id: 'x', requires: ['teleport'] }));
  const result = await run({ mode: 'real', allowReal: true, createTarget: () => ({ ...DESCRIBED, close() {} }) });
  expect(printSuiteResult(result, PLAIN)).toContain('nothing was tested: every scenario was skipped');
  expect(read('out/skipped.jsonl')).toContain('teleport');
});
