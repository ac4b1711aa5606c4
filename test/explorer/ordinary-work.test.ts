// What a person does in a day with the explorer and the reports: nothing may be lost, stale or out of reach.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { accessibilityProblems, overflows } from '../../bench/browser.js';
import { COUNTER, folder, modelThat, ROOT } from '../cli/support.js';
import { open, PATIENCE, saved, shows, useChromium } from './browser.js';
import { served } from './support.js';

useChromium();

const built = (name: string) => `export { default } from ${JSON.stringify(join(ROOT, `dist/models/${name}.js`))};`;
const pageOf = (path: string, name: string) => open(pathToFileURL(join(path, name)).href);

/** Whether all of it lies within the window, and within each pane around it. */
const isInSight = (page: Page, selector: string) =>
  page.evaluate(`(() => {
    const part = [...document.querySelectorAll('${selector}')].at(-1);
    const box = part.getBoundingClientRect();
    const frames = [part.closest('.scroll').getBoundingClientRect(), new DOMRect(0, 0, innerWidth, innerHeight)];
    return frames.every((f) => box.top > f.top - 1 && box.bottom < f.bottom + 1 && box.left > f.left - 1 && box.right < f.right + 1);
  })()`);

test('a path that violates nothing is saved as a trace that replays', async () => {
  const { url, write, json } = await served({ 'm.ts': COUNTER });
  const page = await open(`${url}#path=add:1`);
  await shows(page, 'output', 'step 1 of 1');
  write('clean.json', await saved(page));
  expect(await json('replay', 'clean.json')).toMatchObject({ exitCode: 0, trace: [{ action: 'add', choices: [2] }] });
});

const SPINNER = (fair: string) => `import { defineModel, eventually } from 'everypath';
  export default defineModel({ state: { n: 0 }, invariants: [eventually('three', (s) => s.n === 3)], actions: [
    { name: 'spin', when: (s) => s.n < 3, run: (s) => { s.n = s.n === 1 ? 2 : 1; } },
    { name: 'leave', fair: ${fair}, when: (s) => s.n < 3, run: (s) => { s.n = 3; } }] });`;
const traceOf = (head: object, action: string) =>
  JSON.stringify({ version: 1, message: 'as it was', ...head, trace: Array(3).fill({ action }) });
const LASSO = traceOf({ invariant: 'three', loop: 1 }, 'spin');

test.for([
  ['liveness', SPINNER('undefined'), SPINNER("'weak'"), LASSO],
  ['safety', modelThat('s.n = (s.n + 1) % 4;'), modelThat('s.n = 1;'), traceOf({ invariant: 'small' }, 'go')],
])('a violation of %s from a file goes once the model is mended', async ([, broken, mended, trace]) => {
  const { url, write } = await served({ 'm.ts': broken, 't.json': trace }, { trace: 't.json' });
  const page = await open(url);
  await shows(page, '#trace .violated', '✗');
  expect(JSON.parse(await saved(page)).invariant).toBe(JSON.parse(trace).invariant);
  write('m.ts', mended);
  await shows(page, '#showing', 'does not violate');
  await shows(page, '#verdict', 'pass');
  expect(await page.locator('.violated, .looping, .bad:visible').count()).toBe(0);
  expect(Object.keys(JSON.parse(await saved(page)))).not.toEqual(expect.arrayContaining(['invariant']));
});

test('an address keeps its choices and its start when their lists change, and one with only indices opens', async () => {
  const model = (choices: string, starts: string) => `import { defineModel } from 'everypath';
    export default defineModel({ states: [${starts}].map((from) => ({ from, got: [] })), actions: [{ name: 'take',
      when: (s) => s.got.length < 2, run: (s, step) => void s.got.push(step.choose([${choices}])) }] });`;
  const { url, write } = await served({ 'm.ts': model("'a', { b: 1 }", '7, 8') });
  const page = await open(`${url}#from=1&path=take:0/take:1&at=1`);
  await shows(page, '#trace', 'got +[a]');
  write('m.ts', model("{ b: 1 }, 'c', 'a'", '8, 7'));
  await shows(page, '#moves', 'got +[c]');
  expect(await page.locator('.box span').allTextContents()).toEqual(['a', '{b: 1}']);
  await shows(page, '#state', 'from 8');
  write('m.ts', model("'a', 'c', 'd'", '8, 7'));
  await shows(page, '#notice', 'step 2, "take", cannot choose the same value');
});

