import { expect, it } from 'vitest';
import { ParentLinks } from '../../dist/src/search/store/parent-links.js';
import { PAGE_BYTES, SpillStore } from '../../dist/src/search/store/spill-store.js';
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

it('gives back links from a page that was read while it was open, and has since gone to disk', () => {
  const links = new ParentLinks(0, new SpillStore(0));
  links.spill.recycle(new Uint8Array(PAGE_BYTES));
  links.spill.blank(PAGE_BYTES);
  for (let state = 0; state < PAGE_BYTES + 100; state++) {
    links.add(state, state % 29);
    if (state === 5) expect(links.linkOf(3)).toEqual([3, 3]);
  }
  expect(links.linkOf(7)).toEqual([7, 7]);
  links.spill.close();
});
