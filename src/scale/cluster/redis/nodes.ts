// What a Redis Cluster says of its nodes, and where partitions go among them.

export const HASH_SLOTS = 16384;

export interface Master {
  host: string;
  port: number;
  /** The hash slots that it serves. */
  slots: Set<number>;
}

/** The master is the first of its nodes. */
type SlotRange = [first: number, last: number, ...nodes: [host: string, port: number, ...unknown[]][]];

/** From the answer to `CLUSTER SLOTS`. */
export function mastersIn(ranges: SlotRange[]): Master[] {
  const masters = new Map<string, Master>();
  for (const [first, last, [host, port]] of ranges.toSorted((left, right) => left[0] - right[0])) {
    const master = masters.get(`${host}:${port}`) ?? { host, port, slots: new Set<number>() };
    for (let slot = first; slot <= last; slot++) master.slots.add(slot);
    masters.set(`${host}:${port}`, master);
  }
  return [...masters.values()];
}

/** A hash tag for each partition, so that each master gets as large a share of them as it has of the slots. */
export function tagsFor(partitions: number, masters: Master[], slotOf: (key: string) => number): string[] {
  const owners = masters.flatMap((master): Master[] => Array(master.slots.size).fill(master));
  let tag = 0;
  return Array.from({ length: partitions }, (_, partition) => {
    const { slots } = owners[Math.floor(((partition + 0.5) / partitions) * owners.length)];
    while (!slots.has(slotOf(String(tag)))) tag++;
    return String(tag++);
  });
}

/** From the answer to `CLUSTER NODES`: the address of a master that has timed out, and that no replica can replace. */
export function lostMasterIn(text: string): string | undefined {
  const nodes = text
    .trim()
    .split('\n')
    .map((line) => {
      const [id, address, flags, master, ...rest] = line.split(' ');
      return {
        id,
        address: address.split('@')[0],
        master,
        isFailing: /\bfail\b/.test(flags),
        hasSlots: rest.length > 4,
      };
    });
  const hasReplica = (id: string): boolean => nodes.some(({ master, isFailing }) => master === id && !isFailing);
  return nodes.find(({ id, isFailing, hasSlots }) => isFailing && hasSlots && !hasReplica(id))?.address;
}
