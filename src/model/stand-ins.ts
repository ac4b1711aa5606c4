const standIns = new WeakMap<object, Record<string, unknown>>();

/**
 * The engine's own closures and caches are hidden from the check of what a model reaches outside its state.
 * This tells that check what of the user's lies behind one, by name.
 */
export function standingFor<Thing extends object>(behind: Record<string, unknown>, thing: Thing): Thing {
  standIns.set(thing, behind);
  return thing;
}

export const behindStandIn = (thing: object): Record<string, unknown> | undefined => standIns.get(thing);

const holders = new WeakSet<object>();

/** A stand-in behind which a part of the initial state stays state, where a variable would make it a constant. */
export function holdingInitialState<Thing extends object>(behind: Record<string, unknown>, thing: Thing): Thing {
  holders.add(thing);
  return standingFor(behind, thing);
}

export const holdsInitialState = (thing: object): boolean => holders.has(thing);
