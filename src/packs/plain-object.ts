/**
 * Whether an object literal could have made this. Once the text of a step's code can get at a prototype, every class that
 * the model reaches is compared after each run. This gives none away, so a pack that asks here is spared that.
 */
export const isPlainObject = (thing: unknown): boolean =>
  typeof thing === 'object' && thing !== null && Object.getPrototypeOf(thing) === Object.prototype;
