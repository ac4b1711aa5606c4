import type { Dice } from './generate-dice.js';
import { digest, peek, predicate, type Shape, through, word } from './generate-scalars.js';

const isPlainObject = (at: string) =>
  `(typeof ${at} === 'object' && ${at} !== null && Object.getPrototypeOf(${at}) === Object.prototype)`;

/** An object with the fields `x` and `y`. If it `grows`, a third key comes and goes, or holds `undefined`. */
export function record(dice: Dice, x: Shape, y: Shape, grows: boolean): Shape {
  const make = (n: string) => {
    const fields = [`x: ${x.make(n)}`, `y: ${y.make(dice.pick([n, '0']))}`];
    return `{ ${(dice.percent(50) ? fields : fields.reverse()).join(', ')} }`;
  };
  return {
    family: 'object',
    json: x.json && y.json && !grows,
    is: isPlainObject,
    make: (n) => `(${make(n)})`,
    read: (at) =>
      dice.oneOf(
        () => x.read(`${at}.x`),
        () => y.read(`${at}.y`),
        () => `(({ x, y }) => ${x.read('x')} + ${y.read('y')})(${at})`,
        () => y.read(`({ ...${at} }).y`),
        grows && (() => dice.pick([`Number('z' in ${at})`, `Number(Object.hasOwn(${at}, 'z'))`, `(${at}.z ?? 2)`])),
        grows && (() => `Object.keys(${at}).length`),
      ),
    write(at, n) {
      const held = dice.name();
      if (grows && dice.percent(40)) {
        return dice.pick([
          `${at}.z = ${n} % 2;`,
          `${at}.z = undefined;`,
          `${at}.z ??= 1;`,
          `delete ${at}.z;`,
          `{ const { z: _, ...${held} } = ${at}; ${at} = ${held}; }`,
        ]);
      }
      return dice.oneOf(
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
export function dictionary(dice: Dice, value: Shape): Shape {
  const names = word(dice);
  const someName = () => names.make(`${dice.below(3)}`);
  const make = (n: string) => `(${n} % 2 === 0 ? {} : { [${names.make(n)}]: ${value.make(n)} })`;
  return {
    family: 'object',
    json: value.json,
    is: isPlainObject,
    make,
    read: (at) =>
      dice.oneOf(
        () => `Number(${someName()} in ${at})`,
        () => peek(dice, value, `${at}[${someName()}]`),
        () => digest(dice, names, `Object.keys(${at})`, true),
        () => digest(dice, value, `Object.values(${at})`, true),
        () => `Object.entries(${at}).length`,
        () => `(() => { for (const first in ${at}) return 1 + ${names.read('first')}; return 0; })()`,
      ),
    write(at, n) {
      const [name, held] = [names.make(n), dice.name()];
      return dice.oneOf(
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

export function set(dice: Dice, member: Shape): Shape {
  return {
    family: 'Set',
    item: member,
    is: (at) => `${at} instanceof Set`,
    make: (n) => `new Set(${n} % 2 === 0 ? [] : [${member.make(n)}])`,
    read: (at) =>
      dice.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${member.make(`${dice.below(3)}`)}))`,
        () => `Number(${at}.has(${member.make(`${dice.below(3)}`)}))`,
        () => digest(dice, member, `${at}${dice.pick(['', '.values()', '.keys()'])}`, true),
        () => `Array.from(${at}).filter(${predicate(dice, member)}).length`,
        () => `new Set(${at}).size`,
        () => peek(dice, member, `${at}.values().next().value`),
      ),
    write(at, n) {
      const [value, held] = [member.make(n), dice.name()];
      return dice.oneOf(
        () => `${at}.add(${value});`,
        () => `${at}.add(${value});`,
        () => `${at}.add(${value}).add(${member.make('1')});`,
        () => `${at}.delete(${value});`,
        () => `if (!${at}.delete(${value})) ${at}.add(${value});`,
        () => `if (${at}.has(${value})) ${at}.delete(${member.make('0')}); else ${at}.add(${value});`,
        () => `${at}.add(${value}); if (${at}.size > 2) ${at}.clear();`,
        () => `${at}.clear();`,
        () => `${at} = new Set([...${at}, ${value}]);`,
        () => `${at} = new Set([...${at}].filter(${predicate(dice, member)}));`,
        () => `for (const ${held} of ${at}) if (${member.read(held)} % 2 === 0) ${at}.delete(${held});`,
        () => `${at}.forEach((${held}) => { if (${member.read(held)} > 0) ${at}.delete(${held}); });`,
        !member.primitive && (() => `for (let ${held} of ${at}) { ${member.write(held, n)} }`),
        () => `{ const [${held}] = ${at}; ${at}.delete(${held}); }`,
      );
    },
  };
}

export function map(dice: Dice, name: Shape, value: Shape): Shape {
  const someName = () => name.make(`${dice.below(3)}`);
  return {
    family: 'Map',
    is: (at) => `${at} instanceof Map`,
    make: (n) => `new Map(${n} % 2 === 0 ? [] : [[${name.make(n)}, ${value.make(n)}]])`,
    read: (at) =>
      dice.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${someName()}))`,
        () => peek(dice, value, `${at}.get(${someName()})`),
        () => peek(dice, value, `${at}.get(${someName()})`),
        () => digest(dice, name, `${at}.keys()`, true),
        () => digest(dice, value, `${at}.values()`, true),
        () => `[...${at}].filter(([k, e]) => ${name.read('k')} === ${value.read('e')}).length`,
        () => `new Map(${at}).size`,
      ),
    write(at, n) {
      const [key, held, other] = [name.make(n), dice.name(), dice.name()];
      return `{ ${dice.oneOf(
        () => `${at}.set(${key}, ${value.make(n)});`,
        () => `${at}.set(${key}, ${value.make('1')});`,
        () => `${at}.set(${someName()}, ${value.make(n)}).delete(${key});`,
        () => `${at}.delete(${key});`,
        () => `if (!${at}.delete(${key})) ${at}.set(${key}, ${value.make('0')});`,
        () => `${at}.clear();`,
        () => through(dice, value, `${at}.get(${key})`, n, (got) => `${at}.set(${key}, ${got});`),
        () =>
          through(
            dice,
            value,
            `${at}.get(${key})`,
            n,
            (got) => `${at}.delete(${key}); ${at}.set(${someName()}, ${got});`,
          ),
        !value.primitive && (() => through(dice, value, `${at}.get(${key})`, n)),
        !value.primitive &&
          (() =>
            `if (!${at}.has(${key})) ${at}.set(${key}, ${value.make('0')}); ${through(dice, value, `${at}.get(${key})`, n)}`),
        !value.primitive && (() => `for (let ${held} of ${at}.values()) { ${value.write(held, n)} }`),
        () => `for (let [${other}, ${held}] of ${at}) { ${value.write(held, n)} ${at}.set(${other}, ${held}); }`,
        () => `${at}.forEach((${held}, ${other}) => { if (${value.read(held)} > 0) ${at}.delete(${other}); });`,
        () => `${at} = new Map([...${at}].filter(([k]) => ${name.read('k')} > 0));`,
        name.primitive && (() => `${at} = new Map(${at}).set(${key}, ${value.make(n)});`),
      )} }`;
    },
  };
}
