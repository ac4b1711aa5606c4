import { check, defineModel, ValueSet } from 'everypath';
import { expect, it } from 'vitest';

const growingIn = async (state, run, options = { maxStates: 400 }) =>
  (await check(defineModel({ state, actions: [{ name: 'step', run }] }), options)).incomplete.growing?.field;
const upTo = (count) => [...Array(count).keys()];

it('does not say of a bounded field that it keeps growing', async () => {
  const fill = (count) => (s, step) => void s.seen.add(step.choose(upTo(count)));
  expect(await growingIn({ seen: new Set() }, fill(12))).toBeUndefined();
  expect(await growingIn({ seen: new Set() }, fill(40))).toBeUndefined();
  expect(await growingIn({ seen: new ValueSet() }, fill(9))).toBeUndefined();
  const inTurn = (s) => void s.seen.add({ id: s.seen.size % 12 });
  expect(await growingIn({ seen: new ValueSet() }, inTurn, { maxDepth: 10 })).toBeUndefined();
  const scramble = (s) => void Object.assign(s, { x: (s.x * 421 + 17) % 1000 });
  expect(await growingIn({ x: 0 }, scramble)).toBeUndefined();
});

it('names the field that grows, not the one with most values', async () => {
  const both = (s, step) => (step.choose([true, false]) ? void s.seen.add(step.choose(upTo(6))) : void s.debt--);
  expect(await growingIn({ seen: new Set(), debt: 0 }, both, { maxStates: 900 })).toBe('debt');
  expect(await growingIn({ ids: new Set() }, (s) => void s.ids.add(`id${s.ids.size}`), { maxDepth: 50 })).toBe('ids');
  const send = (s) => void s.msgs.add({ type: 'ping', seq: s.msgs.size });
  expect(await growingIn({ msgs: new ValueSet() }, send, { maxDepth: 80 })).toBe('msgs');
  const retry = (s) => void s.jobs.get('a').tries++;
  expect(await growingIn({ jobs: new Map([['a', { port: 5000, tries: 0 }]]) }, retry)).toBe('jobs');
  expect(await growingIn({ clock: 1e9 }, (s) => void s.clock++)).toBe('clock');
});
