import assert from 'node:assert/strict';
import { always, assertModel, defineModel } from 'everypath';
import { fromXState } from 'everypath/xstate';
import { test } from 'vitest';
import { createMachine } from 'xstate';

const counter = defineModel({ limit: 1 }, ({ limit }) => ({
  state: { n: 0 },
  actions: [{ name: 'add', when: (s) => s.n < limit, run: (s) => void s.n++ }],
  invariants: [always('small', (s) => s.n < 2)],
}));

test('passes', () => assertModel(counter));

test('fails', () => assertModel(counter, { params: { limit: 3 } }));

test('checks a machine', async () => {
  const door = createMachine({ initial: 'shut', states: { shut: { on: { open: 'ajar' } }, ajar: {} } });
  assert.equal((await assertModel(fromXState(door))).states, 2);
});
