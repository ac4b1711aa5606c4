import { expect, it } from 'vitest';
import { ParentLinks } from '../../dist/src/search/store/parent-links.js';
import { SpillStore } from '../../dist/src/search/store/spill-store.js';
import { Rng } from '../differential/rng.js';

it('gives back every link, whether short, long or backwards, from memory, disk or an export', () => {
  const [rng, links, plain] = [new Rng(1), new ParentLinks(3, new SpillStore(70_000)), []];
  while (plain.length < 150_000) {
    const first = rng.pick([0, 2 ** 32, 15 * 2 ** 32]) + rng.below(2 ** 30);
    const parents = [];
    for (let left = rng.below(3000), parent = 0; left > 0; left--) {
      parent += rng.percent(90) ? rng.below(7) : rng.pick([7, 63, 64, -1, -65, 70_000]);
      parents.push(parent, rng.percent(90) ? rng.below(31) : rng.pick([31, 32, 127, 128, 2 ** 24]));
      plain.push([first + parent, parents.at(-1)]);
    }
    links.addAll(first, Int32Array.from(parents), parents.length / 2);
    links.addInitial(plain.length);
    plain.push([~plain.length, 0]);
  }
  const copy = new ParentLinks(4);
  for (const chunk of links.chunks()) copy.keep(chunk);
  for (const each of [links, copy]) {
    expect(plain.findIndex((link, at) => String(each.linkOf(links.first + at)) !== String(link))).toBe(-1);
    expect(() => each.linkOf(links.next)).toThrow('no link');
  }
  expect(links.spill.spilledBytes).toBeGreaterThan(0);
  links.spill.close();
});
