import { check, defineModel } from 'everypath';
import { watcher } from '../../support/engine.js';

export const CACHED = { reduction: 'dpor' };
export const STATELESS = { reduction: 'dpor', cache: false };
export const MODES = [
  ['cached', CACHED],
  ['stateless', STATELESS],
  ['stateless and unreduced', { cache: false }],
];

export const search = (spec, options = {}) => check(defineModel(spec), options);

/** A thread that runs these steps once each, in order. The state needs a `pc` for it. */
export const thread = (name, ...steps) =>
  steps.map((run, at) => ({
    name: `${name}${at}`,
    process: name,
    when: (s) => s.pc[name] === at,
    run: (s, step) => {
      run(s, step);
      s.pc[name]++;
    },
  }));

export const assign = (field, value) => (s) => {
  s[field] = value;
};

/** A step that violates `Assertion` unless `holds` does. */
export const assert = (holds) => (s, step) => step.emit('asserted', holds(s));

export const assertion = () =>
  watcher(
    {
      asserted_cb(holds) {
        if (!holds) this.fail();
      },
    },
    'Assertion',
  );

/** Counters that have nothing to do with each other. */
export const counters = (count, limit, more = {}) => ({
  state: { n: Array(count).fill(0) },
  actions: Array.from({ length: count }, (_, i) => ({
    name: `count(${i})`,
    when: (s) => s.n[i] < limit,
    run: (s) => {
      s.n[i]++;
    },
  })),
  ...more,
});
