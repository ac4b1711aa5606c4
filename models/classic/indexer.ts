// Threads insert four messages each into a shared hash table, by compare-and-swap (Flanagan and Godefroid, POPL 2005).
// Up to 11 threads never meet, which no analysis of the text could tell; each one more adds three races.
import { defineModel, noDeadlock, type Spec } from 'everypath';

type State = { table: number[]; threads: { inserted: number; misses: number }[] };

const CELLS = 128;
const MESSAGES = 4;

export default defineModel(
  { threads: 12 },
  ({ threads }): Spec<State> => ({
    name: 'indexer',
    state: {
      table: Array(CELLS).fill(0),
      threads: Array.from({ length: threads }, () => ({ inserted: 0, misses: 0 })),
    },
    actions: Array.from({ length: threads }, (_, t) => ({
      name: `insert(${t})`,
      when: (s) => s.threads[t].inserted < MESSAGES,
      run: (s) => {
        const { inserted, misses } = s.threads[t];
        const message = 11 * (inserted + 1) + t;
        const cell = (7 * message + misses) % CELLS;
        if (s.table[cell] !== 0) s.threads[t].misses++;
        else {
          s.table[cell] = message;
          s.threads[t] = { inserted: inserted + 1, misses: 0 };
        }
      },
    })),
    invariants: [noDeadlock((s) => s.table.filter((message) => message !== 0).length === threads * MESSAGES)],
    reduction: 'dpor',
  }),
);
