import { always, check } from 'everypath';
import { describe, expect, it } from 'vitest';
import indexer from '../../../dist/models/classic/indexer.js';
import lastzero from '../../../dist/models/classic/lastzero.js';
import readers from '../../../dist/models/classic/readers.js';
import twoPhase from '../../../dist/models/classic/two-phase.js';
import writers from '../../../dist/models/classic/writers.js';
import { watcher } from '../../support/engine.js';
import { assign, CACHED, counters, STATELESS, search, thread } from './support.js';

describe('the stateless reduction', () => {
  // The figures for readers, lastzero and indexer are those of GenMC's and Concuerror's test suites.
  it.each([
    ['readers', { readers: 8 }, 256, readers],
    ['readers', { readers: 13 }, 8192, readers],
    ['writers', { writers: 3 }, 6, writers],
    ['writers', { writers: 7 }, 5040, writers],
    ['lastzero', { writers: 5 }, 64, lastzero],
    ['lastzero', { writers: 10 }, 3328, lastzero],
    ['indexer', { threads: 11 }, 1, indexer],
    ['indexer', { threads: 12 }, 8, indexer],
    ['indexer', { threads: 15 }, 4096, indexer],
  ])('runs %s %j in %i executions, and abandons none', async (_, params, executions, model) => {
    expect(await check(model, { ...STATELESS, params })).toMatchObject({
      verdict: 'pass',
      executions,
      reduction: { method: 'wakeup trees', blocked: 0 },
    });
  });

  it('runs lastzero(14) in 69,632 executions, with far fewer planned at any time', async () => {
    let mostQueued = 0;
    const onProgress = ({ queued }) => {
      mostQueued = Math.max(mostQueued, queued);
    };
    const result = await check(lastzero, { ...STATELESS, params: { writers: 14 }, onProgress });
    expect(result).toMatchObject({ executions: 69_632, reduction: { method: 'wakeup trees', blocked: 0 } });
    expect(mostQueued).toBeLessThan(15_000);
  });

  it('keeps the count exact once the wakeup trees are too large, at the price of abandoned paths', async () => {
    const { executions, reduction } = await check(lastzero, { ...STATELESS, tuning: { wakeupNodes: 0 } });
    expect([executions, reduction.method]).toEqual([64, 'source sets']);
    expect(reduction.blocked).toBeGreaterThan(0);
  });

  it('goes on with sleep sets when a path has too many reorderings', async () => {
    const spec = counters(24, 1, { invariants: [always('no gaps', (s) => s.n.every((n) => n >= 0))] });
    const { reduction } = await search(spec, { ...STATELESS, maxStates: 1000, tuning: { audit: false } });
    expect(reduction).toMatchObject({ method: 'sleep sets', note: expect.stringContaining('too many reorderings') });
  });

  it('keeps apart the fields of a record that an invariant makes as the path starts', async () => {
    const counting = watcher({
      state: {},
      path_start_cb() {
        this.state.counts = { Q: 0, P: 0 };
      },
      counted_cb(name) {
        this.state.counts[name]++;
      },
    });
    const count = (name) => thread(name, (_, step) => step.emit('counted', name));
    const spec = { state: { pc: { P: 0, Q: 0 } }, actions: [count('P'), count('Q')], invariants: [counting] };
    expect(await search(spec, STATELESS)).toMatchObject({ verdict: 'pass', executions: 1 });
  });

  it('reverses a race at the far end of two long threads', async () => {
    const { state, actions } = counters(2, 6000);
    const finish = (i) => ({
      name: `finish(${i})`,
      when: (s) => s.n[i] === 6000,
      run: (s) => {
        s.n[i]++;
        s.last = i;
      },
    });
    const spec = { state: { ...state, last: 0 }, actions: [finish(0), finish(1), actions] };
    expect(await search(spec, STATELESS)).toMatchObject({ executions: 2, reduction: { method: 'wakeup trees' } });
  });

  it('copes with a property that reads thousands of written fields', async () => {
    const spec = {
      state: { cells: Array(4000).fill(0) },
      actions: [{ name: 'fill', when: (s) => s.cells[0] === 0, run: (s) => void s.cells.fill(1) }],
      invariants: [always('even', (s) => s.cells.every((cell) => cell === s.cells[0]))],
    };
    expect(await search(spec, STATELESS)).toMatchObject({ verdict: 'pass', executions: 1 });
  });

  it('goes on with sleep sets on a very long path', async () => {
    expect(await search(counters(1, 20_000), STATELESS)).toMatchObject({
      verdict: 'pass',
      executions: 1,
      depth: 20_000,
      reduction: { method: 'sleep sets', note: expect.stringContaining('a path has more than') },
    });
  });
});

