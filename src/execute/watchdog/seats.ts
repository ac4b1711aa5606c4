/*
 * The words that the watchdog shares with the threads that it watches: a header, then the seats. A thread takes a seat
 * for the length of one stoppable call, and cannot leave it while the watchdog inspects it.
 */
export const STARTED = 0;
/** Goes up with each call, which wakes an idle watchdog. */
export const CALLS = 1;
export const INTERRUPTED = 2;

export const FIRST_SEAT = 4;
export const SEAT_WORDS = 4;
export const END_OF_SEATS = FIRST_SEAT + SEAT_WORDS * 1024;

// The words of a seat.
export const STATE = 0;
/** The id of its thread plus one, or zero. */
export const OWNER = 1;
export const CALL = 2;
export const MAX_MIB = 3;

export const FREE = 0;
export const TAKEN = 1;
export const INSPECTED = 2;

/** The registered symbol under which a thread's global object has its `inspect`. */
export const INSPECT = 'everypath.watchdog';

/** What the watchdog tells a thread. The thread reads no clock itself, as that would count as its user code's doing. */
export interface Inspection {
  seat: number;
  /** For how long the call has run. */
  ms: number;
  rss: number;
}

/** `later` is for a call that must stop, but is in the engine's own code, which may hold a lock. */
export type Answer = 'stop' | 'later' | 'go on';

export const THREAD_ENTRY = new URL('./thread.js', import.meta.url);
