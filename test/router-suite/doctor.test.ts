import { expect, test } from 'vitest';
import { folder } from '../cli/support.js';
import { requiresLabTarget } from '../lab/support.js';

test('doctor finds that the lab target runs', async (context) => {
  await requiresLabTarget(context);
  const { exitCode, checks } = await folder().json('doctor');
  expect(exitCode).toBe(0);
  expect(checks.filter(({ name }) => name.startsWith('the lab'))).toMatchObject([{ ok: true }, { ok: true }]);
});

test('doctor names what is missing, and the command that installs it', async () => {
  const { exitCode, stdout } = await folder().start(['doctor'], { env: { PATH: '/nowhere', FORCE_COLOR: '0' } });
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/✗ the lab target.*v2ray.* not found/);
  expect(stdout).toMatch(/sudo apt-get install -y .*v2ray.* curl/);
});
