import assert from 'node:assert/strict';
import { always, assertModel, defineModel } from 'everypath';
import { fromXState } from 'everypath/xstate';
import { createMachine } from 'xstate';
import { spend } from './budget';

const counter = defineModel({ limit: 1 }, ({ limit }) => ({
  state: { n: 0 },
  actions: [{ name: 'add', when: (s) => s.n < limit, run: (s) => void s.n++ }],
  invariants: [always('small', (s) => s.n < 2)],
}));

test('passes', async () => void (await assertModel(counter)));

test('fails', () => assertModel(counter, { params: { limit: 3 } }));

test('checks a machine', async () => {
  const door = createMachine({ initial: 'shut', states: { shut: { on: { open: 'ajar' } }, ajar: {} } });
  assert.equal((await assertModel(fromXState(door))).states, 2);
});

test('sees a change to what a compiled module exports', async () => {
  const model = defineModel({ state: { n: 0 }, actions: [{ name: 'spend', run: () => spend() }] });
  await assert.rejects(assertModel(model), /changed (exports\.)?left, which is outside the state/);
});
