#!/usr/bin/env node
const words = process.argv.slice(2);
// Read before parsing, because a usage error is JSON too.
const json = words.some((word, index) => word === '--json=true' || (word === '--json' && words[index + 1] !== 'false'));

// Only a guess, as a thread that is not wanted after all does nothing.
const workers = Number(/ --workers[ =](\d+)/.exec(words.join(' '))?.[1]);
if (words[0] === 'check' && workers > 1) {
  await import('../run/early-threads.js').then(({ startThreadsEarly }) => startThreadsEarly(workers)).catch(() => {});
}

const [{ quickParse }, { supervise }] = await Promise.all([import('./quick-parse.js'), import('./supervise.js')]);
void supervise(json, async (signal) => {
  const parsed = (await quickParse(words)) ?? (await (await import('./parse.js')).parse(words));
  if (typeof parsed !== 'string') return parsed.command.run(parsed.args as never, signal);
  return { result: { verdict: 'pass', text: parsed }, print: () => parsed };
});
