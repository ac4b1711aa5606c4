// Generated code knows the `immutable` package as `I`.

import { digest, peek, predicate, type Shape } from './generate-scalars.js';
import type { Rng } from './rng.js';

/** Plain values inside an immutable collection may not change in place, so those are replaced. */
function updater(rng: Rng, item: Shape, n: string): string {
  if (!item.primitive && !item.persistent) return `() => ${item.make(n)}`;
  const held = rng.name();
  return `(${held}) => { ${item.write(held, n)} return ${held}; }`;
}

export function sequence(rng: Rng, kind: 'List' | 'Stack', item: Shape): Shape {
  const isList = kind === 'List';
  return {
    family: kind,
    persistent: true,
    is: (at) => `I.${kind}.is${kind}(${at})`,
    make: (n) => `I.${kind}(${n} % 2 === 0 ? [] : [${item.make(n)}])`,
    read: (at) =>
      rng.oneOf(
        () => `${at}.size`,
        () => peek(rng, item, `${at}.${rng.pick(['first()', 'last()', 'get(1)'])}`),
        () => digest(rng, item, at, true),
        () => `${at}.count(${predicate(rng, item)})`,
        item.primitive && (() => `Number(${at}.equals(I.${kind}([${item.make('1')}])))`),
      ),
    write: (at, n) =>
      rng.oneOf(
        () => `if (${at}.size < 2) ${at} = ${at}.push(${item.make(n)});`,
        () => `${at} = ${at}.unshift(${item.make(n)}).slice(0, 2);`,
        () => `${at} = ${at}.${rng.pick(['pop', 'shift', 'reverse', 'clear'])}();`,
        () => `${at} = ${at}.filter(${predicate(rng, item)});`,
        () => `${at} = ${at}.map(${updater(rng, item, n)});`,
        isList && (() => `${at} = ${at}.set(0, ${item.make(n)});`),
        isList && (() => `if (${at}.size > 0) ${at} = ${at}.update(0, ${updater(rng, item, n)});`),
        isList && (() => `${at} = ${at}.withMutations((list) => { list.shift(); list.push(${item.make(n)}); });`),
      ),
  };
}

export function immutableSet(rng: Rng, kind: 'Set' | 'OrderedSet', member: Shape): Shape {
  const ordered = kind === 'OrderedSet';
  return {
    family: 'immutable set',
    persistent: true,
    is: (at) => `I.Set.isSet(${at})`,
    make: (n) => `I.${kind}(${n} % 2 === 0 ? [] : [${member.make(n)}, ${member.make('0')}])`,
    read: (at) =>
      rng.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${member.make(`${rng.below(3)}`)}))`,
        () => digest(rng, member, at, ordered),
        () => `Number(${at}.isSubset([${member.make('0')}, ${member.make('1')}]))`,
      ),
    write: (at, n) =>
      rng.oneOf(
        () => `${at} = ${at}.add(${member.make(n)});`,
        () => `${at} = ${at}.add(${member.make(n)});`,
        () => `${at} = ${at}.delete(${member.make(n)});`,
        () => `${at} = ${at}.${rng.pick(['union', 'subtract'])}([${member.make(n)}, ${member.make('2')}]);`,
        () => `${at} = ${at}.filter(${predicate(rng, member)});`,
        ordered && (() => `${at} = ${at}.${rng.pick(['rest', 'reverse'])}();`),
      ),
  };
}

export function immutableMap(rng: Rng, kind: 'Map' | 'OrderedMap', name: Shape, value: Shape): Shape {
  const ordered = kind === 'OrderedMap';
  return {
    family: 'immutable map',
    persistent: true,
    is: (at) => `I.Map.isMap(${at})`,
    make: (n) => `I.${kind}(${n} % 2 === 0 ? [] : [[${name.make(n)}, ${value.make(n)}]])`,
    read: (at) =>
      rng.oneOf(
        () => `${at}.size`,
        () => `Number(${at}.has(${name.make(`${rng.below(3)}`)}))`,
        () => peek(rng, value, `${at}.get(${name.make(`${rng.below(3)}`)})`),
        () => digest(rng, name, `${at}.keys()`, ordered),
        () => digest(rng, value, `${at}.values()`, ordered),
      ),
    write: (at, n) =>
      rng.oneOf(
        () => `${at} = ${at}.set(${name.make(n)}, ${value.make(rng.pick([n, '1']))});`,
        () => `${at} = ${at}.setIn([${name.make(n)}], ${value.make('0')});`,
        () => `${at} = ${at}.delete(${name.make(n)});`,
        () => `if (${at}.has(${name.make(n)})) ${at} = ${at}.update(${name.make(n)}, ${updater(rng, value, n)});`,
        () => `${at} = ${at}.merge([[${name.make(n)}, ${value.make(n)}]]);`,
        () => `${at} = ${at}.filter(${predicate(rng, value)});`,
      ),
  };
}

/** `declare` puts the record's factory at the top of the generated file. Defaults are shared, so both are scalars. */
export function immutableRecord(rng: Rng, x: Shape, y: Shape, declare: (line: string) => void): Shape {
  const factory = `Record_${rng.name()}`;
  declare(`const ${factory} = I.Record({ x: ${x.make('0')}, y: ${y.make('0')} });`);
  return {
    family: factory,
    persistent: true,
    is: (at) => `${at} instanceof ${factory}`,
    make: (n) => `${factory}({ x: ${x.make(n)} })`,
    read: (at) => rng.pick([x.read(`${at}.x`), y.read(`${at}.get('y')`)]),
    write: (at, n) =>
      rng.oneOf(
        () => `${at} = ${at}.set('x', ${x.make(n)});`,
        () => `${at} = ${at}.update('y', ${updater(rng, y, n)});`,
        () => `${at} = ${at}.merge({ y: ${y.make(n)} });`,
        () => `${at} = ${at}.remove('x');`,
      ),
  };
}
