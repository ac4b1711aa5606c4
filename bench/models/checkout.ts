// A statechart to look at: nested and parallel states, a timer, a promise, and a state that a guard keeps out of reach.
import { fromXState } from 'everypath/xstate';
import { assign, fromPromise, setup } from 'xstate';

const machine = setup({
  actors: { charge: fromPromise(async () => 'receipt') },
  guards: { mayRetry: ({ context }) => context.tries < 2, isSuspect: ({ context }) => context.tries > 5 },
}).createMachine({
  id: 'checkout',
  type: 'parallel',
  context: { tries: 0 },
  states: {
    order: {
      initial: 'cart',
      states: {
        cart: { on: { PAY: [{ guard: 'isSuspect', target: 'review' }, { target: 'paying' }] } },
        paying: {
          initial: 'charging',
          on: { CANCEL: 'cart' },
          states: {
            charging: { invoke: { src: 'charge', onDone: '#checkout.order.paid', onError: 'waiting' } },
            waiting: {
              after: {
                500: {
                  guard: 'mayRetry',
                  target: 'charging',
                  actions: assign({ tries: ({ context }) => context.tries + 1 }),
                },
              },
            },
          },
        },
        review: {},
        paid: { type: 'final' },
      },
    },
    network: {
      initial: 'online',
      states: { online: { on: { DROP: 'offline' } }, offline: { on: { BACK: 'online' } } },
    },
  },
});

export default fromXState(machine, { outcomes: { charge: [{ output: 'receipt' }, { error: 'declined' }] } });
