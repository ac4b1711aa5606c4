import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../dist/src/cli/commands/index.js';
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

test('every link between pages leads somewhere', () => {
  const targets = PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)/g)].map(([, link]) => join(dirname(page), link)),
  );
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
});

test.each(COMMANDS)('%s is documented with all its flags', async (usage, _, load) => {
  const words = [`everypath ${usage.split(' ')[0]}`, ...Object.keys((await load()).flags).map((flag) => `\`--${flag}`)];
  expect(words.filter((word) => !textOf('docs/reference/cli.md').includes(word))).toEqual([]);
});
