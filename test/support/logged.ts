import { vi } from 'vitest';

/** What a model gives `console.debug` during a search. A step may change no variable, so that is how a test sees it. */
export async function logged<Result>(search: () => Promise<Result>): Promise<[lines: string[], result: Result]> {
  const debug = vi.spyOn(console, 'debug').mockImplementation(() => {});
  try {
    const result = await search();
    return [debug.mock.calls.map((args) => args.join(' ')), result];
  } finally {
    debug.mockRestore();
  }
}
