// Properties of built-ins that are replaced while user code runs, and only then.
import { syncBuiltinESMExports } from 'node:module';
import os, { uptime } from 'node:os';
import { clearTimeout, setTimeout } from 'node:timers';

export interface PatchOptions {
  /** Also while users' files load, so that what they capture is the replacement. */
  whileLoading?: boolean;
  /** Replaces the property's getter, not its value. */
  isGetter?: boolean;
}

class Patch {
  #users = 0;
  #original: unknown;
  #replacement: unknown;
  #isOwn = false;

  constructor(
    readonly object: Record<PropertyKey, unknown>,
    readonly key: PropertyKey,
    readonly make: (original: never) => unknown,
    readonly options: PatchOptions,
  ) {}

  apply(): void {
    if (this.#users++ > 0) return;
    const original = this.#read();
    // Fake timers, for one, put another original there between searches.
    if (original !== this.#original) {
      this.#original = original;
      this.#replacement = this.make(original as never);
    }
    this.#isOwn = Object.hasOwn(this.object, this.key);
    if (original !== undefined) this.#write(this.#replacement);
  }

  restore(): void {
    // What other code has put there since is not ours to undo.
    if (--this.#users > 0 || this.#read() !== this.#replacement) return;
    if (this.#isOwn) this.#write(this.#original);
    else Reflect.deleteProperty(this.object, this.key);
  }

  #read(): unknown {
    return this.options.isGetter ? Object.getOwnPropertyDescriptor(this.object, this.key)?.get : this.object[this.key];
  }

  #write(value: unknown): void {
    if (this.options.isGetter) Reflect.defineProperty(this.object, this.key, { get: value as () => unknown });
    else Reflect.set(this.object, this.key, value);
  }
}

const IMPORTS_PATCHED_MS = 500;

const patches: Patch[] = [];
let isRunning = false;
let unpatching: NodeJS.Timeout | undefined;

/** Named imports of Node's modules follow only when told to, which is too slow to do around each slice of a search. */
function patchImportsForAWhile(): void {
  // Other code may have told them meanwhile.
  if (unpatching && uptime === os.uptime) return;
  syncBuiltinESMExports();
  unpatching ??= setTimeout(restoreImports, IMPORTS_PATCHED_MS).unref();
}

/** For the end of a search, after which other code should find nothing patched. */
export function restoreImports(): void {
  clearTimeout(unpatching);
  unpatching = undefined;
  syncBuiltinESMExports();
}

/** Replaces a property whenever user code is being run, which may be now. A replacement is made once for each original. */
export function patchDuringRuns<Holder extends object, Key extends keyof Holder>(
  object: Holder,
  key: Key,
  makeReplacement: (original: Holder[Key]) => Holder[Key],
  options: PatchOptions = {},
): void {
  const patch = new Patch(object as Patch['object'], key, makeReplacement, options);
  patches.push(patch);
  if (isRunning) patch.apply();
  else if (unpatching) restoreImports();
}

/** Runs `body` with the patches in place. Nested calls cost nothing, so a search wraps many runs in one. */
export function withPatches<Result>(body: () => Result): Result {
  if (isRunning) return body();
  isRunning = true;
  for (const patch of patches) patch.apply();
  patchImportsForAWhile();
  try {
    return body();
  } finally {
    endPatches();
  }
}

export async function withLoadingPatches<Result>(load: () => Promise<Result>): Promise<Result> {
  const early = patches.filter(({ options }) => options.whileLoading);
  for (const patch of early) patch.apply();
  syncBuiltinESMExports();
  try {
    return await load();
  } finally {
    for (const patch of early.reverse()) patch.restore();
    restoreImports();
  }
}

/** Also for after a body that was terminated, which skips `finally`. */
export function endPatches(): void {
  if (!isRunning) return;
  isRunning = false;
  for (let index = patches.length - 1; index >= 0; index--) patches[index].restore();
}

export function arePatchesOn(): boolean {
  return isRunning;
}
