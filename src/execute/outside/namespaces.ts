// A namespace is an object of which code reaches only the members that it names: a module, `Math`, `process.env`.
import { createRequire, isBuiltin } from 'node:module';
import { types } from 'node:util';
import { internalsOf } from './inspector.js';
import { isObject, ownValue } from './members.js';

const load = createRequire(import.meta.url);
const builtIns = new WeakSet<object>();
let modulesSeen = 0;

/** The language's and Node's own globals are hidden from enumeration, or are made on first use. */
export function isBuiltInGlobal(global: object, name: string): boolean {
  const descriptor = Object.getOwnPropertyDescriptor(global, name);
  return descriptor !== undefined && (!descriptor.enumerable || descriptor.get !== undefined);
}

/** Takes note of the built-in modules that have been loaded since the last call. */
export function findBuiltIns(): void {
  const loaded: string[] = Reflect.get(process, 'moduleLoadList');
  for (const entry of loaded.slice(modulesSeen)) {
    const specifier = entry.replace('NativeModule ', 'node:');
    if (isBuiltin(specifier)) builtIns.add(load(specifier));
  }
  modulesSeen = loaded.length;
  for (const object of [globalThis, process, process.env, console, Math, JSON, Reflect]) builtIns.add(object);
}

export const isBuiltInNamespace = (object: object): boolean => builtIns.has(object);

/** Vitest and compilers to CommonJS make look-alikes of module namespaces. */
export function isModule(object: object): boolean {
  if (types.isModuleNamespaceObject(object)) return true;
  if (!types.isProxy(object)) {
    return ownValue(object, Symbol.toStringTag) === 'Module' || ownValue(object, '__esModule') === true;
  }
  const { Target } = internalsOf(object);
  return isObject(Target) && isModule(Target);
}

export function memberOf(namespace: object, key: string): unknown {
  try {
    return Reflect.get(namespace, key);
  } catch {
    // An export that is not initialised yet, or a getter that needs an instance.
    return undefined;
  }
}
