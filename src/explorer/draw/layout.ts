// Layered drawing, after Sugiyama, Tagawa and Toda (1981). Graphviz is not used, since it is not installed for everyone.

const SWEEPS = 4;

/** The centres of items in a row that keep their order, and lie as near to their wishes as they can without overlap. */
function spread(wishes: readonly number[], sizes: readonly number[]): number[] {
  let end = 0;
  const packed = sizes.map((size) => {
    end += size;
    return end - size / 2;
  });
  // Pools adjacent violators.
  const pools: { sum: number; size: number }[] = [];
  for (const [index, wish] of wishes.entries()) {
    const pool = { sum: wish - packed[index], size: 1 };
    for (let last = pools.at(-1); last && last.sum / last.size > pool.sum / pool.size; last = pools.at(-1)) {
      pool.sum += last.sum;
      pool.size += last.size;
      pools.pop();
    }
    pools.push(pool);
  }
  const shifts = pools.flatMap(({ sum, size }) => Array<number>(size).fill(sum / size));
  return packed.map((centre, index) => centre + shifts[index]);
}

interface Placed {
  column: number;
  parent?: Placed;
}

function columnsOf<Item extends Placed>(items: readonly Item[]): Item[][] {
  const columns: Item[][] = [];
  for (const item of items) if (!columns[item.column]?.push(item)) columns[item.column] = [item];
  return columns;
}

/**
 * A row for each node of a tree, where parents come before their children. Each column keeps its parents' order. Where
 * it fits, it stays within a band of `rowsInSight` around the root.
 */
export function rowsOf(nodes: readonly Placed[], rowsInSight: number): Map<Placed, number> {
  const rows = new Map<Placed, number>();
  const wish = ({ parent }: Placed): number => (parent && rows.get(parent)) ?? 0;
  for (const column of columnsOf(nodes)) {
    column.sort((left, right) => wish(left) - wish(right));
    const centres = spread(column.map(wish), Array(column.length).fill(1));
    const reach = Math.max(rowsInSight, column.length) / 2 - 0.5;
    const inSight = (offset: number): number => Math.min(Math.max(offset, -reach), reach - column.length + 1);
    for (const [index, node] of column.entries()) rows.set(node, inSight(centres[index] - index) + index);
  }
  return rows;
}

export interface Size {
  width: number;
  height: number;
}

/** A box, or the place at which an arrow crosses a column. `x` and `y` are its centre. */
export interface Cell extends Size {
  column: number;
  x: number;
  y: number;
  /** The cells that arrows join it to, in the columns before and after. */
  sides: [Cell[], Cell[]];
}

interface Link {
  from: number;
  to: number;
  label: Size;
}

/** Boxes are taken nearest first, from the first one. Each comes after all its neighbours that were taken before it. */
function ranksOf(count: number, links: readonly Link[]): number[] {
  const order = new Set<number>();
  for (let root = 0; root < count; root++) {
    const reached = new Set(order.has(root) ? [] : [root]);
    for (const box of reached) {
      order.add(box);
      for (const { from, to } of links) if (from === box && !order.has(to)) reached.add(to);
    }
  }
  const ranks: number[] = [];
  for (const box of order) {
    const neighbours = links.flatMap(({ from, to }) => (from === box ? to : to === box ? from : []));
    ranks[box] = Math.max(-1, ...neighbours.map((other) => ranks[other] ?? -1)) + 1;
  }
  return ranks;
}

/** Boxes stand in even columns, and labels between them. A route runs from left to right, with its label second. */
export function layOut(sizes: readonly Size[], links: readonly Link[], gap: Size) {
  const cellOf = ({ width, height }: Size, column: number): Cell => ({
    width,
    height,
    column,
    x: 0,
    y: 0,
    sides: [[], []],
  });
  const boxes = ranksOf(sizes.length, links).map((rank, index) => cellOf(sizes[index], 2 * rank));
  const routes = links.map(({ from, to, label }) => {
    const [first, last] = [boxes[from], boxes[to]].sort((left, right) => left.column - right.column);
    const route = [first, cellOf(label, first.column + 1)];
    for (let column = first.column + 2; column < last.column; column++)
      route.push(cellOf({ width: 0, height: 0 }, column));
    route.push(last);
    for (const [index, cell] of route.slice(1).entries()) {
      cell.sides[0].push(route[index]);
      route[index].sides[1].push(cell);
    }
    return route;
  });
  const cells = [...new Set([...boxes, ...routes.flat()])];
  const columns = columnsOf(cells);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const side = sweep % 2;
    const wish = ({ sides, y }: Cell): number =>
      sides[side].length === 0 ? y : sides[side].reduce((sum, other) => sum + other.y, 0) / sides[side].length;
    for (const column of side === 0 ? columns : columns.toReversed()) {
      column.sort((left, right) => wish(left) - wish(right));
      const heights = column.map(({ height }) => height + gap.height);
      for (const [index, y] of spread(column.map(wish), heights).entries()) column[index].y = y;
    }
  }
  const top = cells.reduce((least, { y, height }) => Math.min(least, y - height / 2), Infinity);
  const widths = columns.map((column) => Math.max(...column.map(({ width }) => width)));
  let [left, height] = [0, 0];
  for (const [index, column] of columns.entries()) {
    for (const cell of column) {
      Object.assign(cell, { x: left + widths[index] / 2, y: Math.round(cell.y - top) });
      height = Math.max(height, cell.y + cell.height / 2);
    }
    left += widths[index] + gap.width;
  }
  return { boxes, routes, widths, width: left - gap.width, height };
}
