import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { check, defineModel } from 'everypath';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { freePort } from '../../../bench/redis.js';
import { unbundle } from '../../../src/scale/cluster/bundle.js';
import { COUNTER, folder, ROOT } from '../../cli/support.js';
import { requires } from '../../support/requires.js';
import { ACTIVE_JOBS, cluster, PATIENCE, until } from './support.js';

const modelWith = (run, head = '') => `import { defineModel } from 'everypath';
${head}
export default defineModel({ state: { n: 0 }, actions: [{ name: 'add', run: (s) => { ${run} } }] });`;

it('sends imports, plugins and parameters, and names the own files of a broken model', PATIENCE, async (context) => {
  const { url, startWorker } = await cluster(context);
  const home = folder({ 'n.txt': '1', 'node_modules/stride/index.js': 'module.exports = 2;' });
  const project = folder({
    'node_modules/stride/index.js': 'module.exports = 2;',
    'shared/add.ts': `\uFEFFimport stride from 'stride';\r\nexport const add = (s) => {\r\n  /* by\r\n two */ s.n += stride;\r\n};\r\n`,
    'models/evens.ts': `import { defineModel } from 'everypath';
      import { add } from '../shared/add.js';
      export default defineModel({ limit: 2n }, ({ limit }) => ({
        state: { n: 0 }, actions: [{ name: 'add', when: (s) => s.n < limit, run: add }] }));`,
    'small.ts': `import { always } from 'everypath'; export default always('small', (s) => s.n < 6);`,
    'broken.ts': modelWith(`if (s.n++ === 2) throw new Error('too many');`),
    'reads.ts': modelWith(`s.n = Number(fs.readFileSync('n.txt'));`, `import fs from 'node:fs';`),
    'n.txt': '2',
    'moody.ts': modelWith('s.n = 1;').replace('n: 0', 'n: process.env.MOOD ?? 0'),
  });
  const worker = await startWorker(url, { cwd: home.path, env: { MOOD: 'other' } });
  const run = (...args) => project.json('check', ...args, '--cluster', url);

  const { violations } = await run('models/evens.ts', '--param', 'limit=10', '--invariant', 'small.ts');
  expect(violations).toMatchObject([{ invariant: 'small', trace: Array(3).fill({ action: 'add' }) }]);
  const { error } = await run('broken.ts');
  expect(error).toEqual((await project.json('check', 'broken.ts')).error);
  expect(error.location).toContain(join(project.path, 'broken.ts'));
  expect((await run('moody.ts')).error.message).toContain(
    `loading ${join(project.path, 'moody.ts')} there gave a model with other initial states`,
  );
  expect((await run('reads.ts')).error.message).toContain('a step on a worker read the file n.txt');
  project.write('n.txt', '1');
  expect(await run('reads.ts')).toMatchObject({ verdict: 'pass', states: 2 });
  worker.process.kill('SIGINT');
  expect(await worker.process).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/^stopped after \d+ jobs/) });
});

it('traces back through many levels, and through one of several pages', PATIENCE, async (context) => {
  const { url, startWorker } = await cluster(context);
  const project = folder({
    'broom.ts': `import { always, defineModel, sometimes } from 'everypath';
      const digits = [...Array(100).keys()];
      export default defineModel({
        state: { n: 0, x: 0 },
        actions: [
          { name: 'back', when: (s) => s.n > 0, run: (s) => { s.n--; s.x = 0; } },
          { name: 'on', when: (s) => s.n < 72, run: (s, step) => { if (++s.n > 70) s.x = s.x * 100 + step.choose(digits); } },
        ],
        invariants: [always('unlucky', (s) => s.x !== 9876), sometimes('lucky', (s) => s.x === 7)],
      });`,
  });
  await startWorker();
  const { states, violations, witnesses } = await project.json(
    'check',
    'broom.ts',
    '--all',
    '--witnesses',
    '--cluster',
    url,
    '--partitions',
    '1',
  );
  expect(states).toBe(71 + 100 + 10_000);
  expect(violations[0].trace).toHaveLength(72);
  expect(violations[0].trace.slice(70).map(({ choices }) => choices)).toEqual([[98], [76]]);
  expect(witnesses[0].trace.slice(70)).toEqual([{ action: 'on', choices: [7] }]);
});

it('simulates as one machine does', PATIENCE, async (context) => {
  const { url, startWorker, runKeys } = await cluster(context);
  await Promise.all([startWorker(), startWorker()]);
  const project = folder();
  for (const [verdict, ...flags] of [['incomplete'], ['violation', '--param', 'waitForAll=false']]) {
    const args = ['simulate', join(ROOT, 'models/classic/two-phase.ts'), '--seed', '7', '--walks', '300', ...flags];
    const alone = await project.json(...args, '--workers', '1');
    expect(alone.verdict).toBe(verdict);
    expect(await project.json(...args, '--cluster', url)).toEqual({ ...alone, seconds: expect.any(Number) });
  }
  expect(await runKeys()).toEqual([]);
});

