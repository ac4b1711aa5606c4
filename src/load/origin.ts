import type { AnyModel } from '../model/spec.js';
import { sourcesOf } from './sources.js';

/** The files that a model and its plugins came from, which is how another thread or machine gets them. */
export interface Origin {
  model: string;
  plugins: string[];
  /** What those files and their imports said when they were loaded. They may have been edited since. */
  texts?: string[];
}

const origins = new WeakMap<object, { file: string; texts: string[] }>();

export function noteOrigin(loaded: object, file: string): void {
  if (!origins.has(loaded)) origins.set(loaded, { file, texts: [...sourcesOf({ model: file, plugins: [] }).values()] });
}

/** Nothing, if the model or one of the plugins did not come from `loadModel` or `loadPlugins`. */
export function originOf(model: AnyModel, invariants: readonly unknown[] = []): Origin | undefined {
  const found = [model, ...invariants.flat(Infinity)].map((each) => origins.get(each as object));
  if (!found.every((origin) => origin !== undefined)) return undefined;
  const plugins = [...new Set(found.slice(1).map(({ file }) => file))];
  return { model: found[0].file, plugins, texts: [...new Set(found.flatMap(({ texts }) => texts))] };
}
