#!/usr/bin/env node
import { quickParse } from './quick-parse.js';
import { supervise } from './supervise.js';

const words = process.argv.slice(2);
// Read before parsing, because a usage error is JSON too.
const json = words.some((word, index) => word === '--json=true' || (word === '--json' && words[index + 1] !== 'false'));

void supervise(json, async (signal) => {
  const parsed = (await quickParse(words)) ?? (await (await import('./parse.js')).parse(words));
  if (typeof parsed !== 'string') return parsed.command.run(parsed.args as never, signal);
  return { result: { verdict: 'pass', text: parsed }, print: () => parsed };
});
