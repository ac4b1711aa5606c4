/** A profile as JSON: by routine, its runs, and its misses by field. */
export type ProfileData = [runs: number, misses: [field: string, count: number][]][];

/** How often each routine's own code had to run, and which reads gave values that its tree had not seen. */
export class Profile {
  readonly runs: Float64Array;
  readonly #misses = new Map<number, Map<string, number>>();

  constructor(routines: number) {
    this.runs = new Float64Array(routines);
  }

  missed(routine: number, field: string, count = 1): void {
    const misses = this.#misses.get(routine) ?? new Map<string, number>();
    this.#misses.set(routine, misses.set(field, (misses.get(field) ?? 0) + count));
  }

  mostMissed(routine: number): string | undefined {
    return [...(this.#misses.get(routine) ?? [])].sort(([, left], [, right]) => right - left)[0]?.[0];
  }

  clear(): void {
    this.runs.fill(0);
    this.#misses.clear();
  }

  export(): ProfileData {
    return Array.from(this.runs, (runs, routine) => [runs, [...(this.#misses.get(routine) ?? [])]]);
  }

  absorb(data: ProfileData): void {
    for (const [routine, [runs, misses]] of data.entries()) {
      this.runs[routine] += runs;
      for (const miss of misses) this.missed(routine, ...miss);
    }
  }
}