describe('the stateless search with no reduction', () => {
  it('counts every interleaving', async () => {
    const result = await search(counters(3, 2), { cache: false });
    expect(result).toMatchObject({ verdict: 'pass', executions: 90, depth: 6 });
    expect(result.reduction).toBeUndefined();
  });

  it('cuts a path only where it meets itself', async () => {
    const moves = [[1, 2], [0, 2, 3], [1, 3], []];
    const move = { name: 'move', run: (s, step) => void Object.assign(s, { at: step.choose(moves[s.at]) }) };
    expect((await search({ state: { at: 0 }, actions: [move] }, { cache: false })).executions).toBe(4);
  });
});

describe('the cached reduction', () => {
  it('stores under 1% of indexer(12)', async () => {
    const { verdict, states, reduction } = await check(indexer, { params: { threads: 12 } });
    expect([verdict, reduction.method]).toEqual(['pass', 'stubborn sets']);
    const part = await check(indexer, { params: { threads: 12 }, reduction: 'none', maxStates: states * 1000 });
    expect(part.incomplete.reason).toBe('max-states');
  });

  it('keeps the keys of a map apart, until someone asks for its size', async () => {
    const put = (name) => thread(name, ...[1, 2].map((value) => (s) => s.map.set(name, value)));
    const spec = (more) => ({
      state: { map: new Map(), size: 0, pc: { a: 0, b: 0, c: 0 } },
      actions: [put('a'), put('b'), thread('c', more)],
    });
    expect((await search(spec(assign('size', 1)), CACHED)).states).toBe(6);
    const measure = (s) => assign('size', s.map.size)(s);
    expect((await search(spec(measure), CACHED)).terminalStates).toBe(3);
  });

  it.each([
    ['a deleted key', (s) => s.map.delete('k')],
    ['a replaced value', (s) => s.map.set('k', { n: 1 })],
    ['a change inside a value', (s) => s.map.get('k').n++],
    ['clearing', (s) => s.map.clear()],
  ])('sees the race between a lookup and %s', async (_, change) => {
    const actions = [thread('P', change), thread('Q', (s) => assign('seen', s.map.get('k')?.n)(s))];
    const state = { map: new Map([['k', { n: 0 }]]), seen: -1, pc: { P: 0, Q: 0 } };
    expect((await search({ state, actions }, CACHED)).terminalStates).toBe(2);
  });

  it('hands over to the plain search where it prunes nothing, and names the contested fields', async () => {
    const result = await check(twoPhase, { ...CACHED, params: { managers: 5 } });
    expect(result).toMatchObject({ verdict: 'pass', states: 8832, transitions: 58_145, reduction: { method: 'none' } });
    expect(result.reduction.note).toContain('pruning did not pay');
    expect(result.reduction.conflicts[0].field).toMatch(/^rm\[\d\]$/);
  });

  it('does not hand over before it has had a chance to prune', async () => {
    const { state, actions } = counters(6, 4);
    const idle = Array.from({ length: 600 }, (_, i) => ({ name: `idle(${i})`, when: () => false, run() {} }));
    const afterStart = actions.map((action) => ({ ...action, when: (s) => s.pc.start === 1 && action.when(s) }));
    const spec = { state: { ...state, pc: { start: 0 } }, actions: [thread('start', () => {}), afterStart, idle] };
    expect((await search(spec, CACHED)).states).toBe(26);
  });

  it('does not hand over when a few early prunings cut off most of the space', async () => {
    const { state, actions } = counters(12, 4);
    const stir = (by) => ({ name: `stir(${by})`, run: (s) => assign('pot', (s.pot * 3 + by) % 4999)(s) });
    const result = await search({ state: { ...state, pot: 0 }, actions: [actions, stir(1), stir(2)] }, CACHED);
    expect(result).toMatchObject({ verdict: 'pass', states: 48 + 4999, reduction: { method: 'stubborn sets' } });
  });
});
