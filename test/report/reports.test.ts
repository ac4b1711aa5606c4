import { beforeEach, expect, test } from 'vitest';
import { htmlText } from '../../dist/src/report/html.js';
import { junitText } from '../../dist/src/report/junit.js';
import { comparison } from '../../dist/src/report/parts/comparison.js';
import { suiteSummary } from '../../dist/src/report/summaries.js';
import { COUNTER, folder, NEVER_TWO } from '../cli/support.js';
import { NASTY, NASTY_MODEL, NASTY_SHOWN, STUCK_ADAPTER, xpath } from '../explorer/support.js';
import { FIXTURE, project } from '../router-suite/support.js';
import { requires } from '../support/requires.js';

beforeEach((context) => requires(context, { xmllint: 'libxml2-utils' }));

const FILES = { 'm.ts': COUNTER, 'p.ts': NEVER_TWO, 'a.ts': STUCK_ADAPTER, 'nasty.ts': NASTY_MODEL };
const OUTPUTS = ['--junit-out', 'out/j.xml', '--html-out', 'out/r.html'];
const TALLY = 'concat(count(//testcase[not(*)]), " ", count(//failure), " ", count(//error), " ", count(//skipped))';

test.each([
  ['check m.ts', 'pass', '2 0 0 0'],
  ['check m.ts --invariant p.ts', 'violation', '0 1 0 1'],
  ['check m.ts --invariant p.ts --all', 'violation', '1 1 0 0'],
  ['check m.ts --max-states 2', 'incomplete', '0 0 1 1'],
  ['check gone.ts', 'error', '0 0 1 0'],
  ['conform m.ts --adapter a.ts', 'violation', '0 1 0 0'],
  ['conform m.ts --adapter a.ts --param limit=1', 'pass', '1 0 0 0'],
])('%s reports %s, with passed, failed, error and skipped cases %s', async (command, verdict, tally) => {
  const { json, read } = folder(FILES);
  expect((await json(...command.split(' '), ...OUTPUTS)).verdict).toBe(verdict);
  expect(await xpath(read('out/j.xml'), TALLY)).toBe(tally);
  // The schema of Jenkins's xUnit plugin allows the root no other attribute.
  const others = '/testsuites/@*[not(contains(" name tests failures errors time ", concat(" ", name(), " ")))]';
  expect(await xpath(read('out/j.xml'), `concat(count(${others}), " ", //testsuite/@skipped)`)).toBe(
    `0 ${tally.at(-1)}`,
  );
  expect(read('out/r.html')).toContain(`: ${verdict}</title>`);
});

test('expected and observed are compared place by place', () => {
  const { text } = comparison({ step: 1, expected: { rm: ['a', 'b'], n: 1 }, observed: { n: 1, rm: ['b', 'b', []] } });
  expect(text.match(/(?<=<mark>).*?(?=<)/g)).toEqual(['&quot;a&quot;', '&quot;b&quot;', '[]']);
});

test('markup stays text in XML', async () => {
  const { run, read } = folder(FILES);
  await run('check', 'nasty.ts', ...OUTPUTS);
  expect(await xpath(read('out/j.xml'), 'string(//testcase[failure]/@name)')).toBe(NASTY_SHOWN);
  expect(await xpath(read('out/j.xml'), 'string(//failure)')).toContain(`1  ${NASTY_SHOWN}`);
});

test('a report that cannot be written is an error, and costs neither the result nor the other report', async () => {
  const { run, read } = folder(FILES);
  const { exitCode, stderr } = await run('check', 'm.ts', '--html-out', 'm.ts/r.html', '--junit-out', 'j.xml');
  expect({ exitCode, stderr }).toEqual({
    exitCode: 2,
    stderr: expect.stringMatching(/✓ pass.*could not write m.ts.r.html/s),
  });
  expect(read('j.xml')).toContain('failures="0"');
});

test("a suite's reports hold each of its results, and say when it was stopped", async () => {
  const result = await project().run({ root: FIXTURE });
  const [first, ...others] = result.results;
  const xml = junitText(suiteSummary(result));
  expect(await xpath(xml, 'concat(count(//testcase), " ", count(//failure | //error))')).toBe(`${others.length + 1} 0`);
  expect(htmlText(suiteSummary(result))).toContain('nothing was tested: only --mode real');

  const results = ['PASS', 'FAIL_PRODUCT', 'FAIL_HARNESS', 'EXPECTED_FAIL'].map((status) => ({
    ...first,
    status,
    reason: NASTY,
  }));
  const stopped = junitText(suiteSummary({ ...result, results, not_run: ['later'], stopped: 'the harness failed' }));
  expect(await xpath(stopped, TALLY)).toBe('1 1 2 2');
  expect(await xpath(stopped, 'string(//failure/@message)')).toBe(NASTY_SHOWN);
});
