/**
 * The objects, functions, symbols and prototypes that existed before the search and that the model's code can reach.
 * A state holds one by its name, which is the same in every thread and process that loads the same model.
 */
export interface Constants {
  nameOf(thing: object | symbol): string | undefined;
  named(name: string): object | symbol | undefined;
  /** Whether an object has #private fields that the loader has not made visible. */
  hasHiddenFields(object: object): boolean;
  /** Whether some code may call the methods of `Map.prototype` or `Set.prototype` other than through an instance. */
  readonly callsBuiltInsDirectly: boolean;
}

export const NO_CONSTANTS: Constants = {
  nameOf: () => undefined,
  named: () => undefined,
  hasHiddenFields: () => false,
  callsBuiltInsDirectly: false,
};
