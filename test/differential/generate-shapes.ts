import { array } from './generate-arrays.js';
import { immutableMap, immutableRecord, immutableSet, sequence } from './generate-immutable.js';
import { dictionary, map, record, set } from './generate-keyed.js';
import { constant, counter, either, flag, type Shape, scalar, word } from './generate-scalars.js';
import type { Rng } from './rng.js';

export interface ShapeOptions {
  immutable: boolean;
  declare(line: string): void;
}

/** A shape whose containers nest at most `depth` deep. */
export function anyShape(rng: Rng, depth: number, options: ShapeOptions): Shape {
  if (depth === 0) return scalar(rng);
  const inner = () => anyShape(rng, rng.percent(55) ? 0 : depth - 1, options);
  const capacity = () => 2 + rng.below(2);
  const plainKey = () =>
    rng.percent(20)
      ? rng.oneOf(
          () => record(rng, word(rng), flag(rng), false),
          () => array(rng, counter(rng, 2), 2, 'table'),
        )
      : scalar(rng);
  const immutableKey = () =>
    rng.percent(25) ? immutableRecord(rng, scalar(rng), flag(rng), options.declare) : scalar(rng);
  if (options.immutable && rng.percent(20)) {
    return rng.oneOf(
      () => sequence(rng, rng.pick(['List', 'List', 'Stack']), inner()),
      () => immutableSet(rng, rng.pick(['Set', 'OrderedSet']), immutableKey()),
      () => immutableMap(rng, rng.pick(['Map', 'OrderedMap']), immutableKey(), inner()),
      () => immutableRecord(rng, scalar(rng), scalar(rng), options.declare),
    );
  }
  const below = () => anyShape(rng, depth - 1, options);
  return rng.oneOf(
    () => array(rng, inner(), capacity(), 'table'),
    () => array(rng, inner(), capacity(), 'queue'),
    () => array(rng, inner(), capacity(), 'list'),
    () => array(rng, record(rng, inner(), flag(rng), rng.percent(20)), 2, rng.pick(['table', 'queue'])),
    () => record(rng, inner(), inner(), rng.percent(50)),
    () => dictionary(rng, inner()),
    () => set(rng, plainKey()),
    () => map(rng, plainKey(), inner()),
    () => either(rng, constant(rng.pick(['null', 'undefined'])), below()),
    () => either(rng, below(), below()),
  );
}

/** The depth of a field of the state. */
export const TOP = 3;

/** One field that takes hundreds of values by itself. */
export function wideShape(rng: Rng): Shape {
  return rng.oneOf(
    () => counter(rng, 300 + rng.below(300)),
    () => array(rng, counter(rng, 3), 5, 'queue'),
    () => set(rng, counter(rng, 8)),
    () => map(rng, counter(rng, 4), counter(rng, 3)),
  );
}
