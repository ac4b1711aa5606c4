import { compile } from '../../model/program.js';
import { buildGraph } from '../../report/graph/build.js';
import { splitFields } from '../../report/graph/fields.js';
import { defaultMaxNodes, FORMATS, formatOfFile, graphText } from '../../report/graph/formats.js';
import { printWarnings } from '../../run/results/print-result.js';
import { UserError } from '../../support/errors.js';
import { counted, PLAIN, printable } from '../../trace/text.js';
import type { Arguments, Flags, Report } from '../command.js';
import { countFlag, fileFlag, MODEL_FLAGS, wordFlag } from '../flags/flags.js';
import { LIMIT_FLAGS, limitsOf } from '../flags/limit-flags.js';
import { refuseSourceOutput, writeOutput } from '../output-file.js';
import { withProgress } from '../progress.js';
import { loadSubject } from '../subject.js';

export const flags = {
  ...MODEL_FLAGS,
  format: wordFlag('format', 'What to write', FORMATS),
  out: fileFlag('out', 'Write to this file instead of standard output'),
  'group-by': {
    type: 'string',
    array: true,
    describe: 'Draw one node for all states that agree on these fields (comma-separated, repeatable)',
  },
  'max-nodes': countFlag('max-nodes', 'Refuse a graph with more nodes', 1),
  ...LIMIT_FLAGS,
} as const satisfies Flags;

export async function run(args: Arguments<typeof flags, { model: string }>, signal: AbortSignal): Promise<Report> {
  const { out } = args;
  refuseSourceOutput('out', out);
  const format = args.format ?? (out === undefined ? 'dot' : formatOfFile(out));
  if (!format) throw new UserError(`the name ${out} does not tell the format, so give --format ${FORMATS.join('|')}`);
  const groupBy = [...new Set(args.groupBy?.flatMap(splitFields))];
  if (args.groupBy && groupBy.length === 0) throw new UserError('--group-by needs a field');
  const maxNodes = args.maxNodes ?? defaultMaxNodes(format);

  const { model, invariants } = await loadSubject(args.model, args.invariant ?? [], signal);
  const program = compile(model, args.param, invariants);
  const { graph, checked } = await withProgress((onProgress) =>
    buildGraph(program, { ...limitsOf(args), groupBy, maxNodes, signal, onProgress }),
  );
  const marked = graph.nodes.flatMap(({ violates }) => violates);
  const violated = [...new Set([...marked, ...checked.violations.map(({ invariant }) => invariant)])];
  const warnings = [
    ...(graph.incomplete ? [`this is part of the graph: ${graph.incomplete.message}`] : []),
    ...violated.map((name) => `"${name}" is violated in this graph; everypath check prints the trace`),
  ];
  const text = await graphText(graph, format, maxNodes, warnings);
  if (out !== undefined) writeOutput(out, `${text}\n`);

  const drawn = out === undefined ? format !== 'json' && { text } : { file: out };
  const verdict = violated.length > 0 ? 'violation' : checked.verdict;
  const result = { verdict, ...graph, format, ...drawn, violated, warnings };
  // Standard output holds the picture alone.
  if (!args.json) for (const line of printWarnings(warnings, PLAIN)) console.error(line);
  const size = `${counted(graph.nodes.length, 'node')} for ${counted(graph.states, 'state')}`;
  return { result, print: () => (out === undefined ? text : `wrote ${printable(out)}: ${size}`) };
}
