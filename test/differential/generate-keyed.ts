import { digest, peek, predicate, type Shape, through, word } from './generate-scalars.js';
import type { Rng } from './rng.js';

const isPlainObject = (at: string) =>
  `(typeof ${at} === 'object' && ${at} !== null && Object.getPrototypeOf(${at}) === Object.prototype)`;

/** An object with the fields `x` and `y`. If it `grows`, a third key comes and goes, or holds `undefined`. */
export function record(rng: Rng, x: Shape, y: Shape, grows: boolean): Shape {
  const make = (n: string) => {
    const fields = [`x: ${x.make(n)}`, `y: ${y.make(rng.pick([n, '0']))}`];
    return `{ ${(rng.percent(50) ? fields : fields.reverse()).join(', ')} }`;
  };
  return {
    family: 'object',
    json: x.json && y.json && !grows,
    is: isPlainObject,
    make: (n) => `(${make(n)})`,
    read: (at) =>
      rng.oneOf(
        () => x.read(`${at}.x`),
        () => y.read(`${at}.y`),
        () => `(({ x, y }) => ${x.read('x')} + ${y.read('y')})(${at})`,
        () => y.read(`({ ...${at} }).y`),
        grows && (() => rng.pick([`Number('z' in ${at})`, `Number(Object.hasOwn(${at}, 'z'))`, `(${at}.z ?? 2)`])),
        grows && (() => `Object.keys(${at}).length`),
      ),
    write(at, n) {
      const held = rng.name();
      if (grows && rng.percent(40)) {
        return rng.pick([
          `${at}.z = ${n} % 2;`,
          `${at}.z = undefined;`,
          `${at}.z ??= 1;`,
          `delete ${at}.z;`,
          `{ const { z: _, ...${held} } = ${at}; ${at} = ${held}; }`,
        ]);
      }
      return rng.oneOf(
        () => x.write(`${at}.x`, n),
        () => y.write(`${at}.y`, n),
        () => x.write(`${at}.x`, n),
        () => `{ const ${held} = ${at}; ${y.write(`${held}.y`, n)} }`,
        () => `${at} = ${make(n)};`,
        () => `${at} = { ...${at}, y: ${y.make(n)} };`,
        () => `Object.assign(${at}, { x: ${x.make(n)} });`,
        () => `{ const ${held} = ${at}; ${at} = ${make(n)}; ${at}.x = ${held}.x; }`,
      );
    },
  };
}

/** An object used as a map. */
export function dictionary(rng: Rng, value: Shape): Shape {
  const names = word(rng);
  const someName = () => names.make(`${rng.below(3)}`);
  const make = (n: string) => `(${n} % 2 === 0 ? {} : { [${names.make(n)}]: ${value.make(n)} })`;
  return {
    family: 'object',
    json: value.json,
    is: isPlainObject,
    make,
    read: (at) =>
      rng.oneOf(
        () => `Number(${someName()} in ${at})`,
        () => peek(rng, value, `${at}[${someName()}]`),
        () => digest(rng, names, `Object.keys(${at})`, true),
        () => digest(rng, value, `Object.values(${at})`, true),
        () => `Object.entries(${at}).length`,
        () => `(() => { for (const first in ${at}) return 1 + ${names.read('first')}; return 0; })()`,
      ),
    write(at, n) {
      const [name, held] = [names.make(n), rng.name()];
      return rng.oneOf(
        () => `${at}[${name}] = ${value.make(n)};`,
        () => `${at}[${name}] = ${value.make('1')};`,
        () => `delete ${at}[${name}];`,
        () => `for (const [k, e] of Object.entries(${at})) { delete ${at}[k]; ${at}[${name}] = e; }`,
        () => `if (${name} in ${at}) { ${value.write(`${at}[${name}]`, n)} }`,
        () => `${at}[${name}] ??= ${value.make('0')}; { ${value.write(`${at}[${name}]`, n)} }`,
        () => `${at} = { ...${at}, [${name}]: ${value.make(n)} };`,
        () => `Object.assign(${at}, ${make(n)});`,
        () => `${at} = Object.fromEntries(Object.entries(${at}).slice(1));`,
        () => `for (const ${held} of Object.keys(${at})) { ${value.write(`${at}[${held}]`, n)} }`,
        () => `for (const ${held} in ${at}) delete ${at}[${held}];`,
      );
    },
  };
}

