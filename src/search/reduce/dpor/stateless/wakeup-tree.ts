import type { Footprint, Run } from '../footprint.js';

/** A transition to take, and what to try after it, in order. Trees never change, so that they can share their parts. */
export interface Wakeup {
  readonly run: Run;
  readonly next: readonly Wakeup[];
}

/** What a state of the path has tried, and is still to try. */
export interface BacktrackPoint {
  /** Transitions that need not be taken here: the first `inherited` were tried earlier on the path, the rest here. */
  asleep: Run[];
  inherited: number;
  pending: readonly Wakeup[];
}

export const NOTHING: readonly Wakeup[] = [];
const BLOCKED = -1;

/**
 * Whether an enabled transition can go before a sequence and leave it the same. It gives its place in the sequence,
 * or the length if it is independent of the whole of it, or else BLOCKED.
 */
function placeAtFront({ branch, footprint }: Run, sequence: readonly Run[]): number {
  for (let at = 0; at < sequence.length; at++) {
    if (sequence[at].branch === branch) return at;
    if (sequence[at].footprint.conflictsWith(footprint)) return BLOCKED;
  }
  return sequence.length;
}

const canLead = (run: Run, sequence: readonly Run[]): boolean => placeAtFront(run, sequence) !== BLOCKED;

function withChain(siblings: readonly Wakeup[], sequence: readonly Run[]): readonly Wakeup[] {
  return siblings.concat(sequence.reduceRight((next, run) => [{ run, next }], NOTHING));
}

/** The tree with a sequence added, or nothing if it leads there already. It uses up the sequence. */
function inserted(roots: readonly Wakeup[], sequence: Run[]): readonly Wakeup[] | undefined {
  const trail: { siblings: readonly Wakeup[]; index: number }[] = [];
  let siblings = roots;
  for (let index = 0; index < siblings.length; ) {
    const { run, next } = siblings[index];
    const place = placeAtFront(run, sequence);
    if (place === BLOCKED) {
      index++;
      continue;
    }
    sequence.splice(place, 1);
    if (next.length === 0 || sequence.length === 0) return undefined;
    trail.push({ siblings, index });
    siblings = next;
    index = 0;
  }
  return trail.reduceRight(
    (next, above) => above.siblings.with(above.index, { run: above.siblings[above.index].run, next }),
    withChain(siblings, sequence),
  );
}

/**
 * What is pending once a sequence is planned, or nothing if what is done or planned will lead to it. Each planned
 * sequence wakes every sleeper, so no path is ever abandoned (Abdulla, Aronis, Jonsson and Sagonas).
 */
export function planInTree({ asleep, pending }: BacktrackPoint, sequence: Run[]): readonly Wakeup[] | undefined {
  return asleep.some((run) => canLead(run, sequence)) ? undefined : inserted(pending, sequence);
}

/** As `planInTree`, with at most one sequence for each first step. Paths may then end with every transition asleep. */
export function planFirstStep(
  { asleep, inherited, pending }: BacktrackPoint,
  sequence: Run[],
): readonly Wakeup[] | undefined {
  const covers = (run: Run, index: number): boolean => {
    const place = placeAtFront(run, sequence);
    // No sequence is kept for an inherited sleeper that is merely independent of this one.
    return place !== BLOCKED && (index >= inherited || place < sequence.length);
  };
  const isCovered = asleep.some(covers) || pending.some(({ run }) => canLead(run, sequence));
  return isCovered ? undefined : withChain(pending, sequence);
}

interface Shared {
  number: number;
  node: Wakeup;
}

/**
 * Makes equal subtrees one, and gives the number of nodes that are left. Races that have nothing to do with each other
 * multiply the sequences in a tree, but only add to its distinct subtrees.
 */
export function shareSubtrees(points: readonly BacktrackPoint[]): number {
  const footprints = new Map<Footprint, number>();
  const byContent = new Map<string, Shared>();
  const done = new Map<Wakeup, Shared>();
  const sharedOf = (wakeups: readonly Wakeup[]): Shared[] => wakeups.map((wakeup) => done.get(wakeup) as Shared);
  // A tree is as deep as a path is long, which is too deep for recursion.
  const stack = points.flatMap(({ pending }) => pending);
  while (stack.length > 0) {
    const wakeup = stack[stack.length - 1];
    const child = wakeup.next.find((each) => !done.has(each));
    if (child) {
      stack.push(child);
      continue;
    }
    stack.pop();
    const { run } = wakeup;
    const next = sharedOf(wakeup.next);
    if (!footprints.has(run.footprint)) footprints.set(run.footprint, footprints.size);
    const content = `${run.branch} ${footprints.get(run.footprint)} ${next.map(({ number }) => number)}`;
    const shared = byContent.get(content) ?? {
      number: byContent.size,
      node: { run, next: next.map(({ node }) => node) },
    };
    byContent.set(content, shared);
    done.set(wakeup, shared);
  }
  for (const point of points) point.pending = sharedOf(point.pending).map(({ node }) => node);
  return byContent.size;
}
