import { always, check, defineModel, noDeadlock, sometimes } from 'everypath';
import { describe, expect, it } from 'vitest';
import { countTo, onEveryPath, traceLengths, watcher } from '../support/engine.js';

const flip = { name: 'flip', run: (s) => void Object.assign(s, { on: !s.on }) };
const endless = {
  state: { on: false, stats: { sent: 0 } },
  actions: [flip, { name: 'send', run: (s) => s.stats.sent++ }],
};
const chain = (...invariants) => ({ state: { n: 0 }, actions: [countTo(5)], invariants });
const ring = { state: { n: 0 }, actions: [{ name: 'turn', run: (s) => void Object.assign(s, { n: (s.n + 1) % 6 }) }] };

onEveryPath('a limit', (search) => {
  const stoppedBy = (reason) => ({
    verdict: 'incomplete',
    violations: [],
    incomplete: { reason, growing: { field: 'stats.sent' }, message: expect.stringContaining('stats.sent') },
  });

  it.each([
    [{ maxStates: 500 }, 'max-states', { states: 500 }],
    [{ maxDepth: 200 }, 'max-depth', { states: 401, depth: 200 }],
  ])('%j leaves a search incomplete, and the growing field is named', async (options, reason, counts) => {
    const result = await search(endless, options);
    expect(result).toMatchObject({ ...stoppedBy(reason), ...counts });
    expect(result.collisionChance).toBeUndefined();
  });

  it('of time does the same, and not before the time is up', async () => {
    let [maxTime, result] = [0.05, undefined];
    // On a loaded machine, the time can be up before anything has grown.
    do {
      maxTime *= 2;
      result = await search(endless, { maxTime });
    } while (result.states < 200 && maxTime < 10);
    expect(result).toMatchObject(stoppedBy('max-time'));
    expect(result.seconds).toBeGreaterThanOrEqual(maxTime);
  });

  it("names a growing queue, and an invariant's growing state", async () => {
    const queue = { state: { on: false, log: [] }, actions: [flip, { name: 'write', run: (s) => s.log.push(0) }] };
    expect((await search(queue, { maxStates: 300 })).incomplete.growing.field).toBe('log');
    const invariant = watcher({
      state: { steps: 0 },
      transition_end_cb() {
        this.state.steps++;
      },
    });
    const result = await search({ ...ring, invariants: [invariant] }, { maxStates: 300 });
    expect(result.incomplete.growing.field).toMatch(/Watcher.*steps/);
  });

  it.each([
    ['a chain', chain()],
    ['a ring', ring],
  ])('that is exactly enough for %s is a pass, and one less is not', async (_name, spec) => {
    const { transitions, terminalStates } = await search(spec);
    for (const options of [{ maxStates: 6 }, { maxDepth: 5 }]) {
      expect(await search(spec, options)).toMatchObject({ verdict: 'pass', states: 6, transitions, terminalStates });
    }
    for (const options of [{ maxStates: 5 }, { maxDepth: 4 }, { maxDepth: 0 }]) {
      expect((await search(spec, options)).verdict).toBe('incomplete');
    }
  });

  it('counts initial states', async () => {
    const spec = { states: [{ n: 0 }, { n: 1 }, { n: 2 }], actions: [] };
    expect((await search(spec, { maxStates: 2 })).verdict).toBe('incomplete');
    expect((await search(spec, { maxStates: 3 })).verdict).toBe('pass');
  });

  it('does not hide a violation at its very edge', async () => {
    for (const options of [{ maxDepth: 3 }, { maxStates: 4 }]) {
      const result = await search(chain(always('small', (s) => s.n < 3)), options);
      expect([result.verdict, traceLengths(result)]).toEqual(['violation', { small: 3 }]);
    }
    expect(traceLengths(await search(chain(noDeadlock()), { maxDepth: 5 }))).toEqual({ noDeadlock: 5 });
  });

  it('does not make the edge a deadlock, the end of a path, or proof that something never happens', async () => {
    const ending = watcher({
      path_end_cb(_model, cached) {
        if (!cached) this.fail();
      },
    });
    const spec = chain(
      noDeadlock(),
      ending,
      sometimes('late', (s) => s.n === 5),
    );
    for (const options of [{ maxDepth: 2 }, { maxStates: 3 }]) {
      expect(await search(spec, options)).toMatchObject({ verdict: 'incomplete', violations: [], terminalStates: 0 });
    }
  });
});

describe('a search', { timeout: 120_000 }, () => {
  const model = defineModel(endless);

  it('stops at a memory limit', async () => {
    const maxMemory = Math.ceil(process.memoryUsage.rss() / 2 ** 20) + 40;
    expect(await check(model, { maxMemory })).toMatchObject({
      verdict: 'incomplete',
      incomplete: { reason: 'max-memory' },
    });
  });

  it('stops when it is told to, before it starts or while it runs', async () => {
    for (const signal of [AbortSignal.abort(), AbortSignal.timeout(200)]) {
      expect(await check(model, { signal })).toMatchObject({
        verdict: 'incomplete',
        incomplete: { reason: 'interrupted' },
      });
    }
  });

  it.each([
    [{ maxStates: -1 }],
    [{ maxStates: Number.NaN }],
    [{ maxDepth: 1.5 }],
    [{ maxTime: 'soon' }],
    [{ workers: 0 }],
    [{ maxState: 5 }],
    [{ invariance: [] }],
  ])('refuses the option %j', async (options) => {
    const message = expect.stringContaining(Object.keys(options)[0]);
    expect(await check(defineModel(chain()), options)).toMatchObject({ verdict: 'error', error: { message } });
  });
});
