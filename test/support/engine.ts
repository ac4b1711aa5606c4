import { check, defineModel, Invariant, Violation } from 'everypath';
import { describe } from 'vitest';

/** Runs a suite once on each of the engine's paths. `search` takes a bare spec and goes on past violations. */
export function onEveryPath(title, suite) {
  describe.each([
    ['as shipped', undefined],
    ['on trees', { fallback: 'never' }],
    ['on plain objects', { fallback: 'always' }],
  ])(`${title}, %s`, { timeout: 120_000 }, (_path, tuning) => {
    suite((spec, options = {}) => check(defineModel(spec), { all: true, workers: 1, tuning, ...options }));
  });
}

/** Counts `s.n` up to `limit`, and runs `also` after each increment. */
export const countTo = (limit, also = (_s, _step) => {}) => ({
  name: 'count',
  when: (s) => s.n < limit,
  run: (s, step) => {
    s.n++;
    also(s, step);
  },
});

/** Makes its change in its last step. After many steps, the engine has come to trust the action. */
export const changeAt = (last, change) => countTo(last, (s, step) => s.n === last && change(s, step));

/** An invariant with the given state and methods, which may call `this.fail(message)`. */
export function watcher(members, name = 'Watcher') {
  class Watcher extends Invariant {
    fail(message = 'failed') {
      this.reportViolation(new Violation(this, message));
    }
  }
  const { state, ...methods } = members;
  Object.assign(Watcher.prototype, methods);
  return Object.assign(new Watcher(name), 'state' in members && { state });
}

/** The length of the trace for each violated invariant. A broken model shows its message instead. */
export const traceLengths = (result) =>
  result.error?.message ??
  Object.fromEntries(result.violations.map(({ invariant, trace }) => [invariant, trace.length]));

export const actionsOf = ({ trace }) => trace.map(({ action }) => action);