test('files are watched before they exist, and when they are required', async () => {
  const prelude = `import { a } from './later.js'; import { createRequire } from 'node:module';
    const { b } = createRequire(import.meta.url)('./lib/helper.cjs');`;
  const files = { 'm.ts': modelThat('s.n = a + b;', prelude), 'lib/helper.cjs': "exports.b = require('./b');" };
  const aliases = JSON.stringify({ compilerOptions: { paths: { '@/*': ['./src/*'] } } });
  const { url, write } = await served({ ...files, 'tsconfig.json': aliases });
  const page = await open(`${url}#path=go`);
  await shows(page, '#notice', 'later');
  write('later.ts', "export { a } from '@/values';");
  await shows(page, '#notice', '@/values');
  write('src/values/index.ts', 'export const a = 100;');
  await shows(page, '#notice', "'./b'");
  write('lib/b.json', '1');
  await shows(page, '#state', 'n 0 101');
  write('lib/b.json', '2');
  await shows(page, '#state', 'n 0 102');
});

test('a wrong command line leaves no earlier pass in the reports, and no other file changed', async () => {
  const { path, run, read, write } = folder({ 'm.ts': COUNTER, 'notes.html': 'mine' });
  await run('check', 'm.ts', '--html-out', 'r.html', '--junit-out', 'j.xml');
  const passed = read('r.html');
  await run(
    'check',
    'm.ts',
    '--max-state',
    '9',
    '--html-out',
    'notes.html',
    '--html-out=r.html',
    '--junit-out',
    'j.xml',
  );
  const page = await pageOf(path, 'r.html');
  await shows(page, '.cases', 'unknown flag --max-state');
  expect([read('notes.html'), read('j.xml')]).toEqual(['mine', expect.stringContaining('errors="1"')]);
  for (const [flags, model, said] of [
    [['--junit-out', 'm.ts'], COUNTER, 'named like source code'],
    [[], `process.kill(process.pid, 'SIGKILL');${COUNTER}`, 'has not finished'],
  ] as const) {
    write('r.html', passed);
    write('m.ts', model);
    await run('check', 'm.ts', '--html-out', 'r.html', ...flags);
    expect(read('r.html')).toContain(said);
  }
});

test('every step, change and value of a long trace can be opened in the report', async () => {
  const { path, run } = folder({
    'm.ts': `import { always, defineModel } from 'everypath';
      export default defineModel({ state: { n: 0, wide: Array(20).fill(0), text: '' }, invariants: [always('small', (s) => s.n < 230)],
        actions: [{ name: 'go', run: (s) => { if (++s.n === 2) s.wide.fill(5), s.text = 'x'.repeat(300) + 'tail'; } }] });`,
  });
  await run('check', 'm.ts', '--html-out', 'r.html');
  const page = await pageOf(path, 'r.html');
  const hidden = ['n 114 → 115', 'n 1 → 2', 'wide[19] 0 → 5', 'xtail'].map((text) => expect.stringContaining(text));
  const visible = () => page.locator('.sequence').innerText();
  const folded = await visible();
  for (const summary of await page.locator('summary').all()) await summary.click();
  expect(Array(hidden.length).fill(await visible())).toEqual(hidden);
  expect(await page.locator('.step:visible').count()).toBe(231);
  expect(folded).not.toEqual(hidden[0]);
});

test('the keys work after a click on a row of the path', async () => {
  const page = await open(`${(await served({ 'm.ts': COUNTER })).url}#path=add:0/add:0`);
  await page.locator('#trace .step').nth(1).getByText('added').click();
  await shows(page, 'output', 'step 1 of 2');
  await page.keyboard.press('ArrowLeft');
  await shows(page, 'output', 'step 0 of 2');
  await page.keyboard.press('2');
  await shows(page, 'output', 'step 1 of 1');
});

