import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { accessibilityProblems, overflows } from '../../bench/browser.js';
import { COUNTER, folder, modelThat, ROOT } from '../cli/support.js';
import { enter, open, PATIENCE, saved, shows, useChromium } from './browser.js';
import { explore, exploreIn, NASTY_MODEL, NASTY_SHOWN, STUCK_ADAPTER, served } from './support.js';

useChromium();

test('steps, goes back, opens a violation, shares it and saves it', async () => {
  const { url, write, json } = await served({ 'm.ts': COUNTER }, { params: { limit: 4 } });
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

  write('elsewhere/saved.json', await saved(shared));
  expect(await json('replay', 'elsewhere/saved.json')).toMatchObject({ exitCode: 1, reproduced: true });
  expect(JSON.parse(await saved(shared, 'Save scenario'))).toMatchObject({
    schema_version: 1,
    tags: ['model-path', 'violation'],
  });
});

test('works by keyboard, and in light and dark', async () => {
  const page = await open((await served({ 'm.ts': COUNTER })).url);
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
  const { url, write } = await served({ 'm.ts': model, 'stride.ts': 'export const stride = 1;' });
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
  const page = await open((await served({ 'm.ts': model })).url);
  await page.getByRole('button', { name: /three violated/ }).click();
  await shows(page, '.loop-note', 'back to step 2');
  await page.keyboard.press('ArrowRight');
  await shows(page, 'output', 'step 2 of 3');
  await shows(page, '#checks', 'fourno reachable state satisfies it');
  await page.getByRole('button', { name: /two reached/ }).click();
  await shows(page, 'output', 'step 2 of 2');
});

test('shows expected beside observed, in the explorer and in the report', async () => {
  const { path, run, write } = folder({ 'm.ts': COUNTER, 'a.ts': STUCK_ADAPTER });
  await run('conform', 'm.ts', '--adapter', 'a.ts', '--trace-out', 't.json', '--html-out', 'r.html');
  const explorer = await open((await exploreIn(path, '--trace', 't.json')).url);
  const report = await open(pathToFileURL(join(path, 'r.html')).href, 800);
  for (const page of [explorer, report]) {
    await shows(page, '.expected mark', '"n": 2');
    await shows(page, '.observed mark', '"n": 1');
  }
  expect([...(await overflows(report)), ...(await accessibilityProblems(report))]).toEqual([]);
  write('m.ts', COUNTER.replace('Math.min(limit,', 'Math.min(1,'));
  await shows(explorer, '#showing', 'the model has changed on this path');
  expect(await explorer.locator('.violated, .diverged').count()).toBe(0);
  expect(JSON.parse(await saved(explorer))).not.toHaveProperty('departure');
});

test('markup in names and values stays text', async () => {
  const { url, path, run } = await served({ 'm.ts': NASTY_MODEL });
  const page = await open(url);
  await shows(page, '#moves', NASTY_SHOWN);
  await page.locator('button.check').click();
  for (const panel of ['h1', '#checks', '#coverage', '#graph', '.box', 'th .lane'])
    await shows(page, panel, NASTY_SHOWN);
  await shows(page, '#state ins', '<img src=x');
  await enter(page, '#pins', '<img src=x>');
  await shows(page, '#mistakes', '"<img src=x>"');
  await run('check', 'm.ts', '--html-out', 'r.html');
  const report = await open(pathToFileURL(join(path, 'r.html')).href);
  await shows(report, '.violated', NASTY_SHOWN);
  expect([await page.locator('img').count(), await report.locator('img, script').count()]).toEqual([0, 0]);
});

const TWO_PHASE = `export { default } from ${JSON.stringify(join(ROOT, 'dist/models/classic/two-phase.js'))};`;

test('finds a state by a condition, pins fields, compares states and groups the graph', async () => {
  const page = await open((await served({ 'm.ts': TWO_PHASE })).url);
  await page.locator('.move', { hasText: 'giveUp(0)' }).click();
  await shows(page, 'output', 'step 1 of 1');
  await page.keyboard.press('c');
  await shows(page, '#state', 'This is the marked state');
  await page.keyboard.press('/');
  await page.keyboard.type("rm[0] == 'aborted' && heard[1]\n");
  await shows(page, '#answer', 'It holds after 2 more steps');
  await shows(page, 'output', 'step 3 of 3');
  expect(await page.locator('.differences tr').allTextContents()).toEqual([
    'fieldmarkedhere',
    'rm[1]workingprepared',
    'heard[1]falsetrue',
    'sentPrepared[1]falsetrue',
  ]);
  await page
    .locator('#trace .step')
    .nth(2)
    .click({ modifiers: ['Shift'] });
  await shows(page, '.differences', '1 difference');

  await page.locator('[data-pin=tm]').click();
  await shows(page, '.node.current', 'tm = undecided');
  await enter(page, '#pins', 'tm, rm[*], herd');
  await shows(page, '#mistakes', 'did you mean "heard"');
  await shows(page, '.node.current', 'rm[*] = [aborted, prepared');
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await accessibilityProblems(page)).toEqual([]);

  await page.getByRole('button', { name: 'Groups' }).click();
  await enter(page, '#groupBy', 'tm');
  await shows(page, '#groups', '3 groups for 288 states');
  await shows(page, '#groups .current', 'tm = undecided64 states');
  await page.getByRole('button', { name: /tm = committed/ }).click();
  await shows(page, 'output', 'step 7 of 7');
  await shows(page, '#groups .current', 'tm = committed');
});

test('shows the statechart of a machine, with its active nodes and those never reached', async () => {
  const model = `export { default } from ${JSON.stringify(join(ROOT, 'bench/models/checkout.ts'))};`;
  const page = await open((await served({ 'm.ts': model })).url);
  await page.getByRole('button', { name: 'Statechart' }).click();
  const titles = (kind: string) => expect.poll(() => page.locator(`.state${kind} > b`).allTextContents(), PATIENCE);
  await titles('.active').toEqual(['checkout', 'order', '▸ cart', 'network', '▸ online']);
  await titles('.unreached').toEqual(['review']);
  await shows(page, '#coverage .never', 'checkout.order.review');
  await shows(page, '.label', 'PAY [isSuspect]');
  await enter(page, '#condition', "matches({ order: 'paying' }) && context.tries == 1");
  await shows(page, '#answer', 'It holds after 3 more steps');
  await titles('.current').toEqual(['▸ charging', '▸ online']);
});
