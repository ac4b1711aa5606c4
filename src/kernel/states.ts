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

/** For each listed transition, two words: `first` plus the position of its source, and its ordinal among that one's. */
export function listParents(indices: usize, count: i32, ends: usize, first: i32, into: usize): void {
  for (let at = 0; at < count; at++) {
    const index = word(indices, at);
    const owner = word(owners, index);
    store<i32>(into + (at << 3), first + owner);
    store<i32>(into + (at << 3), index - select<i32>(word(ends, owner - 1), 0, owner), 4);
  }
}

// A piece is four words (its number of states, its bytes, the bits of an id and a free one), the fingerprints, and then
// the ids. Each packed vector holds as many vectors of ids as fit in its words.
const HEADER_BYTES: usize = 16;

/** Gives the bytes that it copied, which are whole vectors. */
function copyVectors(from: usize, into: usize, bytes: usize): usize {
  let done: usize = 0;
  for (; done < bytes; done += 16) v128.store(into + done, v128.load(from + done));
  return done;
}

/** Gives the bytes of the piece. */
export function pack(states: usize, prints: usize, count: i32, stateWidth: i32, bits: i32, piece: usize): usize {
  let to = piece + HEADER_BYTES + copyVectors(prints, piece + HEADER_BYTES, count << 3);
  for (let at = states, end = states + ((count * stateWidth) << 2); at < end; to += 16) {
    let packed = i32x4.splat(0);
    for (let shift = 0; shift + bits <= 32 && at < end; shift += bits, at += 16) {
      packed = v128.or(packed, i32x4.shl(v128.load(at), shift));
    }
    v128.store(to, packed);
  }
  store<i32>(piece, count);
  store<usize>(piece, to - piece, 4);
  store<i32>(piece, bits, 8);
  return to - piece;
}

/** Gives the number of states. */
export function unpack(piece: usize, stateWidth: i32, states: usize, prints: usize): i32 {
  const count = load<i32>(piece);
  const bits = load<i32>(piece, 8);
  const mask = i32x4.splat(-1 >>> (32 - bits));
  let from = piece + HEADER_BYTES + copyVectors(piece + HEADER_BYTES, prints, count << 3);
  for (let at = states, end = states + ((count * stateWidth) << 2); at < end; from += 16) {
    const packed = v128.load(from);
    for (let shift = 0; shift + bits <= 32 && at < end; shift += bits, at += 16) {
      v128.store(at, v128.and(i32x4.shr_u(packed, shift), mask));
    }
  }
  return count;
}
