import type { Parts } from './terms/term.js';

/** The key under which an object of the state gives up the draft that records what is done to it. */
export const DRAFT: unique symbol = Symbol('draft');

/** What code that only reads needs of a draft. None of it makes the order of insertion a part of the state. */
export interface Drafted {
  readonly facade: object;
  unorderedKeys(): (string | symbol)[];
  /** Reads one level, with every part opened. */
  read(): Parts;
}

/** For objects that are real in every way, and so cannot answer to `DRAFT`. */
export const draftsOfRealObjects = new WeakMap<object, Drafted>();

export function draftOf<Behind extends Drafted = Drafted>(object: object): Behind | undefined {
  const draft = (object as { [DRAFT]?: Drafted })[DRAFT];
  // An object may have inherited the key.
  return (draft?.facade === object ? draft : draftsOfRealObjects.get(object)) as Behind | undefined;
}

/** The keys of a record in their true order if the search keeps that, without asking it to. */
export function storedKeys(record: object): string[] {
  return (draftOf(record)?.unorderedKeys() ?? Object.keys(record)) as string[];
}

/** The keys of a record in an order that depends on them alone, for code that does not care how they came. */
export function sortedKeys(record: object): string[] {
  return storedKeys(record).sort();
}
