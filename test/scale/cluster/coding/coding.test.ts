import seedrandom from 'seedrandom';
import { expect, it } from 'vitest';
import { Arrivals } from '../../../../dist/src/scale/cluster/coding/arrivals.js';
import { linkPages, locate, placeOf, readLink } from '../../../../dist/src/scale/cluster/coding/links.js';
import { Decoder, Encoder, MOST_NUMBER_BYTES } from '../../../../dist/src/scale/cluster/coding/numbers.js';
import { Scratch } from '../../../../dist/src/scale/cluster/coding/scratch.js';
import { lostMasterIn, mastersIn, tagsFor } from '../../../../dist/src/scale/cluster/redis/nodes.js';
import { SentFilter } from '../../../../dist/src/scale/cluster/worker/sent-filter.js';

const random = seedrandom('coding');
const below = (limit) => Math.floor(random() * limit);
const listOf = (length, item) => Array.from({ length }, (_, at) => item(at));

function dirtyScratch() {
  const scratch = new Scratch();
  scratch.words(2 ** 21).fill(-1);
  scratch.reset();
  return scratch;
}

it('reads back any numbers', () => {
  const scratch = dirtyScratch();
  const lists = [[], [0], [-1], [2 ** 31 - 1, -(2 ** 31), 0, 2 ** 31 - 1], listOf(99, (at) => (at % 9 ? 0 : ~at))];
  for (let bits = 0; bits <= 32; bits++) lists.push(listOf(below(200), () => below(2 ** bits) >> (below(3) ** 3)));
  for (const bySteps of [false, true]) {
    const encoder = new Encoder(scratch, (lists.flat().length + lists.length) * MOST_NUMBER_BYTES);
    for (const list of lists) encoder.numbers(scratch.copyOf(list), bySteps);
    const decoder = new Decoder(scratch, encoder.finish());
    expect(lists.map(() => [...decoder.numbers(bySteps)])).toEqual(lists);
  }
});

it.each([
  { partition: 0, partitions: 1, count: 1 },
  { partition: 0, partitions: 1, count: 3 },
  { partition: 6, partitions: 7, count: 20_000 },
  { partition: 1023, partitions: 1024, count: 20_000 },
  { partition: 0, partitions: 1, count: 3000, firstWords: 40 },
])('finds the new fingerprints as a Set does, with %j', ({ count, firstWords, ...task }) => {
  const scratch = dirtyScratch();
  const [start, end] = [0, 1].map((more) => Math.ceil(((task.partition + more) * 2 ** 32) / task.partitions));
  const fresh = () => [(start + below(firstWords ?? end - start)) | 0, random.int32()];
  // Some differ from an earlier one in a single bit, of either word.
  const near = ([first, second]) =>
    [
      [first, second ^ (1 << below(32))],
      [first + (first > (start | 0) ? -1 : 1), second],
    ][below(2)];
  const all = [
    [start | 0, 0],
    [(end - 1) | 0, -1],
  ];
  const [seen, pages] = [new Set(), []];
  for (let level = 0; level < 3; level++) {
    const known = () => all[below(all.length)];
    const prints = listOf(count, () => [fresh, fresh, known, () => near(known())][below(4)]());
    all.push(...prints);
    const arrivals = new Arrivals(task, scratch.copyOf(prints.flat()), scratch);
    for (const page of pages) arrivals.strikeOut(page);
    expect(arrivals.earlier).toBe(seen.size);
    const wanted = [...prints.keys()].filter((at) => !seen.has(`${prints[at]}`) && seen.add(`${prints[at]}`));
    expect(arrivals.keepFirst(count)).toBe(wanted.length);
    expect(arrivals.newAmong(0, count).join()).toBe(wanted.join());
    pages.push(...arrivals.pages(wanted.length));
  }
  if (count > 10_000) expect(Buffer.concat(pages).length / seen.size).toBeLessThan(6.2);
});

it('reads back links across pages and partitions', () => {
  const scratch = dirtyScratch();
  const runs = [0, 1, 8191, 8192, 9000, 17_000].map((start, at) => ({ start, partition: [0, 3, 3, 4, 900, 1023][at] }));
  const parents = listOf(20_000, (at) => (at % 9000) * 7 + below(7));
  const ordinals = listOf(20_000, (at) => (at % 1000 ? below(9) : 2 ** 30));
  const pages = linkPages({ runs, parents: scratch.copyOf(parents), ordinals: scratch.copyOf(ordinals) }, scratch);
  for (const at of [...runs.flatMap(({ start }) => [Math.max(start - 1, 0), start]), 16_383, 16_384, 19_999]) {
    const { page, row } = locate(placeOf(5, at));
    const parent = placeOf(runs.findLast(({ start }) => start <= at).partition, parents[at]);
    expect(readLink(pages[page], row, scratch)).toEqual({ index: parents[at], parent, ordinal: ordinals[at] });
  }
});

it('drops only the states that an attempt which counts has sent', () => {
  const filter = new SentFilter();
  const task = { incoming: 1, earlier: 0, partitions: 1 };
  const offer = (prints) => {
    const tags = Int32Array.from(prints.keys());
    return [...tags.subarray(0, filter.addAll(Int32Array.from(prints.flat()), tags, prints.length))];
  };
  const few = [
    [0, 0],
    [1, 0],
    [0, 1],
    [1, 0],
    [1, 2 ** 30],
  ];
  filter.prepare(undefined, task, 2 ** 30);
  expect(offer(few)).toEqual([0, 1, 2, 4]);
  filter.attempt = 'first';
  filter.prepare('first', task, 2 ** 30);
  expect(offer(few.slice(1))).toEqual([]);
  filter.prepare(undefined, task, 2 ** 30);
  expect([filter.attempt, offer(few)]).toEqual([undefined, [0, 1, 2, 4]]);
  // More than it holds.
  const many = listOf(50_000, () => [random.int32(), random.int32()]);
  expect(offer(many)).toHaveLength(many.length);
});

it('gives each node its share of the partitions, however its slots lie', () => {
  const masters = mastersIn([
    [0, 99, ['a', 1]],
    [100, 4195, ['b', 1]],
    [4196, 12_287, ['a', 1]],
    [12_288, 16_383, ['b', 2]],
  ]);
  const slotOf = (tag) => (Number(tag) * 5003) % 16_384;
  const tags = tagsFor(12, masters, slotOf);
  expect(new Set(tags).size).toBe(12);
  expect(masters.map(({ slots }) => tags.filter((tag) => slots.has(slotOf(tag))).length)).toEqual([6, 3, 3]);
});

it('takes a master for lost only if nothing can replace it', () => {
  const master = (flags, slots = ' 0-99') => `a 10.0.0.1:7000@17000 ${flags} - 0 0 1 disconnected${slots}\n`;
  const replica = (flags) => `b 10.0.0.2:7000@17000 ${flags} a 0 0 1 connected\n`;
  for (const text of [master('master,fail'), master('master,fail?') + replica('slave,fail')])
    expect(lostMasterIn(text)).toBe('10.0.0.1:7000');
  for (const text of [master('master,nofailover'), master('master,fail', ''), master('master,fail') + replica('slave')])
    expect(lostMasterIn(text)).toBeUndefined();
});
