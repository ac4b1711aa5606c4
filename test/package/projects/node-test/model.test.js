const assert = require('node:assert/strict');
const { test } = require('node:test');
const { always, assertModel, defineModel } = require('everypath');
const { fromXState } = require('everypath/xstate');
const { createMachine } = require('xstate');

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

test('import and require give one engine', async () => {
  assert.equal((await import('everypath')).defineModel, defineModel);
  assert.equal((await import('everypath/xstate')).fromXState, fromXState);
});
