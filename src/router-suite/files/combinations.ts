// A row holds one index into each dimension's values.
type Row = number[];

/** Up to this many rows, every row of the product is a candidate for the next pairwise case. */
const SMALL_PRODUCT = 4096;

export const productSize = (sizes: readonly number[]): number => sizes.reduce((product, size) => product * size, 1);

export function everyRow(sizes: readonly number[]): Row[] {
  return sizes.reduce<Row[]>(
    (rows, size) => rows.flatMap((row) => Array.from({ length: size }, (_, value) => [...row, value])),
    [[]],
  );
}

/**
 * Rows in which every two values of different dimensions meet. Each is the first candidate that adds the most
 * new pairs. Scenario ids are positions in this list, so the order must never change.
 */
export function pairwiseRows(sizes: readonly number[]): Row[] {
  const width = Math.max(...sizes);
  const span = sizes.length * width;
  const pairsIn = (row: Row): number[] => {
    const cells = row.flatMap((value, dimension) => (value < 0 ? [] : [dimension * width + value]));
    return cells.flatMap((left, index) => cells.slice(index + 1).map((right) => left * span + right));
  };
  const blankBut = (...cells: number[]): Row => {
    const row = sizes.map(() => -1);
    for (const cell of cells) row[Math.floor(cell / width)] = cell % width;
    return row;
  };
  const cells = sizes.flatMap((size, dimension) => Array.from({ length: size }, (_, at) => dimension * width + at));
  const missing = new Set(cells.flatMap((left) => cells.flatMap((right) => pairsIn(blankBut(left, right)))));

  const best = (candidates: Row[]): Row => {
    const gains = candidates.map((row) => pairsIn(row).filter((pair) => missing.has(pair)).length);
    return candidates[gains.indexOf(Math.max(...gains))];
  };
  const grownFrom = (pair: number): Row =>
    sizes.reduce(
      (row, size, dimension) =>
        row[dimension] >= 0 ? row : best(Array.from({ length: size }, (_, value) => row.with(dimension, value))),
      blankBut(Math.floor(pair / span), pair % span),
    );

  const product = productSize(sizes) <= SMALL_PRODUCT ? everyRow(sizes) : undefined;
  const rows: Row[] = [];
  while (missing.size > 0) {
    const [firstMissing] = missing;
    const row = product ? best(product) : grownFrom(firstMissing);
    for (const pair of pairsIn(row)) missing.delete(pair);
    rows.push(row);
  }
  return rows;
}
