// Models that are extreme in one way each, picked by name.
import { defineModel, eventually, type Spec } from 'everypath';

type State = { value: number; text: string; cells: number[] };

const range = (size: number): number[] => Array.from({ length: size }, (_, index) => index);
const stateOf = (cells = 0): State => ({ value: -1, text: '', cells: range(cells).fill(0) });
const each = (size: number, run: (s: State, index: number) => unknown) =>
  range(size).map((index) => ({ name: `step(${index})`, run: (s: State) => void run(s, index) }));
const counters = (size: number): Spec<State> => ({
  state: stateOf(size),
  actions: each(size, (s, index) => (s.cells[index] = (s.cells[index] + 1) % 8)),
});

const SPECS: Record<string, (size: number) => Spec<State>> = {
  choices: (size) => {
    const values = range(size);
    const run: Spec<State>['actions'] = [
      {
        name: 'pick',
        when: (s) => s.value < 0,
        run: (s, step) => {
          s.value = step.choose(values);
        },
      },
    ];
    return { state: stateOf(), actions: run };
  },
  actions: (size) => ({ state: stateOf(), actions: each(size, (s, index) => (s.value = index % 10)) }),
  'wide states': () => counters(500),
  'many states': () => counters(12),
  liveness: () => ({ ...counters(12), invariants: [eventually('wraps', (s) => s.cells[0] === 7)] }),
  'large values': () => ({
    state: stateOf(),
    actions: each(8, (s, index) => (s.text += String(index).repeat(20_000))),
  }),
  'many values': () => ({ state: stateOf(), actions: each(4, (s, index) => (s.value = s.value * 4 + index + 5)) }),
  'endless push': () => ({
    state: stateOf(),
    actions: each(1, (s) => {
      for (;;) s.cells.push(1);
    }),
  }),
};

export default defineModel({ shape: 'choices', size: 10_000 }, ({ shape, size }) => SPECS[shape](size));
