import { Interpreter } from '../execute/interpreter.js';
import { compile } from '../model/program.js';
import type { Model } from '../model/spec.js';

/** Gives a function that makes a new copy of a model's first state. Its constants stay themselves. */
export function initialStateOf<State>(model: Model<State>): () => State {
  const interpreter = Interpreter.exact(compile(model));
  return () => interpreter.modelOf(interpreter.starts[0].state) as State;
}
