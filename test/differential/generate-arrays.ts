import { digest, lambda, peek, predicate, type Shape, through } from './generate-scalars.js';
import type { Rng } from './rng.js';

/** A `table` seldom changes its length, a `queue` changes only at its ends, and a `list` does anything. */
export type ArrayStyle = 'table' | 'queue' | 'list';

export function array(rng: Rng, item: Shape, capacity: number, style: ArrayStyle): Shape {
  const startLength = style === 'table' ? capacity : rng.pick([0, 0, 1]);
  const make = (n: string) => {
    const length = style === 'table' ? capacity : `(${n} + ${startLength}) % ${capacity + 1}`;
    const index = rng.name();
    return rng.percent(30)
      ? `Array.from({ length: ${length} }, (_, ${index}) => ${item.make(`(${n} + ${index})`)})`
      : `Array.from({ length: ${length} }, () => ${item.make(n)})`;
  };
  const test = () => predicate(rng, item);
  // Whether two equal immutable values are `===` is left open, as it is by the library itself.
  const hasIdentity = ['array', 'object', 'Set', 'Map'].includes(item.family);
  const limit = style === 'table' ? capacity + 1 : capacity;

  const readEnds = (at: string) =>
    rng.oneOf(
      () => `${at}.length`,
      () => peek(rng, item, `${at}[${rng.below(capacity)}]`),
      () => peek(rng, item, `${at}[0]`),
      () => peek(rng, item, rng.pick([`${at}.at(-1)`, `${at}[${at}.length - 1]`])),
    );
  const readMore = (at: string) =>
    rng.oneOf(
      () => digest(rng, item, at, true),
      () => digest(rng, item, rng.pick([`${at}.slice(1)`, `${at}.toReversed()`, `[].concat(${at})`]), true),
      () => `${at}.filter(${test()}).length`,
      () => `Number(${at}.${rng.pick(['some', 'every'])}(${test()}))`,
      () => `(${at}.${rng.pick(['findIndex', 'findLastIndex'])}(${test()}) + 1)`,
      () => peek(rng, item, `${at}.find(${test()})`),
      () => `${at}.reduce((sum, each) => sum + ${item.read('each')}, 0)`,
      () => `Math.max(0, ...${at}.map(${lambda(rng, item.read)}))`,
      () => peek(rng, item, `(([, second]) => second)(${at})`),
      () => rng.pick([`Object.keys(${at}).length`, `Number(1 in ${at})`, `[...${at}.entries()].length`]),
      () => `[...${at}.keys()].reduce((sum, index) => sum + index, 0)`,
      () => `[...${at}.entries()].reduce((sum, [index, each]) => sum + index * ${item.read('each')}, 0)`,
      () => digest(rng, item, `${at}.values()`, true),
      () => peek(rng, item, `${at}.at(${rng.below(5) - 2})`),
      item.primitive && (() => `Number(${at}.includes(${item.make(`${rng.below(3)}`)}))`),
      item.primitive && (() => `(${at}.indexOf(${item.make(`${rng.below(3)}`)}) + 1)`),
      item.primitive && (() => `${at}.join('-').length`),
      item.primitive && (() => `new Set(${at}).size`),
      hasIdentity && (() => `(${at}.indexOf(${at}.find(${test()})) + 1)`),
      item.json && (() => `JSON.stringify(${at}).length`),
    );

  const writeInside = (at: string, n: string) => {
    const [index, held] = [rng.below(capacity), rng.name()];
    const guarded = (statement: string) => `if (${at}.length > ${index}) { ${statement} }`;
    return rng.oneOf(
      () => guarded(item.write(`${at}[${index}]`, n)),
      () => guarded(item.write(`${at}[${index}]`, n)),
      () => guarded(`const ${held} = ${n} % ${at}.length; ${item.write(`${at}[${held}]`, n)}`),
      () => guarded(`[${at}[0], ${at}[${index}]] = [${at}[${index}], ${at}[0]];`),
      () => guarded(`const ${held} = ${at}[0]; ${at}[0] = ${at}[${index}]; ${at}[${index}] = ${held};`),
      () => guarded(`${at}[0] = ${at}[${index}];`),
      !item.primitive && (() => through(rng, item, `${at}.find(${test()})`, n)),
      !item.primitive && (() => `for (let ${held} of ${at}) { ${item.write(held, n)} }`),
      !item.primitive && (() => `${at}.forEach((${held}) => { ${item.write(held, n)} });`),
    );
  };
  const writeEnds = (at: string, n: string) => {
    const held = rng.name();
    return rng.oneOf(
      () => `if (${at}.length < ${limit}) ${at}.push(${item.make(n)});`,
      () => `if (${at}.length < ${limit}) ${at}.push(${item.make(n)});`,
      () => `if (${at}.push(${item.make(n)}) > ${limit}) ${at}.shift();`,
      () => `${at}.shift(); ${at}.push(${item.make(n)});`,
      () => `${at}.push(${item.make(n)}); ${at}.shift();`,
      () => `${at}.shift();`,
      () => `${at}.shift(); ${at}.shift();`,
      () => `${at}.pop();`,
      () => `if (${at}.length < ${limit}) ${at}.unshift(${item.make(n)});`,
      () => `if (${at}.length < ${limit}) ${at}[${at}.length] = ${item.make(n)};`,
      () => `if (${at}.length > 0) ${at}.push(${at}.shift());`,
      () => `if (${at}.length > 0 && ${at}.length < ${limit}) ${at}.push(${at}[0]);`,
      () => through(rng, item, `${at}.shift()`, n, (taken) => `${at}.push(${taken});`),
      () => `if (${at}.length < ${limit}) { ${at}.push(${item.make(n)}); ${through(rng, item, `${at}.at(-1)`, n)} }`,
      () => `if (${at}.length > 1) { let ${held} = ${at}[1]; ${at}.shift(); ${item.write(held, n)} }`,
      () => `if (${at}.length > 0) { let ${held} = ${at}[0]; ${at}.shift(); ${item.write(held, n)} }`,
    );
  };
  const writeWhole = (at: string, n: string) => {
    const held = rng.name();
    const order = `(a, b) => ${item.read('b')} - ${item.read('a')}`;
    return rng.oneOf(
      () => `${at} = ${make(n)};`,
      () => `${at}.reverse();`,
      () => `${at}.sort(${order});`,
      item.ordered && (() => `${at}.sort();`),
      () => `${at} = ${at}.toSorted(${order});`,
      () => `${at}.fill(${item.make(n)}${rng.pick(['', ', 1', ', 0, 1'])});`,
      () => `${at}.copyWithin(${rng.pick(['0, 1', '1, 0'])});`,
      () => `${at}.length = ${rng.pick(['0', `Math.min(${at}.length, 1)`])};`,
      () => `${at}.splice(${rng.pick([`${n} % 2, 1`, `0, ${n} % 3`, '-1', '1'])});`,
      () => `if (${at}.length < ${limit}) ${at}.splice(${n} % 2, ${rng.below(2)}, ${item.make(n)});`,
      () => `if (${at}.length < ${limit} - 1) ${at}.push(${item.make(n)}, ${item.make('1')});`,
      () => `${at} = ${at}.filter(${test()});`,
      () => `${at} = ${at}.map((${held}) => { ${item.write(held, n)} return ${held}; });`,
      () => `${at} = [...${at}, ${item.make(n)}].slice(-${capacity});`,
      () => `${at} = [${item.make(n)}].concat(${at}).slice(0, ${capacity});`,
      () => `const [, ...${held}] = ${at}; ${at} = ${held};`,
      () => `if (${at}.length > 0) ${at} = ${at}.with(0, ${item.make(n)});`,
      () => `while (${at}.length > ${rng.below(2)}) ${at}.${rng.pick(['pop', 'shift'])}();`,
      hasIdentity && (() => `const ${held} = ${at}.find(${test()}); ${at} = ${at}.filter((e) => e !== ${held});`),
    );
  };
  const [inside, ends] = { table: [75, 10], queue: [15, 80], list: [20, 30] }[style];

  return {
    family: 'array',
    item,
    json: item.json,
    is: (at) => `Array.isArray(${at})`,
    make,
    read: (at) => (rng.percent(style === 'list' ? 35 : 70) ? readEnds(at) : readMore(at)),
    write(at, n) {
      const roll = rng.below(100);
      return `{ ${(roll < inside ? writeInside : roll < inside + ends ? writeEnds : writeWhole)(at, n)} }`;
    },
  };
}
