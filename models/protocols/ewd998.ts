// Safra's detection of termination on a ring (Dijkstra's EWD998), with the variables and the bounds of EWD998.tla.
import { type Action, always, defineModel, type Spec } from 'everypath';

type Node = {
  active: boolean;
  black: boolean;
  /** Messages sent, less those received. */
  counter: number;
  /** Messages on their way to it. */
  pending: number;
};
type State = { nodes: Node[]; token: { at: number; black: boolean; sum: number } };

const total = (nodes: Node[], field: 'counter' | 'pending'): number =>
  nodes.reduce((sum, node) => sum + node[field], 0);

const isDetected = ({ token, nodes: [first] }: State): boolean =>
  token.at === 0 && !token.black && !first.black && !first.active && token.sum + first.counter === 0;

/** The token has counted idle nodes rightly so far, or else something will make this round fail. */
function safra({ token, nodes }: State): boolean {
  const [toVisit, visited] = [nodes.slice(0, token.at + 1), nodes.slice(token.at + 1)];
  if (token.black || toVisit.some(({ black }) => black) || total(toVisit, 'counter') + token.sum > 0) return true;
  return visited.every(({ active }) => !active) && total(visited, 'counter') === token.sum;
}

function* ringsOf(size: number): Generator<Node[]> {
  if (size === 0) yield [];
  else {
    for (const rest of ringsOf(size - 1)) {
      for (const active of [false, true])
        for (const black of [false, true]) yield [...rest, { active, black, counter: 0, pending: 0 }];
    }
  }
}

export default defineModel(
  { nodes: 3, most: 3, blackens: true, countsSends: true },
  ({ nodes: size, most, blackens, countsSends }): Spec<State> => {
    const ids = [...Array(size).keys()];
    const start: Action<State> = {
      name: 'startRound',
      process: 'node0',
      when: ({ token, nodes: [first] }) =>
        token.at === 0 && (token.black || first.black || token.sum + first.counter > 0),
      run: ({ token, nodes: [first] }) => {
        Object.assign(token, { at: size - 1, black: false, sum: 0 });
        first.black = false;
      },
    };
    const pass = (i: number): Action<State> => ({
      name: `pass(${i})`,
      process: `node${i}`,
      when: (s) => s.token.at === i && !s.nodes[i].active,
      run: ({ token, nodes }) => {
        token.at--;
        token.sum += nodes[i].counter;
        token.black ||= nodes[i].black;
        nodes[i].black = false;
      },
    });
    const work = (i: number): Action<State>[] => [
      {
        name: `send(${i})`,
        process: `node${i}`,
        when: (s) => s.nodes[i].active,
        run: ({ nodes }, step) => {
          nodes[step.choose(ids.filter((other) => other !== i))].pending++;
          if (countsSends) nodes[i].counter++;
        },
      },
      {
        name: `receive(${i})`,
        process: `node${i}`,
        when: (s) => s.nodes[i].pending > 0,
        run: ({ nodes }) => {
          nodes[i].pending--;
          nodes[i].counter--;
          nodes[i].active = true;
          if (blackens) nodes[i].black = true;
        },
      },
      {
        name: `rest(${i})`,
        process: `node${i}`,
        when: (s) => s.nodes[i].active,
        run: ({ nodes }) => {
          nodes[i].active = false;
        },
      },
    ];
    const [SAFE, COUNTED, SAFRA] = [
      'termination is detected only once it is real',
      'the counters add up',
      "Safra's invariant",
    ];
    return {
      name: 'ewd998',
      states: [...ringsOf(size)].flatMap((ring) =>
        ids.map((at) => ({ nodes: structuredClone(ring), token: { at, black: true, sum: 0 } })),
      ),
      constraint: (s) =>
        s.nodes.every(({ counter, pending }) => counter <= most && pending <= most) && s.token.sum <= most * size,
      actions: [start, ids.slice(1).map(pass), ids.map(work)],
      invariants: [
        always(SAFE, (s) => !isDetected(s) || s.nodes.every(({ active, pending }) => !active && pending === 0)),
        always(COUNTED, (s) => total(s.nodes, 'counter') === total(s.nodes, 'pending')),
        always(SAFRA, safra),
      ],
      mutants: {
        'a receiver stays white': { params: { blackens: false, most: 1 }, fires: [SAFE, SAFRA] },
        'sends go uncounted': { params: { countsSends: false, most: 1 }, fires: [SAFE, COUNTED, SAFRA], maxDepth: 8 },
      },
    };
  },
);
