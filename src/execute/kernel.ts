import { readFileSync } from 'node:fs';
import { endianness } from 'node:os';
import { messageOf, UserError } from '../support/errors.js';

/** A position in the kernel's memory: the `byteOffset` of an array there. */
type At = number;

/** The functions of src/kernel, which documents them. */
export interface Kernel {
  bindTrees(words: At, width: number, sparse: At, sparseMask: number): void;
  bindDerivations(slots: At, tests: At, spans: At, bounds: At, lists: At, cache: At, cacheMask: number): void;
  bindKeys(keys: At): void;
  bindWalks(walks: At, active: At, aside: At, atOnce: number, cut: At): void;
  bindEmitter(hits: At, pending: At, counts: At): void;
  bindSuccessors(records: At, owners: At, recordRoom: number, writes: At, writeRoom: number): void;
  walkActions(states: At, first: number, limit: number, roots: At, actions: number, guardIndex: At): number;
  walkCount(): number;
  walkProperty(states: At, count: number, root: number, expected: boolean, doubtful: At): number;
  emit(first: number, prints: At, ends: At): number;
  fillEnds(ends: At, states: number): void;
  sift(count: number, totals: At, moving: At, prints: At): number;
  buildSuccessors(sources: At, indices: At, count: number, into: At, prints: At): void;
  listParents(indices: At, count: number, ends: At, first: number, into: At): void;
  pack(states: At, prints: At, count: number, width: number, bits: number, piece: At): number;
  unpack(piece: At, width: number, states: At, prints: At): number;
  publish(
    brief: At,
    roots: At,
    actions: number,
    guardIndex: At,
    properties: At,
    count: number,
    constraint: number,
    judgesTerminal: boolean,
  ): void;
  expandKnown(brief: At, states: At, prints: At, count: number, ends: At, deferred: At, totals: At): number;
  bindTable(buckets: At, count: number, seed: number): void;
  has(high: number, low: number): number;
  add(high: number, low: number): number;
  dropRecent(prints: At, tags: At, count: number, recent: At, mask: number): number;
  dropKnown(prints: At, tags: At, count: number): number;
  addAll(prints: At, tags: At, count: number): number;
  lift(from: number, to: number, list: At): number;
  place(list: At, count: number, from: number, to: number, sizes: At, strayBytes: number): void;
  settleStrays(): void;
}

/** It is always of the shared kind, whose arrays stay valid when it grows. */
export interface KernelMemory {
  readonly buffer: SharedArrayBuffer;
  grow(pages: number): number;
}

/** TypeScript describes WebAssembly only together with the DOM. */
declare const WebAssembly: {
  Memory: new (limits: { initial: number; maximum: number; shared: true }) => KernelMemory;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Kernel };
};

const PAGE_BYTES = 2 ** 16;
/** Enough for a small search: unused pages cost nothing, while growing takes longer the more memories there are. */
const FIRST_PAGES = 128;
const MAX_PAGES = 2 ** 16;
const MOST_BALLAST = 2 ** 26;

let compiled: object | undefined;
/** The collector does not count shared memory, and would let old ones pile up. It counts these, which cost no pages. */
const ballast = new WeakMap<KernelMemory, ArrayBuffer>();

export function newMemory(): KernelMemory {
  if (endianness() !== 'LE') throw new UserError('everypath needs a little-endian processor');
  try {
    return new WebAssembly.Memory({ initial: FIRST_PAGES, maximum: MAX_PAGES, shared: true });
  } catch (error) {
    throw new UserError(
      `everypath needs WebAssembly, and got no memory for it (${messageOf(error)}). ` +
        'It reserves far more addresses than it uses, so lift any `ulimit -v`; --max-memory bounds a search',
    );
  }
}

/** Makes a memory at least this large. No other thread may grow it meanwhile. */
export function growTo(memory: KernelMemory, bytes: number): void {
  if (bytes <= memory.buffer.byteLength) return;
  // Growing by nothing catches up with what other threads did.
  const missing = Math.ceil(bytes / PAGE_BYTES) - memory.grow(0);
  if (missing <= 0) return;
  memory.grow(missing);
  const wanted = Math.min(bytes, MOST_BALLAST);
  if (wanted >= (ballast.get(memory)?.byteLength ?? 0) * 2) ballast.set(memory, new ArrayBuffer(wanted));
}

/** The kernel's code, which a new thread takes over together with all that has been optimised in it. */
export function kernelCode(): object {
  compiled ??= new WebAssembly.Module(readFileSync(new URL('../kernel/kernel.wasm', import.meta.url)));
  return compiled;
}

export function adoptKernelCode(code: object): void {
  compiled = code;
}

export function kernelOn(memory: KernelMemory): Kernel {
  return new WebAssembly.Instance(kernelCode(), { env: { memory } }).exports;
}
