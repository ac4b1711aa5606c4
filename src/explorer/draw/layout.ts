/** Columns stay within a band this tall around the path, where they fit. */
const ROWS_IN_SIGHT = 8;

interface Placed {
  column: number;
  parent?: Placed;
}

/**
 * A row for each node, where parents come before their children. Each column keeps its parents' order, and sits as
 * near to them as it can without overlap (by pooling adjacent violators).
 */
export function rowsOf<Node extends Placed>(nodes: readonly Node[]): Map<Placed, number> {
  const rows = new Map<Placed, number>();
  const wish = ({ parent }: Placed): number => (parent && rows.get(parent)) ?? 0;
  const columns: Node[][] = [];
  for (const node of nodes) columns[node.column] = [...(columns[node.column] ?? []), node];
  for (const column of columns) {
    column.sort((left, right) => wish(left) - wish(right));
    const pools: { sum: number; size: number }[] = [];
    for (const [index, node] of column.entries()) {
      const pool = { sum: wish(node) - index, size: 1 };
      for (let last = pools.at(-1); last && last.sum / last.size > pool.sum / pool.size; last = pools.at(-1)) {
        pool.sum += last.sum;
        pool.size += last.size;
        pools.pop();
      }
      pools.push(pool);
    }
    const offsets = pools.flatMap(({ sum, size }) => Array<number>(size).fill(sum / size));
    const reach = Math.max(ROWS_IN_SIGHT, column.length) / 2 - 0.5;
    const inSight = (offset: number): number => Math.min(Math.max(offset, -reach), reach - column.length + 1);
    for (const [index, node] of column.entries()) rows.set(node, inSight(offsets[index]) + index);
  }
  return rows;
}
