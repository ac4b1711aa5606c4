import { assertAsync } from 'everypath/async';
import { expect, test, vi } from 'vitest';

test('a race is found beside fake timers, and told by its lines', async () => {
  vi.useFakeTimers();
  const racing = assertAsync(async (t) => {
    const timeout = new Promise((resolve) => setTimeout(resolve, 1000, 'late'));
    expect(await Promise.race([t.io('read', () => 'read'), timeout])).toBe('read');
  });
  await expect(racing).rejects.toThrow(/sets timer\(1000\) at async.test.ts:7:.*1,000 ms.*async.test.ts:8:/s);
  vi.useRealTimers();
});
