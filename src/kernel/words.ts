/** Item `index` of the 32-bit array at an address. */
export function word(array: usize, index: i32): i32 {
  return load<i32>(array + ((index as usize) << 2));
}

export function setWord(array: usize, index: i32, value: i32): void {
  store<i32>(array + ((index as usize) << 2), value);
}

/** A transition, as `Successors` keeps it. The first four words of a leaf are one too. */
export const RECORD_BYTES: usize = 16;
export const RECORD_PRINT: usize = 4;
export const RECORD_WRITES: usize = 12;
