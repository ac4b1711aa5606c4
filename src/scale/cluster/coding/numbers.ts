// Writes and reads the lists of kernel/cluster/numbers.ts. Every array here is of the scratch memory.

import type { Scratch } from './scratch.js';

/** No number takes more. */
export const MOST_NUMBER_BYTES = 7;

export const bitsFor = (values: number): number => (values > 1 ? 32 - Math.clz32(values - 1) : 0);

class Cursor {
  protected at = 0;

  constructor(
    readonly scratch: Scratch,
    protected readonly buffer: Buffer,
  ) {}

  get address(): number {
    return this.buffer.byteOffset + this.at;
  }

  /** The kernel gives its addresses as signed numbers. */
  protected moveTo(address: number): void {
    this.at = (address >>> 0) - this.buffer.byteOffset;
    if (this.at > this.buffer.length) throw new Error('a list of numbers runs over its end');
  }
}

export class Encoder extends Cursor {
  constructor(scratch: Scratch, mostBytes: number) {
    super(scratch, scratch.bytes(mostBytes + 64));
  }

  word(value: number): void {
    this.at = this.buffer.writeInt32LE(value, this.at);
  }

  bytes({ buffer, byteOffset, byteLength }: ArrayBufferView): void {
    this.word(byteLength);
    this.buffer.set(new Uint8Array(buffer, byteOffset, byteLength), this.at);
    this.at += byteLength;
  }

  /** Each is below two to the power of `bits`. */
  fixed({ byteOffset, length }: Int32Array, bits: number): void {
    this.moveTo(this.scratch.kernel.writeFixed(byteOffset, length, bits, this.address));
  }

  /** `bySteps` suits numbers that mostly rise. */
  numbers({ byteOffset, length }: Int32Array, bySteps = false): void {
    this.word(length);
    this.moveTo(this.scratch.kernel.writeRice(byteOffset, length, bySteps, this.address));
  }

  /** A copy. */
  finish(): Uint8Array {
    return new Uint8Array(this.buffer.subarray(0, this.at));
  }
}

export class Decoder extends Cursor {
  constructor(scratch: Scratch, bytes: Uint8Array) {
    super(scratch, scratch.bytes(bytes.length));
    this.buffer.set(bytes);
  }

  word(): number {
    this.at += 4;
    return this.buffer.readInt32LE(this.at - 4);
  }

  bytes(): Buffer {
    const length = this.word();
    this.moveTo(this.address + length);
    return this.buffer.subarray(this.at - length, this.at);
  }

  /** Passes over the list, and gives its address. */
  fixed(count: number, bits: number): number {
    const { address } = this;
    this.moveTo(address + Math.ceil((count * bits) / 8));
    return address;
  }

  numbers(bySteps = false): Int32Array {
    const numbers = this.scratch.words(this.word());
    this.moveTo(this.scratch.kernel.readRice(this.address, numbers.length, bySteps, numbers.byteOffset));
    return numbers;
  }
}
