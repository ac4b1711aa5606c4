import seedrandom from 'seedrandom';

/** The random numbers of one walk. */
export class Rng {
  readonly #random: () => number;
  readonly #thrown: number[] = [];
  #count = 0;
  /** How many numbers this step has used. Setting it back gives the same ones again. */
  used = 0;

  constructor(seed: string) {
    this.#random = seedrandom.alea(seed);
  }

  below(limit: number): number {
    if (limit === 1) return 0;
    if (this.used === this.#count) this.#thrown[this.#count++] = this.#random();
    return Math.floor(this.#thrown[this.used++] * limit);
  }

  beginStep(): void {
    this.#count -= this.used;
    for (let at = 0; at < this.#count; at++) this.#thrown[at] = this.#thrown[this.used + at];
    this.used = 0;
  }
}

/** Deals the numbers below a size in a random order, at a cost that follows how many were dealt. */
export class Deck {
  size = 0;
  left = 0;
  /** A Fisher–Yates shuffle that holds only the moved cards: pairs of the deal that moved one, and the card. */
  #moved = new Float64Array(0);
  #deal = 0;

  reset(size: number): void {
    if (this.#moved.length < size * 2) this.#moved = new Float64Array(size * 4);
    this.size = size;
    this.left = size;
    this.#deal++;
  }

  draw(rng: Rng): number {
    const place = rng.below(this.left);
    const card = this.#cardAt(place);
    this.#moved[place * 2 + 1] = this.#cardAt(--this.left);
    this.#moved[place * 2] = this.#deal;
    return card;
  }

  #cardAt(place: number): number {
    return this.#moved[place * 2] === this.#deal ? this.#moved[place * 2 + 1] | 0 : place;
  }
}
