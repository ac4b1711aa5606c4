import { always, defineModel, replay } from 'everypath';
import { actorSystem } from 'everypath/actors';
import { expect, test } from 'vitest';
import { sequenceDiagram } from '../../dist/src/report/parts/sequence.js';
import { printSteps, showChange } from '../../dist/src/trace/print.js';
import { PLAIN } from '../../dist/src/trace/text.js';

const a = {
  onStart(self) {
    self.send('<b>', { type: 'ping' });
    self.setTimer('again');
    return {};
  },
  onTimer(_, timer, self) {
    self.send('<b>', { type: 'ping' });
    self.send('a', 'note');
    self.setTimer(timer);
  },
};
const b = {
  onStart: () => ({ pings: 0 }),
  onMessage: (s, _, from, self) => self.send(from, { type: 'pong', n: ++s.pings }),
};
const network = { ordered: true, lossy: true, duplicating: true };
const model = defineModel({
  ...actorSystem({ actors: { a, '<b>': b }, network }),
  invariants: [always('any', () => true)],
});
const follow = (actions) => replay(model, { trace: actions.map((action) => ({ action })) });
const STEPS = ['timer(a)', 'deliverCopy(a,<b>)', 'deliver(a,a)', 'deliver(a,<b>)', 'lose(a,<b>)', 'deliver(<b>,a)'];

test('an arrow runs from each send to its deliveries, the oldest copy first', async () => {
  expect(`\n${printSteps(await follow(STEPS), PLAIN).join('\n')}`).toMatchInlineSnapshot(`
    "
         a      <b>
      0  ├─╮    ┆    a sends ping to <b>
      1  ● │    ┆    timer(a) chose again
         ├─┼╮   ┆      a sends ping to <b>
         ├─┼┼╮  ┆      a sends note to a
      2  ┆ ├┼┼─>●    <b> gets ping from a
         ┆ │││  ┆      actors['<b>'].pings  0 → 1
         ┆ │││  ├─╮    <b> sends pong {n: 1} to a
      3  ●<┼┼╯  ┆ │  a gets note from a
      4  ┆ ╰┼──>● │  <b> gets ping from a
         ┆  │   ┆ │    actors['<b>'].pings  1 → 2
         ┆  │   ├╴│    <b> sends pong {n: 2} to a
      5  ┆  ✗   ┆ │  ping from a to <b> is lost
      6  ●<───────╯  a gets pong {n: 1} from <b>"
  `);
});

test('an arrow from a step that is not shown starts at the gap', async () => {
  const notes = Array(70).fill(['timer(a)', 'deliver(a,a)']).flat();
  const lines = printSteps(await follow([...notes, ...Array(30).fill('lose(a,<b>)')]), PLAIN);
  const gap = lines.findIndex((line) => line.includes('90 steps not shown'));
  expect(lines[gap + 1]).toMatch(/^ +41 +├[─┼]+╮.* a sends ping to <b>$/);
  expect(lines.filter((line) => line.includes('✗'))).toHaveLength(30);
});

test('the HTML has each arrow from its first row to its last, and names stay text', async () => {
  const { text } = sequenceDiagram({ ...(await follow(STEPS)), violationsAt: () => [] });
  const rows = text.split('<tr class="step').slice(1);
  const pieces = rows.map((row) =>
    [...row.matchAll(/class="track (\w+)[^>]*--track:(\d)/g)].map(([, kind, at]) => kind + at),
  );
  expect(pieces.map((row) => row.join(' '))).toEqual([
    'start0',
    'through0 start1 start2',
    'through0 through1 through2 end0 start0',
    'through0 through1 end2 through0',
    'through1 end0 through0',
    'lost1 through0',
    'end0',
  ]);
  expect(text).toContain('&lt;b&gt; gets ping from a');
});

test('a change of a bag shows the copies that came and went', () => {
  const [before, after] = [
    {
      '#Bag': [
        ['x', 2],
        ['y', 1],
        ['z', 1],
      ],
    },
    {
      '#Bag': [
        ['x', 1],
        ['y', 3],
        ['z', 1],
      ],
    },
  ];
  expect(showChange({ field: 'network', before, after })).toBe('-{x} +{y, y}');
});
