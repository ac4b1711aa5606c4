import type { Program } from './program.js';

export interface ChartTransition {
  /** The ids of state nodes. */
  source: string;
  targets: string[];
  /** XState's own name for it, or `always`. */
  event: string;
  guard?: string;
}

/** A state node or a transition of a machine. A step that reaches it covers its label. */
export interface ChartPart {
  label: string;
  /** The id of the machine, and the address under which it is first invoked or named. */
  machine: string;
  address: string;
  state?: string;
  transition?: ChartTransition;
  /** Whether the machine reaches it as it starts. */
  isInitial: boolean;
}

/** What a whole search never reached in one machine. */
export interface Unreached extends Pick<ChartPart, 'machine' | 'address'> {
  /** The ids of state nodes. */
  states: string[];
  transitions: ChartTransition[];
}

export const chartPartsOf = ({ actions }: Program): ChartPart[] => actions.flatMap(({ chartParts = [] }) => chartParts);

/** What the label of each part starts with. */
export const CHART_LABEL = 'xstate ';

/** Sets the labels of machines' parts apart from those that invariants give. */
export function splitLabels(counts: Record<string, number>) {
  const entries = Object.entries(counts);
  const parts = entries.filter(([label]) => label.startsWith(CHART_LABEL));
  const labels = Object.fromEntries(entries.filter(([label]) => !label.startsWith(CHART_LABEL)));
  return { labels, ...(parts.length > 0 && { statechart: Object.fromEntries(parts) }) };
}

export function unreachedIn(parts: readonly ChartPart[], isCovered: (label: string) => boolean): Unreached[] {
  const byAddress = new Map<string, Unreached>();
  for (const { label, machine, address, state, transition, isInitial } of parts) {
    if (isInitial || isCovered(label)) continue;
    const unreached = byAddress.get(address) ?? { machine, address, states: [], transitions: [] };
    byAddress.set(address, unreached);
    if (state !== undefined) unreached.states.push(state);
    if (transition) unreached.transitions.push(transition);
  }
  return [...byAddress.values()];
}

export const showTransition = ({ source, event, guard, targets }: ChartTransition): string =>
  `${source} on ${event}${guard ? ` [${guard}]` : ''}${targets.length > 0 ? ` → ${targets.join(', ')}` : ''}`;
