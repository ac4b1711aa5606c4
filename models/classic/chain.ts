// Chain replication of one register, after van Renesse and Schneider (2004). Writes go down one queue for each link of the
// chain, and their acknowledgements come back up another.
import { always, defineModel, type Spec } from 'everypath';

type State = {
  /** What each replica holds, from the head to the tail. */
  registers: number[];
  /** Queue `i` joins replicas `i` and `i + 1`. */
  writes: number[][];
  acks: number[][];
  /** The value that the head last confirmed to a client. */
  confirmed: number;
};

export default defineModel(
  { capacity: 1, replicas: 3, writesInOrder: true, acksInOrder: true },
  ({ capacity, replicas, writesInOrder, acksInOrder }): Spec<State> => {
    const links = Array.from({ length: replicas - 1 }, (_, i) => i);
    const tail = replicas - 1;
    return {
      name: 'chain',
      state: {
        registers: Array(replicas).fill(0),
        writes: links.map(() => []),
        acks: links.map(() => []),
        confirmed: 0,
      },
      actions: [
        {
          name: 'write',
          process: 'replica0',
          when: (s) => s.writes[0].length < capacity,
          run: (s, step) => {
            const value = step.choose([0, 1]);
            s.registers[0] = value;
            s.writes[0].push(value);
          },
        },
        links.map((i) => {
          const onward = (s: State): number[] => (i + 1 === tail ? s.acks[i] : s.writes[i + 1]);
          return [
            {
              name: `apply(${i + 1})`,
              process: `replica${i + 1}`,
              when: (s) => s.writes[i].length > 0 && onward(s).length < capacity,
              run: (s) => {
                const value = (writesInOrder ? s.writes[i].shift() : s.writes[i].pop()) as number;
                s.registers[i + 1] = value;
                onward(s).push(value);
              },
            },
            {
              name: `acknowledge(${i})`,
              process: `replica${i}`,
              when: (s) => s.acks[i].length > 0 && (i === 0 || s.acks[i - 1].length < capacity),
              run: (s) => {
                const value = (acksInOrder ? s.acks[i].shift() : s.acks[i].pop()) as number;
                if (i === 0) s.confirmed = value;
                else s.acks[i - 1].push(value);
              },
            },
          ];
        }),
      ],
      invariants: [
        always('an idle link joins equal replicas', (s) =>
          links.every((i) => s.writes[i].length > 0 || s.registers[i] === s.registers[i + 1]),
        ),
        always(
          'the tail holds what was confirmed',
          (s) => s.acks.some((acks) => acks.length > 0) || s.registers[tail] === s.confirmed,
        ),
      ],
      mutants: {
        'applies the latest write first': {
          params: { writesInOrder: false, capacity: 2 },
          fires: ['an idle link joins equal replicas'],
        },
        'passes on the latest acknowledgement first': {
          params: { acksInOrder: false, capacity: 2 },
          fires: ['the tail holds what was confirmed'],
        },
      },
    };
  },
);
