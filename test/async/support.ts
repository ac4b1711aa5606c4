import { checkAsync } from 'everypath/async';
import { expect } from 'vitest';

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** What the body's log holds when the body returns, under every schedule. */
export async function outcomesOf(body, options = {}) {
  const outcomes = new Set();
  const result = await checkAsync(async (t) => {
    const log = [];
    await body(t, (entry) => void log.push(entry));
    outcomes.add(log.join(' '));
  }, options);
  expect(result.error ?? result.violations[0] ?? result.incomplete).toBeUndefined();
  return [...outcomes].sort();
}

export async function violationOf(body, options = {}) {
  const result = await checkAsync(body, options);
  expect(result.error).toBeUndefined();
  expect(result.verdict).toBe('violation');
  return result.violations[0];
}

export async function errorOf(body, options = {}) {
  const result = await checkAsync(body, options);
  expect(result.verdict, String(body)).toBe('error');
  return result.error;
}

export async function expectPass(body, options = {}) {
  const result = await checkAsync(body, options);
  expect((result.error ?? result.violations[0] ?? result.incomplete)?.message).toBeUndefined();
  expect(result.verdict).toBe('pass');
  return result;
}

/** Two deposits, of which one is lost if both read before either writes. */
export async function lostUpdate(t) {
  let stored = 0;
  const read = t.wrap('read', () => stored);
  const write = t.wrap('write', (amount) => {
    stored = amount;
  });
  const deposit = async (amount) => write((await read()) + amount);
  await Promise.all([deposit(1), t.spawn('second', () => deposit(2))]);
  if (stored !== 3) throw new Error(`stored ${stored}`);
}
