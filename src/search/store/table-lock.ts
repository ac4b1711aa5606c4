// USERS counts the threads inside, and is ALONE while one of them changes the table. That one may have a job of numbered
// pieces, which are taken from the highest down.
const USERS = 0;
const WANTING_ALONE = 1;
const UNTAKEN = 2;
const UNLIFTED = 3;
const UNFINISHED = 4;
const ALONE = -1;

export const LOCK_WORDS = 5;

/** A piece may be placed once it and all above it are lifted. */
export interface Move {
  lift(piece: number): void;
  place(piece: number): void;
}

/** Lets in many threads, or one alone. A thread that has to wait helps the one that is alone. */
export class TableLock {
  constructor(
    readonly words: Int32Array,
    readonly move: Move,
  ) {}

  enter(): void {
    const { words } = this;
    for (;;) {
      const users = Atomics.load(words, USERS);
      if (users === ALONE || Atomics.load(words, WANTING_ALONE) > 0) this.#helpOrWait(users);
      else if (Atomics.compareExchange(words, USERS, users, users + 1) === users) return;
    }
  }

  leave(): void {
    Atomics.sub(this.words, USERS, 1);
    if (Atomics.load(this.words, WANTING_ALONE) > 0) Atomics.notify(this.words, USERS);
  }

  alone(change: () => void): void {
    const { words } = this;
    Atomics.add(words, WANTING_ALONE, 1);
    while (Atomics.compareExchange(words, USERS, 0, ALONE) !== 0) this.#helpOrWait(Atomics.load(words, USERS) || ALONE);
    try {
      change();
    } finally {
      Atomics.sub(words, WANTING_ALONE, 1);
      Atomics.store(words, USERS, 0);
      Atomics.notify(words, USERS);
    }
  }

  /** For the thread that is alone: has pieces `count - 1` to zero done. */
  shareOut(count: number): void {
    Atomics.store(this.words, UNFINISHED, count);
    Atomics.store(this.words, UNLIFTED, count);
    Atomics.store(this.words, UNTAKEN, count);
    Atomics.notify(this.words, USERS);
    this.#help();
    this.#waitFor(UNFINISHED, 0);
  }

  #waitFor(word: number, most: number): void {
    for (let left = Atomics.load(this.words, word); left > most; left = Atomics.load(this.words, word)) {
      Atomics.wait(this.words, word, left, 1);
    }
  }

  #helpOrWait(users: number): void {
    this.#help();
    Atomics.wait(this.words, USERS, users, 1);
  }

  #help(): void {
    const { words } = this;
    for (let left = Atomics.load(words, UNTAKEN); left > 0; left = Atomics.load(words, UNTAKEN)) {
      if (Atomics.compareExchange(words, UNTAKEN, left, left - 1) !== left) continue;
      try {
        this.#lift(left - 1);
        this.move.place(left - 1);
      } finally {
        Atomics.sub(words, UNFINISHED, 1);
        Atomics.notify(words, UNFINISHED);
      }
    }
  }

  #lift(piece: number): void {
    try {
      this.move.lift(piece);
    } finally {
      this.#waitFor(UNLIFTED, piece + 1);
      Atomics.store(this.words, UNLIFTED, piece);
      Atomics.notify(this.words, UNLIFTED);
    }
  }
}
