// One thread writes x, and each of the others reads it before or after: 2^readers classes of paths.
import { always, defineModel, type Spec } from 'everypath';

type Reader = { pc: 'own' | 'shared' | 'done'; own: number; sum: number };
type State = { x: number; written: boolean; readers: Reader[] };

export default defineModel(
  { readers: 8 },
  ({ readers }): Spec<State> => ({
    name: 'readers',
    state: { x: 0, written: false, readers: Array.from({ length: readers }, () => ({ pc: 'own', own: 0, sum: 0 })) },
    actions: [
      {
        name: 'write',
        when: (s) => !s.written,
        run: (s) => {
          s.x = 42;
          s.written = true;
        },
      },
      Array.from({ length: readers }, (_, i) => [
        {
          name: `readOwn(${i})`,
          process: `reader${i}`,
          when: (s) => s.readers[i].pc === 'own',
          run: (s) => {
            s.readers[i].sum = s.readers[i].own;
            s.readers[i].pc = 'shared';
          },
        },
        {
          name: `readShared(${i})`,
          process: `reader${i}`,
          when: (s) => s.readers[i].pc === 'shared',
          run: (s) => {
            s.readers[i].sum += s.x;
            s.readers[i].pc = 'done';
          },
        },
      ]),
    ],
    invariants: [always('only what was written is read', (s) => s.written || s.readers[0].sum === 0)],
  }),
);
