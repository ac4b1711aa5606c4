import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folder, ROOT } from '../cli/support.js';

const script = (name: string, argument: string) =>
  execa(process.execPath, [join(ROOT, '.ci', name), argument], { reject: false });

test("the project's imports run one way", async () => {
  expect(await script('imports.js', ROOT)).toMatchObject({ exitCode: 0, stderr: '' });
});

test('each wrong direction is named, and no right one', async () => {
  const wrong = {
    'src/model/a.ts': `import type { A } from '../execute/a.js';`,
    'src/execute/deep/b.ts': `await import('../../cli/main.js');`,
    'src/xstate/c.ts': `export {\n  c,\n} from '../scale/c.js';`,
    'src/search/l.ts': `import '../router-suite/l.js';`,
    'src/packs/one/m.ts': `import '../../execute/m.js';`,
    'src/run/d.ts': `import 'everypath';`,
    'src/lab/e.ts': `import '../index.js';`,
    'src/stray/f.ts': '',
    'invariants/pack/g.ts': `import '../../models/g.js';`,
    'models/h.ts': `import '../src/model/spec.js';`,
    'models/i.ts': `import 'everypath/dist/src/index.js';`,
  };
  const right = { 'src/report/j.ts': `import '../router-suite/j.js';`, 'models/k.ts': `import 'everypath/xstate';` };
  const { exitCode, stderr } = await script('imports.js', folder({ ...wrong, ...right }).path);
  expect(exitCode).toBe(1);
  expect(stderr.match(/^[\w/]+\.ts/gm)?.sort()).toEqual(Object.keys(wrong).sort());
});

test.each([
  ['passed', 0],
  ['skipped', 1],
  ['todo', 1],
])('a test that is %s gives exit %i', async (status, code) => {
  const report = JSON.stringify({ testResults: [{ assertionResults: [{ status, fullName: 'x' }] }] });
  expect((await script('no-skips.js', join(folder({ 'r.json': report }).path, 'r.json'))).exitCode).toBe(code);
});
