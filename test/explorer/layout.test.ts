import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut } from '../../dist/src/explorer/draw/layout.js';

const size = fc.record({ width: fc.integer({ min: 1, max: 200 }), height: fc.integer({ min: 1, max: 200 }) });
const graphs = fc.array(size, { minLength: 1, maxLength: 8 }).chain((sizes) => {
  const box = fc.nat(sizes.length - 1);
  return fc.tuple(fc.constant(sizes), fc.array(fc.record({ from: box, to: box, label: size })));
});

test('no box or label overlaps another or leaves the picture, and each arrow joins its own boxes', () => {
  const isTidy = ([sizes, all]) => {
    const links = all.filter(({ from, to }) => from !== to);
    const { boxes, routes, width, height } = layOut(sizes, links, { width: 4, height: 4 });
    const cells = [...new Set([...boxes, ...routes.flat()])];
    const overlap = (a, b) =>
      2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
    expect(cells.filter((a) => cells.some((b) => a !== b && overlap(a, b)))).toEqual([]);
    expect(
      cells.filter((a) => a.y - a.height / 2 < -1 || a.y + a.height / 2 > height || a.x + a.width / 2 > width),
    ).toEqual([]);
    const ends = routes.map((route) => [route[0], route.at(-1)].map((cell) => boxes.indexOf(cell)).sort());
    expect(ends).toEqual(links.map(({ from, to }) => [from, to].sort()));
  };
  fc.assert(fc.property(graphs, isTidy), { seed: 1 });
});
