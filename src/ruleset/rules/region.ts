import { divide, has, type Ranges } from './ranges.js';

/**
 * What tells flows apart. `in` and `out` number the interfaces, and an `in` of `LOOPBACK` is the router itself.
 * `local` is 1 if `dst` is an address of the router; `out` is then where a translated packet leaves.
 */
export const DIMENSIONS = ['in', 'out', 'local', 'src', 'sport', 'dst', 'dport'] as const;
export type Dimension = (typeof DIMENSIONS)[number];
export type Box = Readonly<Record<Dimension, Ranges>>;

export const LOOPBACK = 0n;

/** A field of a packet: a constant, or whatever the flow has in some dimension. */
export type Field = Dimension | bigint;

const divisions = new WeakMap<Ranges, WeakMap<Ranges, [Ranges, Ranges]>>();

function divided(domain: Ranges, set: Ranges): [Ranges, Ranges] {
  let known = divisions.get(set);
  if (!known) {
    known = new WeakMap();
    divisions.set(set, known);
  }
  const halves = known.get(domain) ?? divide(domain, set);
  known.set(domain, halves);
  return halves;
}

/** Flows that have so far given the same answer to every test. A test that parts them leaves the others for later. */
export class Region {
  constructor(
    public box: Box,
    private readonly later: Region[],
    /** The answers to tests that the flow does not decide. */
    private readonly assumed: Map<string, boolean> = new Map(),
  ) {}

  /** Undefined if the flows differ. */
  peek(field: Field, set: Ranges): boolean | undefined {
    if (typeof field === 'bigint') return has(set, field);
    const [inside, outside] = divided(this.box[field], set);
    return inside.length > 0 && outside.length > 0 ? undefined : inside.length > 0;
  }

  test(field: Field, set: Ranges): boolean {
    const answer = this.peek(field, set);
    if (answer !== undefined) return answer;
    const [inside, outside] = divided(this.box[field as Dimension], set);
    this.later.push(new Region({ ...this.box, [field as Dimension]: outside }, this.later, new Map(this.assumed)));
    this.box = { ...this.box, [field as Dimension]: inside };
    return true;
  }

  assume(question: string): boolean {
    if (!this.assumed.has(question)) {
      this.later.push(new Region(this.box, this.later, new Map(this.assumed).set(question, true)));
      this.assumed.set(question, false);
    }
    return this.assumed.get(question) as boolean;
  }
}
