import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { lowerPrivate } from '../../dist/src/load/compile/lower-private.js';
import { PrivateScope, SCOPE_KEY } from '../../dist/src/load/private-members.js';
import { PROGRAMS } from './private-programs.js';

const PRIVATE = Symbol.for('everypath.private');
globalThis[Symbol.for(SCOPE_KEY)] = PrivateScope;

const lowered = (program) => lowerPrivate(program, 'commonjs').toString();

function transcriptOf(program) {
  const lines = [];
  const log = (...values) => lines.push(inspect(values, { depth: 5 }));
  const attempt = (body) => {
    try {
      log(body());
    } catch (error) {
      log(error.name);
    }
  };
  new Function('log', 'attempt', `'use strict'; ${program}`)(log, attempt);
  return lines;
}

test.each(Object.entries(PROGRAMS))('lowered code does what native code does: %s', (_, program) => {
  const code = lowered(program);
  expect(transcriptOf(program)).not.toEqual([]);
  expect(transcriptOf(code)).toEqual(transcriptOf(program));
  expect(code.split('\n').length).toBe(program.split('\n').length);
  expect(code).not.toMatch(/(?<!["']|'\.)#/);
});

test('a copy and a proxy of an instance work, and its fields are one readable record', () => {
  const Sub = new Function(
    lowered(`class Base { #left = 1; #take() { return this.#left--; } take() { return this.#take(); } }
      return class extends Base { #left = 5; #own = 6; static #made = 7; };`),
  )();
  const original = new Sub();
  const copy = Object.create(Sub.prototype, { [PRIVATE]: { value: { ...original[PRIVATE] } } });
  expect([copy.take(), new Proxy(copy, {}).take()]).toEqual([1, 0]);
  expect(original[PRIVATE]).toEqual({ '#left': 1, '#left@2': 5, '#own': 6 });
  expect(Sub[PRIVATE]).toEqual({ '#made': 7 });
});

test.each(['const colour = "#fff";', '// See a.#b', 'this.#broken('])('%s is left alone', (code) => {
  expect(lowerPrivate(code, 'module')).toBeUndefined();
});
