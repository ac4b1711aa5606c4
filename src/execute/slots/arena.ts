import { growTo, type Kernel, kernelOn, newMemory } from '../kernel.js';

const CACHE_LINE_BYTES = 64;
/** The kernel copies 16 bytes at a time, and may run over an array's end. */
const SPARE_BYTES = 16;
const GROWTH_STEP = 2 ** 22;
const LARGE_WORDS = 2 ** 24;
/** Up to here, any one array can still double within the 4 GiB of a WebAssembly memory. */
const ROOMY_BYTES = 2 ** 32 / 3;

/** Arrays that the kernel can work on. Nothing is freed before the whole, so an old array is never overwritten. */
export class Arena {
  readonly memory = newMemory();
  readonly kernel: Kernel = kernelOn(this.memory);
  readonly #arrays = new WeakSet<Int32Array>();
  #used = CACHE_LINE_BYTES;

  get isNearlyFull(): boolean {
    return this.#used > ROOMY_BYTES;
  }

  words(length: number): Int32Array {
    const start = this.#allocate(length * 4);
    const array = new Int32Array(this.memory.buffer, start, length);
    this.#arrays.add(array);
    return array;
  }

  doubles(length: number): Float64Array {
    const start = this.#allocate(length * 8);
    return new Float64Array(this.memory.buffer, start, length);
  }

  /** A copy with room for at least `needed` words. A small one grows far, as pages cost nothing until they are used. */
  grown(array: Int32Array, needed: number): Int32Array {
    const larger = this.words(Math.max(needed, array.length * (array.length < LARGE_WORDS ? 4 : 2)));
    larger.set(array);
    return larger;
  }

  holds(array: Int32Array): boolean {
    return this.#arrays.has(array);
  }

  /** Where word `index` of an array is. Given any other array's offset, the kernel would read nonsense. */
  addressOf(array: Int32Array, index: number): number {
    if (!this.holds(array)) throw new Error('the kernel was given an array from outside its arena');
    return array.byteOffset + index * 4;
  }

  #allocate(bytes: number): number {
    const start = this.#used;
    const end = start + Math.ceil((bytes + SPARE_BYTES) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    growTo(this.memory, Math.ceil(end / GROWTH_STEP) * GROWTH_STEP);
    this.#used = end;
    return start;
  }
}
