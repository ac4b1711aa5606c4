#!/usr/bin/env node
import { parse } from './parse.js';
import { supervise } from './supervise.js';

const words = process.argv.slice(2);
// Read before parsing, because a usage error is JSON too.
const json = words.includes('--json') || words.includes('--json=true');

void supervise(json, async (signal) => {
  const parsed = await parse(words).catch(async (error) => {
    await (await import('./report-files.js')).reportUsageError(words, error);
    throw error;
  });
  if (typeof parsed !== 'string') return parsed.command.run(parsed.args as never, signal);
  return { result: { verdict: 'pass', text: parsed }, print: () => parsed };
});
