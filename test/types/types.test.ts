import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, it } from 'vitest';

// Vitest strips types without checking them, so the compiler is run on the *.types.ts files.
it('infers what the type tests expect, and refuses what they forbid', { timeout: 120_000 }, async () => {
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  const { stdout, exitCode } = await execa('tsc', ['--project', '.', '--listFiles'], {
    cwd,
    preferLocal: true,
    reject: false,
  });
  const lines = stdout.split('\n');
  expect(lines.filter((line) => /error TS/.test(line))).toEqual([]);
  expect(lines.filter((line) => line.endsWith('.types.ts'))).toHaveLength(6);
  expect(exitCode).toBe(0);
});

// Members marked internal are left out of the declarations, so nothing that stays may refer to one.
it('publishes declarations that compile without skipLibCheck', { timeout: 120_000 }, async () => {
  const cwd = fileURLToPath(new URL('../..', import.meta.url));
  const entries = ['index', 'async/index', 'xstate/index', 'lab/index'].map((entry) => `dist/src/${entry}.d.ts`);
  const flags = ['--ignoreConfig', '--noEmit', '--strict', '--module', 'nodenext', '--types', 'node', '--listFiles'];
  const { stdout } = await execa('tsc', [...flags, ...entries], { cwd, preferLocal: true, reject: false });
  expect(stdout).toContain('dist/src/run/simulate.d.ts');
  expect(stdout.split('\n').filter((line) => /^dist.*error TS/.test(line))).toEqual([]);
});
