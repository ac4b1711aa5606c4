/** A copy of `array` with room for at least `needed` items. */
export function grown<Words extends Int32Array | Float64Array>(array: Words, needed: number): Words {
  const larger = new (array.constructor as new (length: number) => Words)(Math.max(needed, array.length * 2));
  larger.set(array);
  return larger;
}
