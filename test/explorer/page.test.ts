import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../../bench/browser.js';
import { COUNTER, folder, modelThat } from '../cli/support.js';
import { requires } from '../support/requires.js';
import { explore, exploreIn, NASTY_MODEL, NASTY_SHOWN, STUCK_ADAPTER } from './support.js';

const PATIENCE = { timeout: 60_000 };
let browser: Browser;

beforeEach(async (context) => {
  requires(context, { chromium: 'chromium' });
  browser ??= await launchChromium();
});
afterAll(() => browser?.close());

/** The page must throw nothing, and fetch nothing from elsewhere. */
async function open(url: string): Promise<Page> {
  const page = await browser.newPage();
  const problems: string[] = [];
  page.setDefaultTimeout(PATIENCE.timeout);
  page.on('pageerror', ({ message }) => problems.push(message));
  page.on('request', (request) => new URL(request.url()).host === new URL(url).host || problems.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const shows = (page: Page, selector: string, text: string) =>
  expect.poll(async () => (await page.locator(selector).allTextContents()).join(' '), PATIENCE).toContain(text);

test('steps, goes back, opens a violation, shares it and saves it', async () => {
  const { url, write, json } = await explore({ 'm.ts': COUNTER }, '--param', 'limit=4');
  const page = await open(url);
  await page.locator('.move', { hasText: 'add 2' }).click();
  await shows(page, '#state .changed', 'n 0 2');
  await shows(page, '#trace .event', 'added(2)');
  await page.getByRole('button', { name: 'Back' }).click();
  await shows(page, 'output', 'step 0 of 1');
  await page.goBack();
  await shows(page, 'output', 'step 1 of 1');

  await page.getByRole('button', { name: /small violated/ }).click();
  await shows(page, '#trace .violated', 'small');
  await shows(page, '.node.current.bad.terminal', 'violates small');
  const shared = await open(page.url());
  await shows(shared, '#state .changed', 'n 2 4');

  const save = async (name: string) => {
    const [file] = await Promise.all([shared.waitForEvent('download'), shared.getByRole('button', { name }).click()]);
    return readFileSync(await file.path(), 'utf8');
  };
  write('elsewhere/saved.json', await save('Save trace'));
  expect(await json('replay', 'elsewhere/saved.json')).toMatchObject({ exitCode: 1, reproduced: true });
  expect(JSON.parse(await save('Save scenario'))).toMatchObject({
    schema_version: 1,
    tags: ['model-path', 'violation'],
  });
});

test('works by keyboard, and in light and dark', async () => {
  const page = await open((await explore({ 'm.ts': COUNTER })).url);
  await shows(page, 'output', 'step 0 of 0');
  const presses = [
    ['1 1', 'step 2 of 2'],
    ['ArrowLeft', 'step 1 of 2'],
    ['Home', 'step 0 of 2'],
    ['ArrowRight End', 'step 2 of 2'],
    ['Home', 'step 0 of 2'],
    ['ArrowDown ArrowDown Enter', 'step 1 of 1'],
    ['Enter', 'step 2 of 2'],
  ];
  for (const [keys, position] of presses) {
    for (const key of keys.split(' ')) await page.keyboard.press(key);
    await shows(page, 'output', position);
  }
  await shows(page, '#moves', 'A terminal state');
  await shows(page, '#checks', 'smallholds');

  const brightness = async () =>
    Number(String(await page.evaluate('getComputedStyle(document.body).backgroundColor')).match(/\d+/));
  expect(await brightness()).toBeGreaterThan(200);
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await brightness()).toBeLessThan(50);
  await page.locator('#theme').press('Enter');
  expect(await brightness()).toBeGreaterThan(200);
});

test('follows edits to the model and its imports, and shows load errors', async () => {
  const model = modelThat('if (s.n < 9) s.n += stride;', "import { stride } from './stride';");
  const { url, write } = await explore({ 'm.ts': model, 'stride.ts': 'export const stride = 1;' });
  const page = await open(`${url}#path=go/go`);
  await shows(page, '#state', 'n 1 2');
  write('stride.ts', 'export const stride = 5;');
  await shows(page, '#state', 'n 5 10');
  write('m.ts', 'export default {{');
  await shows(page, '#notice', 'm.ts does not load');
  write('m.ts', model.replace("'go'", "'went'"));
  await shows(page, '#notice', 'step 1, "go", is not an action');
  write('m.ts', modelThat("if (s.n++ === 2) throw new Error('boom');"));
  await shows(page, '#moves', 'boom');
});

test('shows violations and coverage while an infinite search runs, and expands on demand', async () => {
  const model = modelThat('s.n++;').replace('actions: [', "actions: [{ name: 'idle', when: () => false, run() {} },");
  const { url, stop } = await explore({ 'm.ts': model });
  const page = await open(url);
  await shows(page, '#checks', 'smallviolated');
  await shows(page, '#coverage .never', 'idle');
  await shows(page, '#verdict', 'searching');
  const drawn = await page.locator('.node').count();
  await page.locator('.toggle[aria-expanded=false]').last().click();
  await expect.poll(() => page.locator('.node').count(), PATIENCE).toBe(drawn + 1);
  await page.locator('.card').last().click();
  await shows(page, 'output', `step ${drawn} of`);
  expect(await stop()).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('✗ small') });
});

test('shows the loop of a liveness violation, and an example of a sometimes', async () => {
  const model = `import { defineModel, eventually, sometimes } from 'everypath';
    export default defineModel({ state: { n: 0 }, actions: [{ name: 'go', run: (s) => { s.n = s.n === 1 ? 2 : 1; } }],
      invariants: [eventually('three', (s) => s.n === 3), sometimes('two', (s) => s.n === 2), sometimes('four', (s) => s.n === 4)] });`;
  const page = await open((await explore({ 'm.ts': model })).url);
  await page.getByRole('button', { name: /three violated/ }).click();
  await shows(page, '.loop-note', 'back to step 2');
  await page.keyboard.press('ArrowRight');
  await shows(page, 'output', 'step 2 of 3');
  await shows(page, '#checks', 'fourno reachable state satisfies it');
  await page.getByRole('button', { name: /two reached/ }).click();
  await shows(page, 'output', 'step 2 of 2');
});

test('shows expected beside observed, in the explorer and in the report', async () => {
  const { path, run } = folder({ 'm.ts': COUNTER, 'a.ts': STUCK_ADAPTER });
  await run('conform', 'm.ts', '--adapter', 'a.ts', '--trace-out', 't.json', '--html-out', 'r.html');
  for (const url of [(await exploreIn(path, '--trace', 't.json')).url, pathToFileURL(join(path, 'r.html')).href]) {
    const page = await open(url);
    await shows(page, '.expected mark', '"n": 2');
    await shows(page, '.observed mark', '"n": 1');
  }
});

test('markup in names and values stays text', async () => {
  const { url, path, run } = await explore({ 'm.ts': NASTY_MODEL });
  const page = await open(url);
  await shows(page, '#moves', NASTY_SHOWN);
  await page.locator('button.check').click();
  for (const panel of ['h1', '#checks', '#coverage', '#graph', '.box', 'th.lane'])
    await shows(page, panel, NASTY_SHOWN);
  await shows(page, '#state ins', '<img src=x');
  await run('check', 'm.ts', '--html-out', 'r.html');
  const report = await open(pathToFileURL(join(path, 'r.html')).href);
  await shows(report, '.violated', NASTY_SHOWN);
  expect([await page.locator('img').count(), await report.locator('img, script').count()]).toEqual([0, 0]);
});
