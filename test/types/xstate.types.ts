import { always, assertModel, check, coveringPaths } from 'everypath';
import { component, fromXState } from 'everypath/xstate';
import { expectTypeOf } from 'vitest';
import { createMachine, setup } from 'xstate';

const typed = setup({
  types: {} as { context: { n: number }; events: { type: 'GO'; by: number }; tags: 'loading' },
}).createMachine({
  context: { n: 0 },
  initial: 'idle',
  states: { idle: {}, busy: { tags: 'loading', initial: 'sending', states: { sending: {} } }, failed: {} },
});

fromXState(typed, {
  events: (s) => (s.matches('idle') ? [{ type: 'GO', by: s.context.n }] : []),
  invariants: [
    always('a', (s) => s.matches('busy') || s.matches('busy.sending') || s.matches({ busy: 'sending' })),
    always('b', (s) => s.hasTag('loading')),
    // @ts-expect-error: no such state
    always('c', (s) => s.matches('faild')),
    // @ts-expect-error: no such state
    always('d', (s) => s.matches({ busy: 'sendng' })),
    // @ts-expect-error: no such tag
    always('e', (s) => s.hasTag('loding')),
  ],
});
// @ts-expect-error: no such event
fromXState(typed, { events: () => ['STOP'] });

check(typed, { invariants: [always('a', (s) => expectTypeOf(s.context.n).toBeNumber())] });
// @ts-expect-error: no such state
assertModel(typed, { invariants: [always('a', (s) => s.matches('faild'))] });
coveringPaths(typed, { stopAt: (s) => s.matches('failed') });

// XState keeps no names in the type of a machine that did not come from `setup`.
const untyped = createMachine({ initial: 'idle', states: { idle: {} } });
const part = component('part', untyped);
part.snapshot({ part: part.state }).matches({ any: 'thing' });