it('stops on Ctrl-C, and frees a worker from an action that never returns', PATIENCE, async (context) => {
  const { url, startWorker, runKeys, level, redis } = await cluster(context);
  const project = folder({ 'stuck.ts': modelWith('while (s.n === 2); s.n++;'), 'counter.ts': COUNTER });
  await startWorker();
  const checker = project.start(['check', 'stuck.ts', '--cluster', url, '--json']);
  await until(async () => (await level()) === 1 && (await redis.llen(ACTIVE_JOBS)) > 0);
  checker.kill('SIGINT');
  expect(JSON.parse((await checker).stdout)).toMatchObject({
    verdict: 'incomplete',
    incomplete: { reason: 'interrupted' },
  });
  expect(await runKeys()).toEqual([]);
  expect(await project.json('check', 'counter.ts', '--cluster', url)).toMatchObject({ verdict: 'pass', states: 4 });
});

it('says that the cluster is empty', PATIENCE, async (context) => {
  const { url, runKeys } = await cluster(context);
  const { error, exitCode } = await folder({ 'counter.ts': COUNTER }).json('check', 'counter.ts', '--cluster', url);
  expect(exitCode).toBe(2);
  expect(error.message).toBe(
    `the cluster has had no worker of this release for 10 s; start one with: everypath worker --cluster ${url}`,
  );
  expect(await runKeys()).toEqual([]);
});

it('uses a password and TLS, and never prints the password', PATIENCE, async (context) => {
  requires(context, { openssl: 'openssl' });
  const project = folder({ 'counter.ts': COUNTER });
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(project.path, name));
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext';
  await execa('openssl', [...request.split(' '), 'subjectAltName=IP:127.0.0.1', '-keyout', key, '-out', certificate]);
  const tlsPort = await freePort();
  const tls = ['--tls-port', `${tlsPort}`, '--tls-key-file', key, '--tls-cert-file', certificate];
  const { port, startWorker } = await cluster(context, '--requirepass', 'se/cret', ...tls, '--tls-auth-clients', 'no');
  const env = { NODE_EXTRA_CA_CERTS: certificate, EVERYPATH_REDIS_PASSWORD: 'se/cret' };
  await startWorker(`rediss://127.0.0.1:${tlsPort}/3`, { env });

  const run = (url) => project.start(['check', 'counter.ts', '--cluster', url], { all: true });
  expect((await run(`redis://:se%2Fcret@127.0.0.1:${port}/3`)).exitCode).toBe(0);
  const closed = await freePort();
  for (const [attempt, message] of [
    [() => run(`redis://:secret@127.0.0.1:${port}`), `cannot use Redis at redis://127.0.0.1:${port}: WRONGPASS`],
    [() => run(`rediss://:se%2Fcret@127.0.0.1:${tlsPort}`), 'self-signed certificate'],
    [() => run(`redis://:se/cret@127.0.0.1:${port}`), 'Percent-encode'],
    [() => run(`redis://:secret@127.0.0.1:${closed}`), 'ECONNREFUSED'],
    [
      () => project.start(['worker', '--cluster', `redis://:secret@127.0.0.1:${closed}`], { all: true }),
      'ECONNREFUSED',
    ],
  ]) {
    const { all, exitCode } = await attempt();
    expect({ all, exitCode }).toEqual({ all: expect.stringContaining(message), exitCode: 2 });
    expect(all).not.toContain('cret');
  }
});

it.each([
  [{ reduction: 'dpor' }, '--cluster cannot be used with --reduction dpor'],
  [{ cache: false }, '--cluster cannot be used with --no-cache'],
  [{ checkpoint: 'saved' }, '--cluster cannot be used with --checkpoint'],
  [{ partitions: 1025 }, '--partitions takes at most 1024'],
  [{ partitions: 2, cluster: undefined }, '--partitions needs --cluster'],
  [{}, 'came from loadModel'],
])('refuses %j before it connects', async (options, message) => {
  const model = defineModel({ state: { n: 0 }, actions: [{ name: 'stay', run: () => {} }] });
  expect((await check(model, { cluster: 'never read', ...options })).error.message).toContain(message);
});

it('writes no file outside the folder of the model', () => {
  const { path } = folder();
  for (const file of ['../../out.ts', join(path, 'out.ts')]) {
    expect(() => unbundle({ files: [[file, '']] }, join(path, 'inner'))).toThrow('lies outside its folder');
  }
  expect(existsSync(join(path, 'out.ts'))).toBe(false);
});
