// node dist/bench/screenshots.js                 writes the manual's picture, docs/guide/explorer.png
// node dist/bench/screenshots.js FOLDER [NAME…]  writes the scenes there at three widths, in light and dark, and lists
//                                                what is cut off and what axe-core finds
// A NAME is a scene, or an HTML report. By default, all scenes.
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { accessibilityProblems, launchChromium, overflows, startExplorer } from './browser.js';
import { inPackage } from './measure.js';

const SCREENS = [
  { width: 800, height: 700 },
  { width: 1280, height: 720 },
  { width: 1920, height: 1000 },
];

async function openViolation(page: Page, back: number): Promise<void> {
  await page.locator('button.check', { hasText: 'violated' }).first().click();
  await page.locator('#trace .violated').first().waitFor();
  const steps = (await page.locator('#trace .step').count()) - 1;
  for (let step = 0; step < back; step++) await page.keyboard.press('ArrowLeft');
  await page.getByText(`step ${steps - back} of`).waitFor();
}

async function enter(page: Page, field: string, text: string, awaited: string): Promise<void> {
  await page.locator(field).fill(text);
  await page.keyboard.press('Enter');
  await page.locator(awaited).first().waitFor();
}

/** Each has its command line, and what is done once the search is over. */
const SCENES: Record<string, [string, (page: Page) => Promise<unknown>]> = {
  'two-phase': ['models/classic/two-phase.ts --param waitForAll=false', (page) => openViolation(page, 2)],
  openflow: ['models/openflow/learning-switch.ts --param reverseRule=false', (page) => openViolation(page, 1)],
  router: [
    'models/router/router.ts --param fault=socketVerdict --param focus=replies --max-states 5000',
    (page) => openViolation(page, 1),
  ],
  loop: ['models/classic/ewd840-liveness.ts --param whitenToken=false', (page) => openViolation(page, 1)],
  questions: [
    'models/classic/two-phase.ts',
    async (page) => {
      await enter(page, '#pins', 'tm, rm[0], sentAbort', '.card:has-text("sentAbort =")');
      await page.locator('#compare').click();
      await enter(page, '#condition', "rm[0] == 'aborted' && heard[1] && sentAbort", '#answer.good');
    },
  ],
  groups: [
    'models/classic/two-phase.ts --param waitForAll=false',
    async (page) => {
      await page.locator('[data-mode=groups]').click();
      await enter(page, '#groupBy', 'tm, rm[0]', '[data-group]');
      await page.getByRole('button', { name: 'Enlarge Graph' }).click();
    },
  ],
  statechart: [
    'bench/models/checkout.ts',
    async (page) => {
      await page.locator('.move', { hasText: 'PAY' }).click();
      await page.locator('[data-mode=chart]').click();
      await page.locator('.state.current', { hasText: 'charging' }).waitFor();
      await page.getByRole('button', { name: 'Enlarge Graph' }).click();
    },
  ],
};

const [folder, ...names] = process.argv.slice(2);

async function capture(page: Page, name: string): Promise<void> {
  await page.mouse.move(0, 0);
  if (!folder) return void (await page.screenshot({ path: inPackage('docs/guide/explorer.png') }));
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    // The graph is drawn again for its new room.
    await page.waitForTimeout(900);
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme });
      const shot = `${name}-${screen.width}-${colorScheme}`;
      await page.screenshot({ path: join(folder, `${shot}.png`) });
      const problems = [...(await overflows(page)), ...(await accessibilityProblems(page))];
      for (const problem of problems) console.log(`${shot}: ${problem}`);
      if (problems.length > 0) process.exitCode = 1;
    }
  }
}

async function play(page: Page, name: string): Promise<void> {
  const [line, act] = SCENES[name];
  const explorer = await startExplorer(inPackage('dist/src/cli/main.js'), line.split(' '), inPackage('.'));
  try {
    await page.goto(explorer.url);
    await page.locator('#verdict', { hasText: /^(pass|violation)$/ }).waitFor();
    await act(page);
    await capture(page, name);
  } finally {
    await explorer.stop();
  }
}

const browser = await launchChromium();
try {
  for (const name of names.length > 0 ? names : Object.keys(SCENES).slice(0, folder ? undefined : 1)) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.setDefaultTimeout(120_000);
    if (Object.hasOwn(SCENES, name)) await play(page, name);
    else await page.goto(pathToFileURL(resolve(name)).href).then(() => capture(page, basename(name, '.html')));
    await page.close();
  }
} finally {
  await browser.close();
}
