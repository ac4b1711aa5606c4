// node dist/bench/screenshots.js         writes the manual's picture, docs/guide/explorer.png
// node dist/bench/screenshots.js FOLDER  writes every scene there, in light and in dark
import { join } from 'node:path';
import { launchChromium, startExplorer } from './browser.js';
import { inPackage } from './measure.js';

/** Each opens the model's first violation, and goes back a few steps. */
const SCENES = [
  { name: 'two-phase', model: 'classic/two-phase', flags: ['--param', 'waitForAll=false'], back: 2 },
  { name: 'openflow', model: 'openflow/learning-switch', flags: ['--param', 'reverseRule=false'], back: 1 },
  {
    name: 'router',
    model: 'router/router',
    flags: ['--param', 'fault=socketVerdict', '--param', 'focus=replies', '--max-states', '20000'],
    back: 1,
  },
];

const [folder] = process.argv.slice(2);
const browser = await launchChromium();
try {
  for (const { name, model, flags, back } of folder ? SCENES : SCENES.slice(0, 1)) {
    const explorer = await startExplorer(inPackage('dist/src/cli/main.js'), [
      inPackage(`models/${model}.ts`),
      ...flags,
    ]);
    try {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      await page.goto(explorer.url);
      await page.locator('#verdict', { hasText: 'violation' }).waitFor({ timeout: 120_000 });
      await page.locator('button.check', { hasText: 'violated' }).first().click();
      await page.locator('#trace .violated').first().waitFor();
      const steps = (await page.locator('#trace .step').count()) - 1;
      for (let step = 0; step < back; step++) await page.keyboard.press('ArrowLeft');
      await page.getByText(`step ${steps - back} of`).waitFor();
      await page.locator('h1').click();
      for (const colorScheme of folder ? (['light', 'dark'] as const) : (['light'] as const)) {
        await page.emulateMedia({ colorScheme });
        await page.screenshot({
          path: folder ? join(folder, `${name}-${colorScheme}.png`) : inPackage('docs/guide/explorer.png'),
        });
      }
      await page.close();
    } finally {
      await explorer.stop();
    }
  }
} finally {
  await browser.close();
}
