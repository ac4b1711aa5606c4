// Several times faster than `splice` on a short list.

export function insertAt<Item>(list: Item[], position: number, item: Item): Item[] {
  for (let index = list.push(item) - 1; index > position; index--) list[index] = list[index - 1];
  list[position] = item;
  return list;
}

export function removeAt(list: unknown[], position: number, count: number): void {
  for (let index = position + count; index < list.length; index++) list[index - count] = list[index];
  for (let left = count; left > 0; left--) list.pop();
}
