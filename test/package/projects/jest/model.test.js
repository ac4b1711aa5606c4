const assert = require('node:assert/strict');
const { always, assertModel, defineModel } = require('everypath');
const { fromXState } = require('everypath/xstate');
const { assign, createMachine } = require('xstate');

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

test.each(['actors', 'openflow', 'packs', 'invariants/openflow', 'invariants/router', 'invariants/dataplane'])(
  'everypath/%s loads',
  (entry) => assert.ok(Object.keys(require(`everypath/${entry}`)).length > 0),
);

test('entry points share one engine', () => {
  const { Invariant } = require('everypath');
  const classes = Object.values(require('everypath/invariants/openflow'));
  assert.ok(classes.some((made) => made.prototype instanceof Invariant));
});

test('ignores a timestamp, honours delays and lists what is never reached', async () => {
  const stamp = assign(({ context }) => ({ ...context, at: Date.now() }));
  const states = { on: { entry: stamp, after: { 1: 'off', 9: 'late' } }, off: { on: { go: 'on' } }, late: {} };
  const machine = createMachine({ id: 'lamp', context: { at: 0 }, initial: 'on', states });
  const { states: count, unreached } = await assertModel(fromXState(machine, { ignore: ['at'] }));
  assert.equal(`${count} ${unreached[0].states}`, '2 lamp.late');
});
