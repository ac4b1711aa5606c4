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

export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const simplify = (text: string): string => text.slice(0, COMPARED_CHARACTERS).toLowerCase();
  let nearest: string | undefined;
  let shortest = Infinity;
  for (const candidate of candidates) {
    const distance = editDistance(simplify(name), simplify(candidate));
    if (distance < shortest) [nearest, shortest] = [candidate, distance];
  }
  return nearest;
}

/** The tail of a message about an unknown name; empty when there is nothing to suggest. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const nearest = nearestName(name, candidates);
  return nearest === undefined ? '' : `; did you mean "${nearest}"?`;
}
