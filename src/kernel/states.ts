// Builds, packs and unpacks the blocks of search/breadth-first/frontier.ts. Vectors move 16 bytes at a time, so each array has that
// much spare room at its end.
import { owners, records, writes } from './transitions';
import { width, words } from './trees';
import { RECORD_BYTES, RECORD_PRINT, RECORD_WRITES, setWord, word } from './words';

function applyWrite(state: usize, pair: usize): void {
  setWord(state, load<i32>(pair, 4), load<i32>(pair, 8));
}

/** Writes the successors of `count` listed transitions, none of them a self-loop, side by side from `into`. */
export function buildSuccessors(sources: usize, indices: usize, count: i32, into: usize, prints: usize): void {
  const stride = (width as usize) << 2;
  for (let at = 0, state = into; at < count; at++, state += stride) {
    const index = word(indices, at);
    const record = records + index * RECORD_BYTES;
    store<u64>(prints + (at << 3), load<u64>(record, RECORD_PRINT));
    const source = sources + word(owners, index) * stride;
    for (let offset: usize = 0; offset < stride; offset += 16) v128.store(state + offset, v128.load(source + offset));
    const where = load<i32>(record, RECORD_WRITES);
    const list = select<usize>(words, writes, where < 0) + (abs(where) << 2);
    const last = list + (load<usize>(list) << 3) - 8;
    // Doing the last write again costs less than a wrong guess at how many there are.
    inline.always(applyWrite(state, list));
    inline.always(applyWrite(state, min(list + 8, last)));
    inline.always(applyWrite(state, last));
    for (let pair = list + 16; pair < last; pair += 8) inline.always(applyWrite(state, pair));
  }
}

/** Copies `count` ids from words to one or two bytes each. */
export function narrow(from: usize, count: i32, into: usize, bytesEach: i32): void {
  for (let at = from, to = into, end = from + (count << 2); at < end; at += 16, to += bytesEach << 2) {
    const halves = i16x8.narrow_i32x4_u(v128.load(at), v128.load(at));
    v128.store(to, bytesEach === 2 ? halves : i8x16.narrow_i16x8_u(halves, halves));
  }
}

export function widen(from: usize, count: i32, into: usize, bytesEach: i32): void {
  for (let at = from, to = into, end = into + (count << 2); to < end; at += bytesEach << 2, to += 16) {
    v128.store(to, i32x4.extend_low_i16x8_u(bytesEach === 2 ? v128.load(at) : v128.load8x8_u(at)));
  }
}
