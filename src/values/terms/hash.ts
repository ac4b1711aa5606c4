/** MurmurHash3's finalizer: every input bit reaches every output bit. */
function scramble(word: number): number {
  let bits = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return bits ^ (bits >>> 16);
}

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);

/** A running 64-bit hash in two words. It depends on content alone, so every thread and machine agrees. */
export class Hasher {
  high = 0;
  low = 0;

  start(high: number, low: number): this {
    this.high = 0x243f6a88;
    this.low = 0x13198a2e;
    return this.add(high, low);
  }

  /** Three Feistel rounds permute all 64 bits, so no earlier input is forgotten. */
  add(high: number, low: number): this {
    let left = this.high ^ high;
    let right = this.low ^ low;
    right ^= scramble((left + 0x3707344a) | 0);
    left ^= scramble((right + 0x299f31d0) | 0);
    this.low = right ^ scramble((left + 0x082efa98) | 0);
    this.high = left;
    return this;
  }

  addText(text: string): this {
    this.add(text.length, 1);
    for (let index = 0; index < text.length; index += 2) {
      this.add(text.charCodeAt(index), index + 1 < text.length ? text.charCodeAt(index + 1) : 0);
    }
    return this;
  }

  addNumber(value: number): this {
    if (Number.isNaN(value)) return this.add(-1, -1);
    float[0] = value;
    return this.add(floatWords[0], floatWords[1]);
  }
}
