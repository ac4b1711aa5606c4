import type { Program } from '../../model/program.js';
import { checkGraph } from '../../run/check-graph.js';
import { Budget, type Limits } from '../../search/limits.js';
import type { CheckResult } from '../../search/result.js';
import { Collector } from './collector.js';
import { GRAPH_VERSION, type Graph } from './types.js';

export interface GraphOptions extends Limits {
  groupBy: string[];
  maxNodes: number;
}

export async function buildGraph(
  program: Program,
  { groupBy, maxNodes, ...limits }: GraphOptions,
): Promise<{ graph: Graph; checked: CheckResult }> {
  const { listener, result, thrown } = await checkGraph(
    program,
    new Budget(limits),
    (interpreter) => new Collector(interpreter, groupBy, maxNodes),
  );
  if (thrown) throw thrown;
  const { model, params, states, transitions, depth, terminalStates, incomplete } = result;
  const counts = { states, transitions, depth, terminalStates };
  const graph: Graph = { version: GRAPH_VERSION, model, params, groupBy, ...counts, incomplete, ...listener.finish() };
  return { graph, checked: result };
}
