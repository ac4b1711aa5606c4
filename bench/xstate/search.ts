// node search.js SEARCH MANAGERS: runs one search and prints its counts, so that each is measured as a process.
import { always, check } from 'everypath';
import { fromXState, type Snapshot } from 'everypath/xstate';
import { coordinator } from './actors.js';
import { agree, eventsFor, oneMachine } from './one-machine.js';

export interface Counts {
  states: number;
  passed: boolean;
}

async function withGraph(managers: number): Promise<Counts> {
  const { getAdjacencyMap } = await import('xstate/graph');
  const events = eventsFor(managers);
  const graph = getAdjacencyMap(oneMachine(managers), {
    events: (state) => events.filter((event) => state.can(event)),
  });
  const nodes = Object.values(graph);
  return { states: nodes.length, passed: nodes.every(({ state }) => agree(state.context)) };
}

async function asOneMachine(managers: number): Promise<Counts> {
  const { states, verdict } = await check(
    fromXState(oneMachine(managers), {
      events: eventsFor(managers),
      invariants: [always('agree', (s) => agree(s.context))],
    }),
  );
  return { states, passed: verdict === 'pass' };
}

async function asActors(managers: number, tuning?: object): Promise<Counts> {
  const some = (s: Snapshot, value: string): boolean => Object.values(s.children).some((rm) => rm?.matches(value));
  const model = fromXState(coordinator(managers), {
    events: ['decideCommit', 'decideAbort'],
    // The timers stand for a manager's free choice.
    delays: false,
    invariants: [always('agree', (s) => !(some(s, 'committed') && some(s, 'aborted')))],
  });
  const { states, verdict } = await check(model, { tuning } as object);
  return { states, passed: verdict === 'pass' };
}

const SEARCHES = {
  graph: withGraph,
  machine: asOneMachine,
  actors: asActors,
  uncached: (managers: number) => asActors(managers, { fallback: 'always' }),
};

export type SearchName = keyof typeof SEARCHES;

const [name, managers] = process.argv.slice(2);
console.log(JSON.stringify(await SEARCHES[name as SearchName](Number(managers))));
