// One thread scans an array for its last zero, while each of the others sets its cell to one more than the cell before.
// Which cells the scan reads depends on the races (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014).
import { always, defineModel, type Spec } from 'everypath';

type Writer = { pc: 'read' | 'write' | 'done'; local: number };
type State = { cells: number[]; scan: { at: number; found: boolean }; writers: Writer[] };

export default defineModel(
  { writers: 5 },
  ({ writers }): Spec<State> => ({
    name: 'lastzero',
    state: {
      cells: Array(writers + 1).fill(0),
      scan: { at: writers, found: false },
      writers: Array.from({ length: writers }, () => ({ pc: 'read', local: 0 })),
    },
    actions: [
      {
        name: 'scan',
        when: (s) => !s.scan.found,
        run: (s) => {
          if (s.cells[s.scan.at] === 0) s.scan.found = true;
          else s.scan.at--;
        },
      },
      Array.from({ length: writers }, (_, i) => [
        {
          name: `read(${i})`,
          process: `writer${i}`,
          when: (s) => s.writers[i].pc === 'read',
          run: (s) => {
            s.writers[i] = { pc: 'write', local: s.cells[i] };
          },
        },
        {
          name: `write(${i + 1})`,
          process: `writer${i}`,
          when: (s) => s.writers[i].pc === 'write',
          run: (s) => {
            s.cells[i + 1] = s.writers[i].local + 1;
            s.writers[i].pc = 'done';
          },
        },
      ]),
    ],
    invariants: [always('the scan stays in the array', (s) => s.scan.at >= 0)],
  }),
);
