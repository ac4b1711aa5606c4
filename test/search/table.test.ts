import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { describe, expect, it } from 'vitest';
import { newTable } from '../../dist/src/search/store/fingerprint-table.js';
import { VisitedSet } from '../../dist/src/search/store/visited.js';

/** The n-th fingerprint. Some have a word of zero, which alone does not mark an empty entry. */
function fingerprint(n) {
  const mixed = Math.imul(Math.imul(n, 0x9e3779b1) ^ (n >>> 7), 0x85ebca6b);
  return n % 512 === 0 ? [n + 2, 0] : [n % 512 === 1 ? 0 : mixed, n + 1];
}

function contentsOf({ table }) {
  const found = [];
  for (const words of table.contents(1000)) {
    for (let at = 0; at < words.length; at += 2) found.push(`${words[at]} ${words[at + 1]}`);
  }
  return found;
}

function expectExactly(visited, count) {
  const plain = new Set(Array.from({ length: count }, (_, n) => fingerprint(n).join(' ')));
  const contents = contentsOf(visited);
  expect([visited.size, contents.length]).toEqual([count, count]);
  expect(contents.filter((each) => !plain.delete(each))).toEqual([]);
  for (let n = 0; n < count + 1000; n++) {
    if (visited.has(...fingerprint(n)) !== n < count) expect.fail(`wrong about fingerprint ${n}`);
  }
}

const ADDER = `
const { parentPort, workerData: { handle, seat, count, batch, root } } = require('node:worker_threads');
${fingerprint}
Promise.all([import(root + 'visited.js'), import(root + 'fingerprint-table.js')]).then(([sets, tables]) => {
  const visited = new sets.VisitedSet(new tables.FingerprintTable(handle, seat));
  parentPort.once('message', () => {
    const prints = new Int32Array(batch * 2);
    let added = 0;
    for (let from = 0; from < count; from += batch) {
      const indices = Int32Array.from({ length: Math.min(batch, count - from) }, (_, at) => at);
      for (const at of indices) prints.set(fingerprint(from + at), at * 2);
      visited.reserve(indices.length);
      added += visited.addAll(prints, indices, indices.length);
    }
    parentPort.postMessage(added);
  });
  parentPort.postMessage('ready');
});`;

describe('the table of fingerprints', () => {
  it('holds what a Set does as it grows in place, by one step or several', () => {
    const visited = new VisitedSet();
    for (let n = 0; n < 420_000; n++) {
      visited.reserve(n === 300 ? 20_000 : n === 400_000 ? 16_000_000 : 1);
      if (!visited.add(...fingerprint(n)) || visited.add(...fingerprint(n >> 1))) expect.fail(`wrong at ${n}`);
    }
    expectExactly(visited, 420_000);
  });

  it('tells which of a long list were new, across several segments', () => {
    const [visited, plain] = [new VisitedSet(newTable(1, 14)), new Set()];
    for (let round = 1; round <= 12; round++) {
      const numbers = Array.from({ length: 9000 }, (_, at) => Math.imul(at + round, 7919) % (round * 5000));
      const tags = Int32Array.from(numbers);
      visited.reserve(numbers.length);
      const added = visited.addAll(Int32Array.from(numbers.flatMap(fingerprint)), tags, numbers.length);
      expect([...tags.subarray(0, added)]).toEqual(numbers.filter((n) => !plain.has(n) && plain.add(n)));
    }
    expect(visited.size).toBe(plain.size);
    expect(visited.table.segments.length).toBeGreaterThan(3);
  });

  it('loses nothing when it grows from the fullest that it may be, where buckets overflow round its end', () => {
    for (let trial = 0; trial < 50; trial++) {
      const visited = new VisitedSet();
      let count = 0;
      while (visited.table.canSqueezeIn(1)) visited.add(...fingerprint(count++));
      visited.reserve(trial * 100);
      expectExactly(visited, count);
    }
  });

  it('keeps the fingerprint zero', () => {
    const visited = new VisitedSet();
    expect([visited.has(0, 0), visited.add(0, 0), visited.add(0, 0)]).toEqual([false, true, false]);
    expect(visited.addAll(new Int32Array(2), new Int32Array(1), 1)).toBe(0);
  });

  it.each([
    ['one segment', undefined, 1],
    ['several segments', 17, 5],
  ])('gives each fingerprint to one thread, while four add the same ones to %s', async (_, segmentBits, fewest) => {
    const [visited, count] = [new VisitedSet(newTable(5, segmentBits)), 450_000];
    const handle = visited.table.share();
    const root = new URL('../../dist/src/search/store/', import.meta.url).href;
    const threads = [100, 257, 300, 1000].map((batch, index) => {
      const workerData = { handle, seat: index + 1, count, batch, root };
      return new Worker(ADDER, { eval: true, execArgv: [], workerData });
    });
    const answers = () => Promise.all(threads.map(async (thread) => (await once(thread, 'message'))[0]));
    await answers();
    for (const thread of threads) thread.postMessage('go');
    expect((await answers()).reduce((sum, added) => sum + added)).toBe(count);
    expectExactly(visited, count);
    expect(visited.table.segments.length).toBeGreaterThanOrEqual(fewest);
  });

  it('has room for the batches of all its threads at once', () => {
    const table = newTable(5);
    table.share();
    table.reserve(6000);
    expect(table.canSqueezeIn(6000)).toBe(true);
    expect(table.open.buckets * 8).toBeGreaterThan(5 * 6000);
  });

  it('refuses more than a segment can take', () => {
    expect(() => new VisitedSet(newTable(1, 14)).reserve(20_000)).toThrow('no room for 20000 more');
  });
});
