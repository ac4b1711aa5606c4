// Two-phase commit as a coordinator that invokes one machine for each manager.
import { ValueSet } from 'everypath';
import { assign, createMachine, sendParent, sendTo } from 'xstate';

const manager = createMachine({
  initial: 'working',
  states: {
    working: {
      after: {
        10: { target: 'prepared', actions: sendParent(({ self }) => ({ type: 'prepared', id: self.id })) },
        20: 'aborted',
      },
    },
    prepared: {},
    committed: {},
    aborted: {},
  },
  on: { commit: '.committed', abort: '.aborted' },
});

export function coordinator(managers: number) {
  const ids = Array.from({ length: managers }, (_, i) => `rm${i}`);
  return createMachine({
    id: 'two-phase',
    context: { heard: new ValueSet<string>() },
    invoke: ids.map((id) => ({ id, src: manager })),
    initial: 'undecided',
    states: {
      undecided: {
        on: {
          prepared: { actions: assign({ heard: ({ context, event }) => new ValueSet(context.heard).add(event.id) }) },
          decideCommit: { guard: ({ context }) => context.heard.size === managers, target: 'committed' },
          decideAbort: 'aborted',
        },
      },
      committed: { entry: ids.map((id) => sendTo(id, { type: 'commit' })) },
      aborted: { entry: ids.map((id) => sendTo(id, { type: 'abort' })) },
    },
  });
}
