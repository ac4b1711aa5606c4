import { check, defineModel } from 'everypath';
import { expect, it } from 'vitest';

it('a model may reach more functions than the cache of their analyses holds', async () => {
  const constant = (n) => new Function(`return () => ${n}`)();
  // The first two have one text, and the cache is emptied before the walk comes back to the second.
  const table = [0, ...Array(20_001).keys()].map(constant);
  const model = defineModel({
    state: { n: 0 },
    actions: [
      {
        name: 'look',
        run: (s) => {
          s.n = table[2]();
        },
      },
    ],
  });
  expect(await check(model)).toMatchObject({ verdict: 'pass', states: 2 });
});
