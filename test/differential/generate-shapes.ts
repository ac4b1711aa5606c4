import { array } from './generate-arrays.js';
import type { Dice } from './generate-dice.js';
import { immutableMap, immutableRecord, immutableSet, sequence } from './generate-immutable.js';
import { dictionary, map, record, set } from './generate-keyed.js';
import { constant, counter, either, flag, type Shape, scalar, word } from './generate-scalars.js';

export interface ShapeOptions {
  immutable: boolean;
  declare(line: string): void;
}

/** A shape whose containers nest at most `depth` deep. */
export function anyShape(dice: Dice, depth: number, options: ShapeOptions): Shape {
  if (depth === 0) return scalar(dice);
  const inner = () => anyShape(dice, dice.percent(55) ? 0 : depth - 1, options);
  const capacity = () => 2 + dice.below(2);
  const plainKey = () =>
    dice.percent(20)
      ? dice.oneOf(
          () => record(dice, word(dice), flag(dice), false),
          () => array(dice, counter(dice, 2), 2, 'table'),
        )
      : scalar(dice);
  const immutableKey = () =>
    dice.percent(25) ? immutableRecord(dice, scalar(dice), flag(dice), options.declare) : scalar(dice);
  if (options.immutable && dice.percent(20)) {
    return dice.oneOf(
      () => sequence(dice, dice.pick(['List', 'List', 'Stack']), inner()),
      () => immutableSet(dice, dice.pick(['Set', 'OrderedSet']), immutableKey()),
      () => immutableMap(dice, dice.pick(['Map', 'OrderedMap']), immutableKey(), inner()),
      () => immutableRecord(dice, scalar(dice), scalar(dice), options.declare),
    );
  }
  const below = () => anyShape(dice, depth - 1, options);
  return dice.oneOf(
    () => array(dice, inner(), capacity(), 'table'),
    () => array(dice, inner(), capacity(), 'queue'),
    () => array(dice, inner(), capacity(), 'list'),
    () => array(dice, record(dice, inner(), flag(dice), dice.percent(20)), 2, dice.pick(['table', 'queue'])),
    () => record(dice, inner(), inner(), dice.percent(50)),
    () => dictionary(dice, inner()),
    () => set(dice, plainKey()),
    () => map(dice, plainKey(), inner()),
    () => either(dice, constant(dice.pick(['null', 'undefined'])), below()),
    () => either(dice, below(), below()),
  );
}

/** The depth of a field of the state. */
export const TOP = 3;

/** One field that takes hundreds of values by itself. */
export function wideShape(dice: Dice): Shape {
  return dice.oneOf(
    () => counter(dice, 300 + dice.below(300)),
    () => array(dice, counter(dice, 3), 5, 'queue'),
    () => set(dice, counter(dice, 8)),
    () => map(dice, counter(dice, 4), counter(dice, 3)),
  );
}
