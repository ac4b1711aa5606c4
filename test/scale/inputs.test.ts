import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { folder, ROOT } from '../cli/support.js';

/** Passes where `step` is 2. Where it is 1 the first step violates, which a checkpoint is already past. */
const modelWith = (step: string, prelude = '') => `import fs, { readFileSync } from 'node:fs';
import { always, defineModel } from 'everypath';
${prelude}
export default defineModel({
  state: { n: 0 },
  actions: [{ name: 'go', when: (s) => s.n < 8, run: (s) => { s.n += Number(${step}); } }],
  invariants: [always('not one', (s) => s.n !== 1)],
});`;

const PACKAGE = 'node_modules/stride/index.js';
const FILES = { 'step.txt': '2', 'parts/a': '', 'parts/b': '', [PACKAGE]: 'exports.stride = () => 2;' };

function place(step: string, prelude?: string) {
  const made = folder({ ...FILES, 'm.mjs': modelWith(step, prelude) });
  const check = async (env: object, ...flags: string[]) =>
    JSON.parse(
      String((await made.start(['check', 'm.mjs', '--json', ...flags], { env: { STEP: '2', ...env } })).stdout),
    );
  return { ...made, check, save: () => check({}, '--checkpoint', 'saved', '--max-depth', '2') };
}

test.for([
  { step: 'step', prelude: 'const step = process.env.STEP;', says: 'other code or data' },
  { step: 'process.env.STEP', says: 'other code or data' },
  { step: "env['STEP'.slice()]", prelude: 'const { env } = process;', says: 'the environment variable STEP' },
  {
    step: 'data.step',
    prelude: "const data = { step: readFileSync('step.txt', 'utf8') };",
    says: 'other code or data',
  },
  { step: 'stride()', prelude: "import { stride } from 'stride';", says: 'other code or data' },
  { step: "readFileSync('step.txt')", says: 'the file step.txt' },
  { step: "read(new URL('step.txt', import.meta.url))", prelude: 'const read = fs.readFileSync;', says: 'step.txt' },
  { step: "fs.readdirSync('parts').length", says: 'the folder parts' },
  { step: "fs.existsSync('parts/c') ? 1 : 2", says: 'the presence of parts/c' },
])('a resume notices a change in $step, and no other', async ({ step, prelude, says }) => {
  const { check, save, write } = place(step, prelude);
  expect(await save()).toMatchObject({ verdict: 'incomplete', warnings: [] });
  write('other.txt', '');
  // What was read before must be carried on by a resume that reads nothing itself.
  const same = await check({ UNRELATED: '1' }, '--resume', 'saved');
  expect(same).toMatchObject({ verdict: 'pass', states: 5, warnings: [] });
  if (says === 'the file step.txt') expect((await check({}, '--resume', 'saved')).verdict).toBe('pass');
  write('step.txt', '1');
  write('parts/c', '');
  write(PACKAGE, 'exports.stride = () => 1;');
  expect((await check({ STEP: '1' }, '--resume', 'saved')).error?.message).toContain(says);
});

test.for([
  { step: 'new Date(0).getHours() ? 1 : 2', env: { TZ: 'Asia/Tokyo' }, says: "the machine's time zone" },
  { step: "'ä'.localeCompare('z') > 0 ? 1 : 2", env: { LC_ALL: 'sv_SE.UTF-8' }, says: "the machine's locale" },
  { step: '2', env: { TZ: 'Asia/Tokyo', LC_ALL: 'sv_SE.UTF-8' }, says: 'pass' },
])('a resume of $step under $env says $says', async ({ step, env, says }) => {
  const { check } = place(step);
  const before = { TZ: 'UTC', LC_ALL: 'en_US.UTF-8' };
  await check(before, '--checkpoint', 'saved', '--max-depth', '2');
  const { error, verdict } = await check({ ...before, ...env }, '--resume', 'saved');
  expect(error?.message ?? verdict).toContain(says);
});

test('a copy of the model may read a copy of the file, so its checkpoint is refused', async () => {
  const { save, path } = place("readFileSync(new URL('step.txt', import.meta.url))");
  await save();
  const copy = folder();
  cpSync(path, copy.path, { recursive: true });
  copy.write('step.txt', '1');
  expect((await copy.json('check', 'm.mjs', '--resume', 'saved')).error?.message).toContain(
    `moved from ${join(path, 'm.mjs')}`,
  );
});

test('a search whose steps run a program is not saved', async () => {
  const { save, check } = place("execSync('echo $STEP')", "import { execSync } from 'node:child_process';");
  expect((await save()).warnings).toEqual([expect.stringContaining('a step used the result of execSync')]);
  expect((await check({ STEP: '1' }, '--resume', 'saved')).verdict).toBe('violation');
});

test.for([
  {
    prelude: 'const read = fs.readFileSync;',
    result: { error: { message: expect.stringContaining('through read,') } },
  },
  { prelude: 'const read = (name) => readFileSync(name);', result: { verdict: 'pass', threads: 2, warnings: [] } },
])('the library, on threads, given $prelude', async ({ prelude, result }) => {
  const { path } = place("read('step.txt')", prelude);
  const script = `const { check, loadModel } = await import(${JSON.stringify(join(ROOT, 'dist/src/index.js'))});
    const options = { checkpoint: 'saved', workers: 2, tuning: { smallestShare: 1 } };
    console.log(JSON.stringify(await check(await loadModel('m.mjs'), options)));`;
  writeFileSync(join(path, 'main.mjs'), script);
  const { stdout } = await execa(process.execPath, ['main.mjs'], { cwd: path });
  expect(JSON.parse(stdout)).toMatchObject(result);
});
