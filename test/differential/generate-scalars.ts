import type { Rng } from './rng.js';

/**
 * A type of value, which writes the JavaScript that handles it. `at` is an assignable expression that holds such a
 * value, and `n` is a pure expression for a small whole number. Every type has finitely many values.
 */
export interface Shape {
  /** Values of two shapes with different families can be told apart by `is`. */
  family: string;
  is(at: string): string;
  /** An expression for a fresh value. */
  make(n: string): string;
  /** An expression for a small whole number that depends on the value. */
  read(at: string): string;
  /** A statement that changes the value. */
  write(at: string, n: string): string;
  /** For an array or a set, the shape of what `step.choose` takes from it. */
  item?: Shape;
  /** Whether `===` compares these values. */
  primitive?: boolean;
  /** Whether `write` only ever replaces the value, as for `immutable` collections. */
  persistent?: boolean;
  /** Whether `sort` puts these in order with no comparator. */
  ordered?: boolean;
  /** Whether `JSON.stringify` loses nothing of these values. */
  json?: boolean;
}

const TRAITS = { primitive: true, json: true };

export function counter(rng: Rng, modulus: number): Shape {
  return {
    ...TRAITS,
    ordered: true,
    family: 'number',
    is: (at) => `typeof ${at} === 'number'`,
    make: (n) => `(${n} % ${modulus})`,
    read: (at) => at,
    write: (at, n) =>
      rng.oneOf(
        () => `${at} = ${n} % ${modulus};`,
        () => `${at} = (${at} + 1) % ${modulus};`,
        () => `${at} = (${at} * 2 + ${n}) % ${modulus};`,
        () => `if (${at} < ${modulus - 1}) ${at}++;`,
        () => `if (${at} > 0) ${at} -= 1;`,
        () => `${at}++; ${at} %= ${modulus};`,
      ),
  };
}

export function flag(rng: Rng): Shape {
  return {
    ...TRAITS,
    family: 'boolean',
    is: (at) => `typeof ${at} === 'boolean'`,
    make: (n) => `(${n} % 2 === 1)`,
    read: (at) => `(${at} ? 1 : 0)`,
    write: (at, n) => rng.pick([`${at} = !${at};`, `${at} = ${n} % 2 === 1;`, `${at} ||= ${n} > 0;`]),
  };
}

function enumeration(rng: Rng, family: string, values: string, traits: Partial<Shape>): Shape {
  const make = (n: string) => `${values}[${n} % ${values.split(', ').length}]`;
  const read = (at: string) => `${values}.indexOf(${at})`;
  return {
    ...TRAITS,
    ...traits,
    family,
    is: (at) => `${values}.includes(${at})`,
    make,
    read,
    write: (at, n) => `${at} = ${make(rng.percent(50) ? n : `(${read(at)} + 1)`)};`,
  };
}

/** Neither list is in its sorted order, and some words look like numbers or like names that objects inherit. */
export function word(rng: Rng): Shape {
  const words = ["['idle', 'busy']", "['b', 'a', 'B']", "['9', '10', '']", "['size', 'length']", "['a,b', 'a', 'é']"];
  return enumeration(rng, 'string', rng.pick(words), { ordered: true });
}

function bigint(rng: Rng): Shape {
  // Beyond 2^53, where neighbours are equal as numbers.
  const base = rng.pick(['0n', '9007199254740992n']);
  return {
    primitive: true,
    family: 'bigint',
    is: (at) => `typeof ${at} === 'bigint'`,
    make: (n) => `(${base} + BigInt(${n} % 3))`,
    read: (at) => `Number(${at} - ${base})`,
    write: (at, n) => `${at} = ${base} + (${at} + BigInt(${n}) + 1n) % 3n;`,
  };
}

export function constant(value: 'null' | 'undefined'): Shape {
  return {
    primitive: true,
    family: value,
    is: (at) => `${at} === ${value}`,
    make: () => value,
    read: () => '0',
    write: (at) => `${at} = ${value};`,
  };
}

export function scalar(rng: Rng): Shape {
  const lookalikes = ["[1, '1', 1n]", "[0, false, '']", "[null, 'null', 'undefined']"];
  return rng.oneOf(
    () => counter(rng, 2),
    () => counter(rng, 3),
    () => counter(rng, 3),
    () => flag(rng),
    () => word(rng),
    () => word(rng),
    () => bigint(rng),
    () => enumeration(rng, 'number', rng.pick(['[10, 9, -1]', '[0.5, 0.25, 2 ** 32]']), { ordered: true }),
    () => enumeration(rng, 'mixed', rng.pick(lookalikes), { json: false }),
  );
}

/** A value that starts as `first` and may turn into the other kind: null or an object, a number or a list. */
export function either(rng: Rng, first: Shape, second: Shape): Shape {
  if (first.family === second.family || [first.family, second.family].includes('mixed')) return second;
  const make = (n: string) => `(${n} % 3 === 0 ? ${first.make(n)} : ${second.make(`(${n} + 2)`)})`;
  return {
    family: 'mixed',
    primitive: first.primitive && second.primitive,
    is: (at) => `(${first.is(at)} || ${second.is(at)})`,
    make,
    read: (at) => `(${first.is(at)} ? ${first.read(at)} : 1 + ${second.read(at)})`,
    write: (at, n) =>
      rng.oneOf(
        () => `${at} = ${make(n)};`,
        () => `${at} = ${first.is(at)} ? ${second.make(n)} : ${first.make(n)};`,
        () => `if (${first.is(at)}) ${at} = ${second.make(n)}; else { ${second.write(at, n)} }`,
        () => `if (${first.is(at)}) { ${first.write(at, n)} } else { ${second.write(at, n)} }`,
      ),
  };
}

/** `(v) => body(v)`, under a fresh name. */
export function lambda(rng: Rng, body: (name: string) => string): string {
  const name = rng.name();
  return `(${name}) => (${body(name)})`;
}

/** A test on one value, as a function. */
export const predicate = (rng: Rng, shape: Shape): string =>
  lambda(rng, (value) => `${shape.read(value)} % 2 === ${rng.below(2)}`);

/** Reads every item of an iterable, in a way that shows their order only if `ordered`. */
export function digest(rng: Rng, shape: Shape, items: string, ordered?: boolean): string {
  const [total, item] = [rng.name(), rng.name()];
  const next = `(${total} * ${ordered ? 2 : 1} + 1 + ${shape.read(item)}) % 7`;
  return rng.oneOf(
    () => `[...${items}].reduce((${total}, ${item}) => ${next}, 0)`,
    () => `(() => { let ${total} = 0; for (const ${item} of ${items}) ${total} = ${next}; return ${total}; })()`,
  );
}

/** Reads an expression that may be `undefined`, evaluating it once. */
export function peek(rng: Rng, shape: Shape, value: string): string {
  return `(${lambda(rng, (held) => `${held} === undefined ? 0 : 1 + ${shape.read(held)}`)})(${value})`;
}

/** Changes a value through a reference to it, if there is one, then runs `after`. */
export function through(rng: Rng, shape: Shape, value: string, n: string, after = (_held: string) => ''): string {
  const held = rng.name();
  return `let ${held} = ${value}; if (${held} !== undefined) { ${shape.write(held, n)} ${after(held)} }`;
}
