// Lists of numbers as bits, lowest first. Each list starts at a whole byte, and is read and written eight bytes at a time,
// so that much room follows it. Writers and readers give the address after the list.
import { setWord, word } from '../words';

/** A Rice code with this unary part has the number itself for its binary part. */
const ESCAPE: u32 = 23;

/** At least 56 bits from this position on. */
export function bitsAt(start: usize, position: usize): u64 {
  return load<u64>(start + (position >> 3)) >> ((position & 7) as u64);
}

/** Nothing has been written further on, and the list's first byte was zero. */
export function putBits(start: usize, position: usize, bits: u64): void {
  const at = start + (position >> 3);
  store<u64>(at, (load<u8>(at) as u64) | (bits << ((position & 7) as u64)));
}

export function maskOf(bits: u32): u32 {
  return (((1 as u64) << bits) - 1) as u32;
}

export function clear(start: usize, bytes: usize): void {
  memory.fill(start, 0, bytes);
}

export function writeFixed(numbers: usize, count: i32, bits: u32, into: usize): usize {
  store<u8>(into, 0);
  for (let at = 0; at < count; at++) inline.always(putBits(into, at * bits, word(numbers, at) as u32));
  return into + ((count * bits + 7) >> 3);
}

/** The best width of the binary part, if the numbers are spread geometrically. The first and the negative ones are left out. */
function riceWidth(numbers: usize, count: i32, stepMask: i32): u32 {
  let sum: u64 = 0;
  for (let at = 1; at < count; at++) sum += max(word(numbers, at) - (word(numbers, at - 1) & stepMask), 0);
  return 63 - (clz((sum / max(count - 1, 1)) | 1) as u32);
}

/** Any numbers will do, and those near their mean or below it are short. With `bySteps`, their differences are written. */
export function writeRice(numbers: usize, count: i32, bySteps: bool, into: usize): usize {
  const stepMask = -i32(bySteps);
  const width = riceWidth(numbers, count, stepMask);
  const mask = maskOf(width);
  store<u16>(into, width);
  let position: usize = 8;
  for (let at = 0, last = 0; at < count; at++) {
    const number = (word(numbers, at) - last) as u32;
    const unary = min(number >> width, ESCAPE);
    const binary = select<u32>(number & mask, number, unary < ESCAPE) as u64;
    inline.always(putBits(into, position, ((binary << 1) | 1) << unary));
    position += unary + 1 + select<u32>(width, 32, unary < ESCAPE);
    last = word(numbers, at) & stepMask;
  }
  return into + ((position + 7) >> 3);
}

export function readRice(from: usize, count: i32, bySteps: bool, into: usize): usize {
  const stepMask = -i32(bySteps);
  const width = load<u8>(from) as u32;
  const mask = maskOf(width);
  let position: usize = 8;
  for (let at = 0, last = 0; at < count; at++) {
    const bits = inline.always(bitsAt(from, position));
    const unary = ctz(bits) as u32;
    const binary = (bits >> (unary + 1)) as u32;
    const number = last + (select<u32>((unary << width) | (binary & mask), binary, unary < ESCAPE) as i32);
    setWord(into, at, number);
    position += unary + 1 + select<u32>(width, 32, unary < ESCAPE);
    last = number & stepMask;
  }
  return from + ((position + 7) >> 3);
}

export function gather(numbers: usize, rows: usize, count: i32, into: usize): void {
  for (let at = 0; at < count; at++) setWord(into, at, word(numbers, word(rows, at)));
}

export function sumOf(numbers: usize, count: i32): i32 {
  let sum = 0;
  for (let at = 0; at < count; at++) sum += word(numbers, at);
  return sum;
}
