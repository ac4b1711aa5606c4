// A search sorts what no code reads the order of. People do read it, so what they see comes from an exact run.

import { types } from 'node:util';
import { Interpreter, type Transition } from '../../execute/interpreter.js';
import { watchingAmbient } from '../../execute/outside/ambient.js';
import type { Program } from '../../model/program.js';
import { ModelError } from '../../support/errors.js';
import { isValueCollection, ValueMap } from '../../values/collections.js';
import { thaw } from '../../values/copy.js';
import { type Arrange, FieldOrders, ORDERS_OF_VALUES } from '../../values/field-order.js';
import { isValue } from '../../values/value.js';
import type { Walk } from '../narrate.js';

/** By then a path has made a record of nearly every kind. */
const MOST_STEPS = 300;
const MOST_OBJECTS = 100_000;

const exactInterpreters = new WeakMap<Program, Interpreter>();

export function exactInterpreterOf(program: Program): Interpreter {
  if (!exactInterpreters.has(program)) exactInterpreters.set(program, Interpreter.exact(program));
  return exactInterpreters.get(program) as Interpreter;
}

/** Takes these steps, as far as they go. */
export function walkOn(
  interpreter: Interpreter,
  initial: number,
  steps: readonly Pick<Transition, 'action' | 'picks'>[],
): Walk {
  const transitions: Transition[] = [];
  try {
    watchingAmbient(() => {
      for (const { action, picks } of steps) {
        const transition = interpreter.step((transitions.at(-1) ?? interpreter.starts[initial]).state, action, picks);
        if (!transition) break;
        transitions.push(transition);
      }
    });
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
  }
  return { initial, transitions };
}

/** Runs none of the user's code, as an accessor or an iterator would. */
function contentsOf(object: object): unknown[] {
  if (types.isMap(object)) return [...Map.prototype.entries.call(object)].flat();
  if (types.isSet(object)) return [...Set.prototype.values.call(object)];
  if (isValueCollection(object)) return object instanceof ValueMap ? [...object.values()] : [];
  return Object.values(Object.getOwnPropertyDescriptors(object)).map(({ value }) => value);
}

function ordersIn(given: Interpreter, { initial, transitions }: Walk): FieldOrders {
  const interpreter = given.orders.keepsAll ? given : exactInterpreterOf(given.program);
  const first = transitions.slice(0, MOST_STEPS);
  const steps = interpreter === given ? first : walkOn(interpreter, initial, first).transitions;
  const orders = new FieldOrders(ORDERS_OF_VALUES);
  const seen = new Set<unknown>();
  const learn = (...things: unknown[]): void => {
    for (const thing of things) {
      if (typeof thing !== 'object' || thing === null || seen.has(thing) || seen.size >= MOST_OBJECTS) continue;
      seen.add(thing);
      if (isValue(thing) || types.isProxy(thing) || ArrayBuffer.isView(thing)) continue;
      if (!Array.isArray(thing)) orders.note(Object.keys(thing));
      for (const inner of contentsOf(thing)) things.push(inner);
    }
  };
  learn(thaw(interpreter.store, interpreter.starts[initial].state));
  for (const { choices, events, state } of steps) {
    learn(thaw(interpreter.store, state), choices, ...events.map(({ args }) => args));
  }
  return orders;
}

/** Gives each record the order of the first one with its fields that a walk met. It looks only when first asked. */
export function arrangerFor(interpreter: Interpreter, walk: Walk): Arrange {
  let orders: FieldOrders | undefined;
  return (names) => {
    orders ??= ordersIn(interpreter, walk);
    return orders.of(names);
  };
}
