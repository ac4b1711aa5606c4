import { checkAsync } from 'everypath/async';

test('a race is found, and told by the lines of the TypeScript', async () => {
  const { violations } = await checkAsync(async (t) => {
    const echo = t.wrap('echo', (text: string) => text);
    const first: string = await Promise.race([echo('a'), echo('b')]);
    expect(first).toBe('a');
  });
  expect(violations[0].story[0].told?.[0]).toMatch(/calls echo\('a'\) at async.test.ts:6:/);
  expect(violations[0].stack).toMatch(/async.test.ts:7:/);
});
