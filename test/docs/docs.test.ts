import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../dist/src/cli/commands/index.js';
import { CONFLICTS } from '../../dist/src/search/conflicts.js';
import { ROOT } from '../cli/support.js';
import { hasExamples, runPage } from './transcripts.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page: string) => readFileSync(join(ROOT, page), 'utf8');

test.each(PAGES.filter((page) => hasExamples(join(ROOT, page))))('the examples in %s run as shown', (page) =>
  runPage(join(ROOT, page)),
);

test('the tutorial and the README have examples to run', () => {
  expect(['README.md', 'docs/guide/tutorial.md'].map((page) => hasExamples(join(ROOT, page)))).toEqual([true, true]);
});

const linksOf = (page: string) =>
  [...textOf(page).matchAll(/\]\(([\w./-]+\.\w+|(?=#))(?:#([\w-]+))?\)/g)].map(([, link, anchor]) => ({
    target: link ? join(dirname(page), link) : page,
    anchor,
  }));
const anchorsOf = (page: string) =>
  [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test.each(PAGES)('every link in %s leads to a file, and to a heading of it', (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test("each page is in its folder's index, and each index in the README", () => {
  const indexOf = (page: string) => (basename(page) === 'README.md' ? 'README.md' : join(dirname(page), 'README.md'));
  const isListed = (page: string) => linksOf(indexOf(page)).some(({ target }) => target === page);
  expect(PAGES.filter((page) => page.startsWith('docs/') && !isListed(page))).toEqual([]);
});

test.each(COMMANDS)('%s is documented with all its flags', async (usage, _, load) => {
  const words = [`everypath ${usage.split(' ')[0]}`, ...Object.keys((await load()).flags).map((flag) => `\`--${flag}`)];
  expect(words.filter((word) => !textOf('docs/reference/cli.md').includes(word))).toEqual([]);
});

test('the manual lists the refused pairs of options, each with its reason', () => {
  const [, table] = textOf('docs/large-models/README.md').split('| because |\n|---|---|---|\n');
  expect([...table.matchAll(/([^|]+) \|$/gm)].map(([, reason]) => reason.trim())).toEqual(
    CONFLICTS.map(([, , reason]) => reason),
  );
});
