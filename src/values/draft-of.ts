/** The key under which an object of the state gives up the draft that records what is done to it. */
export const DRAFT: unique symbol = Symbol('draft');

export interface Drafted {
  readonly facade: object;
  /** The own keys, read without depending on their order. */
  unorderedKeys(): (string | symbol)[];
}

export function draftOf<Behind extends Drafted = Drafted>(object: object): Behind | undefined {
  const draft = (object as { [DRAFT]?: Behind })[DRAFT];
  // An object may have inherited the key.
  return draft?.facade === object ? draft : undefined;
}
