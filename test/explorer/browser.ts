import { readFileSync } from 'node:fs';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeEach, expect, onTestFinished } from 'vitest';
import { launchChromium } from '../../bench/browser.js';
import { requires } from '../support/requires.js';

export const PATIENCE = { timeout: 60_000 };
let browser: Browser;

/** One browser for the tests of a file. */
export function useChromium(): void {
  beforeEach(async (context) => {
    requires(context, { chromium: 'chromium' });
    browser ??= await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** The page must throw nothing, and fetch nothing from elsewhere. */
export async function open(url: string, width = 1280, height = 720): Promise<Page> {
  const page = await browser.newPage({ viewport: { width, height } });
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

export const shows = (page: Page, selector: string, text: string) =>
  expect.poll(async () => (await page.locator(selector).allTextContents()).join(' '), PATIENCE).toContain(text);

export async function saved(page: Page, name = 'Save trace'): Promise<string> {
  const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('button', { name }).click()]);
  return readFileSync(await file.path(), 'utf8');
}

export async function enter(page: Page, field: string, text: string): Promise<void> {
  await page.locator(field).fill(text);
  await page.keyboard.press('Enter');
}
