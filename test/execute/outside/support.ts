import { check, defineModel } from 'everypath';
import { Outside } from '../../../dist/src/execute/outside/outside.js';
import { compile } from '../../../dist/src/model/program.js';

/** What a model with one action and the given initial state reaches. */
export const outsideOf = (run, state = {}, rest = {}) =>
  Outside.of(compile(defineModel({ state, actions: [{ name: 'act', run }], ...rest })));

/** Checks a model that counts to three, and also calls `also` in each step. */
export const checkWith = (also, rest = {}) =>
  check(
    defineModel({
      state: { n: 0 },
      actions: [{ name: 'act', when: (s) => s.n < 3, run: (s, step) => void also(++s.n, step) }],
      ...rest,
    }),
    { workers: 1 },
  );
