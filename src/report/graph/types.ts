import type { Counts, Incomplete } from '../../search/result.js';
import type { Json } from '../../values/json.js';

export const GRAPH_VERSION = 1;

/** A state, or a group of states. A mark on a group means that some state in it has that mark. */
export interface GraphNode {
  id: number;
  /** The model's state; in a group, the chosen fields. */
  state: Json;
  /** The state of each invariant that keeps one. Nodes may differ in this alone. */
  invariants?: Record<string, Json>;
  /** How many states it stands for. */
  count: number;
  initial: boolean;
  terminal: boolean;
  /** A limit left out some of its transitions. */
  cut: boolean;
  violates: string[];
}

export interface GraphEdge {
  from: number;
  to: number;
  action: string;
  /** Left out between groups, where an edge stands for every choice. */
  choices?: Json[];
  /** How many transitions it stands for. */
  count: number;
  violates: string[];
}

/** This is also what `--format json` writes. */
export interface Graph extends Counts {
  version: typeof GRAPH_VERSION;
  model: string;
  params: Record<string, Json>;
  groupBy: string[];
  nodes: GraphNode[];
  edges: GraphEdge[];
  incomplete?: Incomplete;
}
