import { always, check, defineModel, simulate } from 'everypath';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { folder, modelThat, ROOT, untilPrinted } from '../cli/support.js';
import { changeAt, countTo, traceLengths, watcher } from '../support/engine.js';

function spin(): never {
  for (;;);
}

/** Aborts the search from within the code that then hangs, so that no limit can pass before it gets there. */
function hanging() {
  const controller = new AbortController();
  const hang = () => {
    process.emit('hanging' as never);
    spin();
  };
  process.once('hanging' as never, () => controller.abort());
  return { hang, signal: controller.signal };
}

const inAction = (hang) => ({ state: { n: 0 }, actions: [changeAt(150, hang)] });
const judged = (invariant) => ({ state: { n: 0 }, actions: [countTo(5)], invariants: [invariant] });

describe('user code that never returns', { timeout: 120_000 }, () => {
  it.each([
    ['action "count"', 'breadth first', inAction, {}],
    ['action "count"', 'on plain objects', inAction, { tuning: { fallback: 'always' } }],
    ['action "count"', 'with DPOR', inAction, { reduction: 'dpor' }],
    [
      'the guard of action "count"',
      'with no cache',
      (when) => ({ state: { n: 0 }, actions: [{ ...countTo(1), when }] }),
      { cache: false },
    ],
    ['property "p"', 'in a walk', (hang) => judged(always('p', (s) => s.n < 3 || hang())), { walks: 1 }],
    [
      'Watcher.path_start_cb, in test point path_start',
      'at the start',
      (hang) => judged(watcher({ path_start_cb: hang })),
      {},
    ],
  ])('is stopped and named: %s, %s', async (code, _how, specOf, options) => {
    const globals = [Date, Math.random];
    const { hang, signal } = hanging();
    const search = 'walks' in options ? simulate : check;
    const result = await search(defineModel(specOf(() => hang())), { ...options, signal });
    expect(result).toMatchObject({
      verdict: 'incomplete',
      incomplete: {
        reason: 'interrupted',
        message: expect.stringContaining(code),
        running: { code, location: expect.stringContaining('runaways.test.ts') },
      },
    });
    expect([Date, Math.random]).toEqual(globals);
    expect((await check(defineModel(judged(always('p', (s) => s.n < 9))))).verdict).toBe('pass');
  });

  it('does not lose a violation that was found before it', async () => {
    const { hang, signal } = hanging();
    const spec = { ...inAction(hang), invariants: [always('small', (s) => s.n < 3)] };
    const result = await check(defineModel(spec), { all: true, signal });
    expect([traceLengths(result), result.incomplete.running.action]).toEqual([{ small: 3 }, 'count']);
  });

  it('obeys --max-time', async () => {
    const { json } = folder({ 'model.ts': modelThat('for (;;);') });
    expect(await json('check', 'model.ts', '--max-time', '3')).toMatchObject({
      exitCode: 3,
      incomplete: { reason: 'max-time', running: { action: 'go', location: expect.stringMatching(/model.ts:\d/) } },
    });
  });

  it.each([
    ['check', 'true', []],
    ['check', 'onThread()', ['--workers', '2']],
    ['simulate', 'onThread()', ['--workers', '2', '--walks', '1000000000']],
  ])('obeys Ctrl-C in %s, where %s', async (command, where, flags) => {
    const model = `import { writeSync } from 'node:fs';
      const onThread = () => !process.getBuiltinModule('node:worker_threads').isMainThread;
      import { defineModel } from 'everypath';
      const actions = [0, 1, 2, 3].map((i) => ({ name: 'add ' + i, run: (s) => {
        // Reading all of the state keeps the cache from sparing the other thread this code.
        s.n[i] += Math.sign(s.n.length + Math.min(...s.n));
        if (${where}) { writeSync(2, 'hanging'); for (;;); }
      } }));
      export default defineModel({ state: { n: [0, 0, 0, 0] }, actions });`;
    const child = folder({ 'model.mjs': model }).start([command, 'model.mjs', '--json', ...flags]);
    await untilPrinted(child.stderr, 'hanging');
    // A signal in the first moments of a hang waits for the event loop, so press until it is heard.
    const pressing = setInterval(() => where === 'true' && child.kill('SIGINT'), 4000);
    child.kill('SIGINT');
    const { exitCode, stdout, stderr } = await child.finally(() => clearInterval(pressing));
    expect([exitCode, JSON.parse(String(stdout)).incomplete.reason]).toEqual([3, 'interrupted']);
    if (where !== 'true') expect(JSON.parse(String(stdout)).incomplete.running.action).toMatch(/^add/);
    expect(stderr).not.toContain('debugger');
  });

  it.each([
    ['a local array', 'const list = []; for (;;) list.push(1);'],
    ['the state', 'for (;;) s.list.push({ n: 1 });'],
  ])('obeys the memory limit while it fills %s', async (_name, body) => {
    const script = `import { check, defineModel } from 'everypath';
      const model = defineModel({ state: { list: [] }, actions: [{ name: 'fill', run: (s) => { ${body} } }] });
      console.log(JSON.stringify(await check(model, { maxMemory: 200 })));`;
    const { stdout } = await execa(process.execPath, ['--input-type=module', '--eval', script], { cwd: ROOT });
    expect(JSON.parse(stdout).incomplete).toMatchObject({ reason: 'max-memory', running: { action: 'fill' } });
  });
});
