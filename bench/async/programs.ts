// Small concurrent programs, written against the part of `t` that fast-check's scheduler can offer too.
import assert from 'node:assert/strict';
import { LRUCache } from 'lru-cache';
import Queue from 'yocto-queue';

export interface Io {
  io<Result = void>(name: string, effect?: () => Result): Promise<Awaited<Result>>;
  /** A timer, which fast-check must be told of by hand. */
  sleep(ms: number): Promise<void>;
}

export type Program = (t: Io) => Promise<unknown>;

const each = (names: string, work: (name: string) => Promise<unknown>) => Promise.all([...names].map(work));

function limiter(concurrency: number) {
  const waiting = new Queue<() => void>();
  let active = 0;
  return async <Result>(work: () => Promise<Result>): Promise<Result> => {
    if (active < concurrency) active++;
    else await new Promise<void>((resolve) => waiting.enqueue(resolve));
    try {
      return await work();
    } finally {
      if (waiting.size > 0) waiting.dequeue()?.();
      else active--;
    }
  };
}

/** Each has more schedules than a run tries. */
export const CORRECT: Record<string, Program> = {
  async 'a limiter on yocto-queue, 6 jobs'(t) {
    const limit = limiter(5);
    let done = 0;
    await each('abcdef', (name) => limit(() => t.io(name, () => done++)));
    assert.equal(done, 6);
  },
  async 'lru-cache, 6 fetches of 3 keys'(t) {
    const cache = new LRUCache<string, string>({ max: 3, fetchMethod: (key) => t.io(key, () => key) });
    await each('abcabc', async (key) => {
      await t.io('request');
      assert.equal(await cache.fetch(key), key);
    });
  },
};

export const FAULTY: Record<string, Program> = {
  async 'lost update'(t) {
    let stored = 0;
    await each('ab', async (name) => {
      await t.io(name);
      const seen = await t.io('read', () => stored);
      await t.io('write', () => (stored = seen + 1));
    });
    assert.equal(stored, 2);
  },
  async 'stale fill of a cache'(t) {
    let [stored, cached]: (number | undefined)[] = [1, undefined];
    const read = async () => {
      cached ??= await t.io('read', () => stored);
    };
    const write = async () => {
      await t.io('authorize');
      await t.io('write', () => (stored = 2));
      cached = undefined;
    };
    await Promise.all([read(), write()]);
    assert.notEqual(cached, 1);
  },
  async 'a third retry while the first is under way'(t) {
    let [active, most] = [0, 0];
    const attempt = async () => {
      most = Math.max(most, ++active);
      await t.io('send', () => {});
      return active--;
    };
    for (let tries = 0; tries < 3 && !(await Promise.race([attempt(), t.sleep(100)])); ) tries++;
    assert.ok(most < 3);
  },
  async 'one reply that is slower than twelve others'(t) {
    let sequence = 0;
    const send = async () => {
      for (let sent = 0; sent < 12; sent++) await t.io('send', () => sequence++);
    };
    const [seen] = await Promise.all([t.io('ask').then(() => sequence), send()]);
    assert.ok(seen < 12);
  },
};
