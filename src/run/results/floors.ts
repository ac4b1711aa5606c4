import type { Counter, Floor } from '../../model/spec.js';
import type { Counts, Coverage } from '../../search/result.js';

function nameOf(counter: Counter): [kind: Exclude<keyof Coverage, 'statechart'>, name: string] {
  if ('action' in counter) return ['actions', counter.action];
  return 'label' in counter ? ['labels', counter.label] : ['testPoints', counter.testPoint];
}

export function floorName(floor: Floor): string {
  return floor.name ?? `coverage of ${nameOf(floor)[1]}`;
}

/** A name and a message for each floor that the coverage is below. */
export function missedFloors(floors: readonly Floor[], coverage: Coverage, counts: Counts): [string, string][] {
  const read = (counter: Counter): number => {
    const [kind, name] = nameOf(counter);
    return Object.hasOwn(coverage[kind], name) ? coverage[kind][name] : 0;
  };
  return floors.flatMap((floor) => {
    const { ratio = 0, min = 0, per = 'transitions' } = floor;
    const [unit, total] = typeof per === 'string' ? [per, counts[per]] : [`"${nameOf(per)[1]}"`, read(per)];
    const needed = ratio * total + min;
    // A share of nothing would be met by any model, and by any misspelt name.
    if (needed === 0) return [[floorName(floor), `its floor is a share of ${unit}, of which there were none`]];
    if (read(floor) >= needed) return [];
    const parts = [ratio > 0 && `${ratio} of ${total} ${unit}`, min > 0 && `${min}`].filter(Boolean).join(' plus ');
    const message = `"${nameOf(floor)[1]}" was reached ${read(floor)} times, below its floor of ${parts}`;
    return [[floorName(floor), message]];
  });
}
