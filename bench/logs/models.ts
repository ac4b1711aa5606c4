// Models whose states never repeat, each with the line that its system logs at a step.
import { defineModel, ValueSet } from 'everypath';
import { type Actor, actorSystem } from 'everypath/actors';

export const counter = defineModel({
  state: { total: 0, last: 0 },
  actions: [
    {
      name: 'add',
      run: (s, step) => {
        s.last = step.choose([1, 2, 3]);
        s.total += s.last;
      },
    },
  ],
});

export const journal = defineModel({
  state: { entries: [] as { index: number; key: string }[], applied: new ValueSet<number>(), flushed: 0 },
  actions: [
    {
      name: 'append',
      run: (s, step) => {
        s.applied.add(s.entries.length);
        s.entries.push({ index: s.entries.length, key: step.choose(['x', 'y']) });
      },
    },
    {
      name: 'flush',
      run: (s) => {
        s.flushed = s.entries.length;
      },
    },
  ],
});

const player = (serves: boolean): Actor<{ count: number }, number> => ({
  onStart(self) {
    if (serves) self.send('b', 1);
    return { count: 0 };
  },
  onMessage(s, count, from, self) {
    s.count = count;
    self.send(from, count + 1);
  },
});

export const rally = defineModel(
  actorSystem({ actors: { a: player(true), b: player(false) }, network: { lossy: true } }),
);

export const CASES = [
  { name: 'counter', grows: 'a number', flags: [], lineAt: (at: number) => ({ state: { total: 2 * at + 2 } }) },
  {
    name: 'journal',
    grows: 'a list and a set; one action is hidden',
    flags: ['--hidden', 'flush'],
    lineAt: (at: number) => ({ action: 'append', choices: ['x'], state: { entries: { [at]: { index: at } } } }),
  },
  {
    name: 'rally',
    grows: 'messages; one actor is hidden',
    flags: ['--hidden', 'lose,deliver(b)'],
    lineAt: (at: number) => ({ action: 'deliver(a)', state: { actors: { a: { count: 2 * at + 2 } } } }),
  },
];
