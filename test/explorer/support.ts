import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { startExplorer } from '../../bench/browser.js';
import { serve } from '../../dist/src/explorer/server.js';
import { Session } from '../../dist/src/explorer/session.js';
import { CLI, folder } from '../cli/support.js';

/** Breaks out of any format that does not escape it. */
export const NASTY = `</td><img src=x onerror="globalThis.owned=1">"'&amp;]]>\\N|#1;\n\u0007end`;
/** The same, with its controls spelt out. */
export const NASTY_SHOWN = NASTY.replace('\n', '\\n').replace('\u0007', '\\u0007');

export const NASTY_MODEL = `import { always, defineModel } from 'everypath';
const text = ${JSON.stringify(NASTY)};
export default defineModel({ text }, () => ({
  name: text,
  state: { [text]: 'clean' },
  actions: [{ name: text, process: text, when: (s) => s[text] === 'clean', run: (s, step) => {
    s[text] = step.choose([text]);
    step.emit(text, text);
  } }],
  invariants: [always(text, (s) => s[text] === 'clean')],
}));
`;

/** An adapter for the counter whose real system stops at one. */
export const STUCK_ADAPTER = `let n = 0;
export default {
  reset() { n = 0; },
  apply({ choices }) { n = Math.min(1, n + choices[0]); },
  observe: () => ({ n }),
  expect: (s) => ({ n: s.n }),
};
`;

/** A running explorer of m.ts, in a folder with these files. */
export async function explore(files: Record<string, string>, ...flags: string[]) {
  const place = folder(files);
  return { ...place, ...(await exploreIn(place.path, ...flags)) };
}

export async function exploreIn(path: string, ...flags: string[]) {
  const explorer = await startExplorer(CLI, ['m.ts', ...flags], path);
  onTestFinished(async () => void (await explorer.stop()));
  return explorer;
}

/** The same with the server in this process, which saves starting one. */
export async function served(files: Record<string, string>, subject: { params?: object; trace?: string } = {}) {
  const place = folder(files);
  const trace = subject.trace && join(place.path, subject.trace);
  const session = new Session({
    model: join(place.path, 'm.ts'),
    plugins: [],
    search: { workers: 1 },
    ...subject,
    trace,
  });
  await session.load();
  const { url, close } = await serve(session, 0);
  onTestFinished(() => {
    close();
    session.close();
  });
  return { ...place, close, url: `${url}#${session.outline?.opened?.place ?? ''}`.replace(/#$/, '') };
}

/** Reads XML with libxml2, which refuses what is not well formed. */
export async function xpath(xml: string, query: string): Promise<string> {
  return (await execa('xmllint', ['--nonet', '--xpath', query, '-'], { input: xml })).stdout;
}