export function set(rng: Rng, member: Shape): Shape {
  return {
    family: 'Set',
    item: member,
    is: (at) => `${at} instanceof Set`,
    make: (n) => `new Set(${n} % 2 === 0 ? [] : [${member.make(n)}])`,
    read: (at) =>
      rng.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${member.make(`${rng.below(3)}`)}))`,
        () => `Number(${at}.has(${member.make(`${rng.below(3)}`)}))`,
        () => digest(rng, member, `${at}${rng.pick(['', '.values()', '.keys()'])}`, true),
        () => `Array.from(${at}).filter(${predicate(rng, member)}).length`,
        () => `new Set(${at}).size`,
        () => peek(rng, member, `${at}.values().next().value`),
      ),
    write(at, n) {
      const [value, held] = [member.make(n), rng.name()];
      return rng.oneOf(
        () => `${at}.add(${value});`,
        () => `${at}.add(${value});`,
        () => `${at}.add(${value}).add(${member.make('1')});`,
        () => `${at}.delete(${value});`,
        () => `if (!${at}.delete(${value})) ${at}.add(${value});`,
        () => `if (${at}.has(${value})) ${at}.delete(${member.make('0')}); else ${at}.add(${value});`,
        () => `${at}.add(${value}); if (${at}.size > 2) ${at}.clear();`,
        () => `${at}.clear();`,
        () => `${at} = new Set([...${at}, ${value}]);`,
        () => `${at} = new Set([...${at}].filter(${predicate(rng, member)}));`,
        () => `for (const ${held} of ${at}) if (${member.read(held)} % 2 === 0) ${at}.delete(${held});`,
        () => `${at}.forEach((${held}) => { if (${member.read(held)} > 0) ${at}.delete(${held}); });`,
        !member.primitive && (() => `for (let ${held} of ${at}) { ${member.write(held, n)} }`),
        () => `{ const [${held}] = ${at}; ${at}.delete(${held}); }`,
      );
    },
  };
}

export function map(rng: Rng, name: Shape, value: Shape): Shape {
  const someName = () => name.make(`${rng.below(3)}`);
  return {
    family: 'Map',
    is: (at) => `${at} instanceof Map`,
    make: (n) => `new Map(${n} % 2 === 0 ? [] : [[${name.make(n)}, ${value.make(n)}]])`,
    read: (at) =>
      rng.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${someName()}))`,
        () => peek(rng, value, `${at}.get(${someName()})`),
        () => peek(rng, value, `${at}.get(${someName()})`),
        () => digest(rng, name, `${at}.keys()`, true),
        () => digest(rng, value, `${at}.values()`, true),
        () => `[...${at}].filter(([k, e]) => ${name.read('k')} === ${value.read('e')}).length`,
        () => `new Map(${at}).size`,
      ),
    write(at, n) {
      const [key, held, other] = [name.make(n), rng.name(), rng.name()];
      return `{ ${rng.oneOf(
        () => `${at}.set(${key}, ${value.make(n)});`,
        () => `${at}.set(${key}, ${value.make('1')});`,
        () => `${at}.set(${someName()}, ${value.make(n)}).delete(${key});`,
        () => `${at}.delete(${key});`,
        () => `if (!${at}.delete(${key})) ${at}.set(${key}, ${value.make('0')});`,
        () => `${at}.clear();`,
        () => through(rng, value, `${at}.get(${key})`, n, (got) => `${at}.set(${key}, ${got});`),
        () =>
          through(
            rng,
            value,
            `${at}.get(${key})`,
            n,
            (got) => `${at}.delete(${key}); ${at}.set(${someName()}, ${got});`,
          ),
        !value.primitive && (() => through(rng, value, `${at}.get(${key})`, n)),
        !value.primitive &&
          (() =>
            `if (!${at}.has(${key})) ${at}.set(${key}, ${value.make('0')}); ${through(rng, value, `${at}.get(${key})`, n)}`),
        !value.primitive && (() => `for (let ${held} of ${at}.values()) { ${value.write(held, n)} }`),
        () => `for (let [${other}, ${held}] of ${at}) { ${value.write(held, n)} ${at}.set(${other}, ${held}); }`,
        () => `${at}.forEach((${held}, ${other}) => { if (${value.read(held)} > 0) ${at}.delete(${other}); });`,
        () => `${at} = new Map([...${at}].filter(([k]) => ${name.read('k')} > 0));`,
        name.primitive && (() => `${at} = new Map(${at}).set(${key}, ${value.make(n)});`),
      )} }`;
    },
  };
}
