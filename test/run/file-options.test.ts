import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { always, assertModel, check, defineModel, eventually } from 'everypath';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { countTo } from '../support/engine.js';

const folder = mkdtempSync(join(tmpdir(), 'everypath-'));
afterAll(() => rmSync(folder, { recursive: true }));
const built = (path) => new URL(`../../dist/src/${path}`, import.meta.url);

const spec = { state: { n: 0 }, actions: [countTo(3)] };
const small = always('small', (s) => s.n < 2);

it('saves a trace only for a violation, and names no model that came from no file', async () => {
  const traceOut = join(folder, 'inline.json');
  await assertModel(defineModel(spec), { traceOut });
  expect(existsSync(traceOut)).toBe(false);
  const { violations } = await check(defineModel(spec), { traceOut, invariants: [small] });
  expect(violations[0].traceFile).toBe(traceOut);
  const saved = JSON.parse(readFileSync(traceOut, 'utf8'));
  expect(saved).toMatchObject({ version: 1, invariant: 'small', trace: [{ action: 'count' }, { action: 'count' }] });
  expect(saved).not.toHaveProperty('model');
});

it('loads invariant files, and saves a trace that the command line replays', { timeout: 120_000 }, async () => {
  const files = {
    'model.mjs': `import { defineModel } from 'everypath';
      export default defineModel({ state: { n: 0 }, actions: [{ name: 'flip', run: (s) => { s.n = 1 - s.n; } }] });`,
    'zero.mjs': `import { always } from 'everypath'; export default always('zero', (s) => s.n === 0);`,
    'script.mjs': `import { check, loadModel } from '${built('index.js')}';
      await check(await loadModel('model.mjs'), { invariant: 'zero.mjs', traceOut: 'out/trace.json' });`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  await execa('node', ['script.mjs'], { cwd: folder });
  const command = [fileURLToPath(built('cli/main.js')), 'replay', 'out/trace.json', '--json'];
  const { stdout } = await execa('node', command, { cwd: folder, reject: false });
  expect(JSON.parse(stdout)).toMatchObject({ reproduced: true, violations: [{ invariant: 'zero' }] });
});

it.each([
  [{ traceOut: join(folder, 'slip.ts') }, 'named like source code'],
  [{ invariant: join(folder, 'missing.ts') }, 'does not exist'],
  [{ invariant: [small] }, 'invariants themselves go in "invariants"'],
  [{ traceout: 'x.json' }, 'did you mean "traceOut"'],
  [null, 'must be an object'],
])('refuses bad options, number %#', async (options, message) => {
  expect((await check(defineModel(spec), options)).error.message).toContain(message);
});

it('takes an infinite limit as none', async () => {
  const options = { maxStates: Infinity, maxDepth: Infinity, maxTime: Infinity, maxMemory: Infinity };
  expect(await check(defineModel(spec), options)).toMatchObject({ verdict: 'pass', states: 4 });
});

it('does not blame a flag that was never given', async () => {
  const model = defineModel({ ...spec, reduction: 'dpor', invariants: [eventually('done', (s) => s.n === 3)] });
  expect((await check(model)).error.message).toMatch(/^the model's reduction \(which --reduction none turns off\)/);
});