test("the actions and a packet's story stay in sight on small screens", async () => {
  const { url } = await served({ 'm.ts': built('openflow/learning-switch') }, { params: { reverseRule: false } });
  const page = await open(url, 1366, 700);
  await page.getByRole('button', { name: /violated/ }).click();
  await shows(page, 'output', 'step 18 of 18');
  for (const [index, width] of [1366, 1280, 1000, 800, 640].entries()) {
    await page.setViewportSize({ width, height: 700 });
    await page.keyboard.press('ArrowLeft');
    await shows(page, 'output', `step ${17 - index} of`);
    await expect.poll(() => isInSight(page, '.move.planned'), PATIENCE).toBe(true);
    if (width >= 800) await expect.poll(() => isInSight(page, '#trace .current p'), PATIENCE).toBe(true);
    expect(await overflows(page)).toEqual([]);
    if (width === 1280) expect(await accessibilityProblems(page)).toEqual([]);
  }
});

test('each list is one stop for Tab, and a link skips to each panel', async () => {
  const page = await open(`${(await served({ 'm.ts': built('classic/two-phase') })).url}#path=decideAbort`);
  await shows(page, '#verdict', 'pass');
  await shows(page, 'output', 'step 1 of 1');
  const focused = () => page.evaluate<string>("document.activeElement.closest('.scroll')?.id ?? ''");
  const stops: string[] = [];
  while (stops.length < 40 && stops.at(-1) !== 'coverage') {
    await page.keyboard.press('Tab');
    stops.push(await focused());
  }
  const panels = ['moves', 'state', 'graph', 'trace', 'progress', 'checks', 'coverage'];
  expect(stops.filter(Boolean)).toEqual(panels);
  for (const [index, id] of panels.entries()) {
    await page.locator('#skip a').nth(index).press('Enter');
    expect(await focused()).toBe(id);
  }
  await page.getByRole('link', { name: 'Skip to Path' }).press('Enter');
  for (const key of ['ArrowUp', 'Enter']) await page.keyboard.press(key);
  await shows(page, 'output', 'step 0 of 1');
});

test('no two cards look alike, however their states begin', async () => {
  const model = `import { defineModel } from 'everypath';
    const packet = (port) => ({ source: 'the first host', destination: 'the second host', protocol: 'udp', port });
    export default defineModel({ state: { aQueueWithAVeryLongNameIndeed: [], ticks: 0 }, actions: [
      { name: 'send a packet to the other side', when: (s) => s.aQueueWithAVeryLongNameIndeed.length < 2,
        run: (s, step) => void s.aQueueWithAVeryLongNameIndeed.push(step.choose([4001, 4002].map(packet))) }] });`;
  const page = await open((await served({ 'm.ts': model })).url, 1280, 900);
  await expect.poll(() => page.locator('.card').count(), PATIENCE).toBe(7);
  expect(await overflows(page)).toEqual([]);
  const texts = await page.locator('.card').allInnerTexts();
  expect(new Set(texts).size).toBe(7);
  for (const text of texts.slice(1)) expect(text).toMatch(/^[^#]*400[12][^#]*$/);
  expect(texts.join()).toContain('[0].port = 4002');
});

test('a loop is marked in the graph, also from an address that does not say where it starts', async () => {
  const page = await open(`${(await served({ 'm.ts': SPINNER('undefined') })).url}#path=spin/spin/spin&show=three`);
  await expect.poll(() => page.locator('#graph .edge.looping').count(), PATIENCE).toBe(2);
  expect(await page.locator('#graph .node.looping').allInnerTexts()).toEqual([
    expect.stringContaining('n → 1'),
    expect.stringContaining('n → 2'),
  ]);
});

test('a step that hangs says so and can be stopped, and the badge follows the search', async () => {
  const hang = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);';
  const { url, write, close } = await served({ 'm.ts': modelThat(`if (s.n++ === 3) ${hang}`) });
  const page = await open(url);
  await page.locator('.move').click();
  await shows(page, '#waiting:visible', 'still running this step');
  await page.getByRole('button', { name: 'Stop' }).click();
  await shows(page, '#trouble', 'the step was stopped');
  await shows(page, '#verdict', 'stalled');
  write('m.ts', hang + COUNTER);
  await shows(page, '#verdict', 'loading');
  close();
  await shows(page, '#verdict', 'disconnected');
});
