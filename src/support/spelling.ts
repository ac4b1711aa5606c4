function editDistance(from: string, to: string): number {
  let previous = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    for (let column = 1; column <= to.length; column++) {
      const substitution = previous[column - 1] + (from[row - 1] === to[column - 1] ? 0 : 1);
      current.push(Math.min(substitution, previous[column] + 1, current[column - 1] + 1));
    }
    previous = current;
  }
  return previous[to.length];
}

const COMPARED_CHARACTERS = 80;
const simplify = (text: string): string => text.slice(0, COMPARED_CHARACTERS).toLowerCase();

export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  let nearest: string | undefined;
  let shortest = Infinity;
  for (const candidate of candidates) {
    const distance = editDistance(simplify(name), simplify(candidate));
    if (distance < shortest) [nearest, shortest] = [candidate, distance];
  }
  return nearest;
}

/** The candidate that an unknown name is all but surely a slip for. `ipv6` is none for `ipv4`, nor `udp` for `tcp`. */
export function misspelt(name: string, candidates: Iterable<string>): string | undefined {
  const nearest = nearestName(name, candidates);
  if (nearest === undefined || nearest.replace(/\d/g, '0') === name.replace(/\d/g, '0')) return undefined;
  const distance = editDistance(simplify(name), simplify(nearest));
  const isSwap = distance === 2 && [...name].sort().join() === [...nearest].sort().join();
  return distance <= 1 || isSwap ? nearest : undefined;
}

/** The tail of a message about an unknown name; empty when there is nothing to suggest. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const nearest = nearestName(name, candidates);
  return nearest === undefined ? '' : `; did you mean "${nearest}"?`;
}
