// Properties of built-ins that are replaced while user code runs, and only then.

interface Patch {
  object: Record<PropertyKey, unknown>;
  key: PropertyKey;
  make(original: unknown): unknown;
  original?: unknown;
  replacement?: unknown;
  /** Whether the object has the property itself, and not from its prototype. */
  isOwn?: boolean;
}

const patches: Patch[] = [];
let isPatched = false;

function apply(patch: Patch): void {
  const { object, key } = patch;
  const original = object[key];
  // Fake timers, for one, put another original there between searches.
  if (original !== patch.original) {
    patch.original = original;
    patch.replacement = patch.make(original);
  }
  patch.isOwn = Object.hasOwn(object, key);
  Reflect.set(object, key, patch.replacement);
}

function restore({ object, key, original, isOwn }: Patch): void {
  if (isOwn) Reflect.set(object, key, original);
  else Reflect.deleteProperty(object, key);
}

/** Replaces a property whenever user code is being run, which may be now. A replacement is made once for each original. */
export function patchDuringRuns<Holder extends object, Key extends keyof Holder>(
  object: Holder,
  key: Key,
  makeReplacement: (original: Holder[Key]) => Holder[Key],
): void {
  const patch: Patch = { object: object as Patch['object'], key, make: makeReplacement };
  patches.push(patch);
  if (isPatched) apply(patch);
}

/** Runs `body` with the patches in place. Nested calls cost nothing, so a search wraps many runs in one. */
export function withPatches<Result>(body: () => Result): Result {
  if (isPatched) return body();
  isPatched = true;
  patches.forEach(apply);
  try {
    return body();
  } finally {
    isPatched = false;
    for (let index = patches.length - 1; index >= 0; index--) restore(patches[index]);
  }
}

export function arePatchesOn(): boolean {
  return isPatched;
}
