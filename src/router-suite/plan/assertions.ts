// An assertion compares two operands, each a path, a literal or a variable. It is parsed, and never run as code.

import type { Variables } from '../../lab/target/env.js';
import { didYouMean } from '../../support/spelling.js';
import { mistakeAt, type Place, quoted } from '../files/document.js';
import { resolved } from './variables.js';

export type Value = string | number | boolean;

/** The type of each path; `[]` takes a flow's index. */
const PATHS = {
  exit_code: 'number',
  flow_count: 'number',
  'flow[].protocol': 'string',
  'flow[].family': 'number',
  'flow[].route': 'string',
  'flow[].actual_local_ip': 'string',
  'flow[].actual_local_port': 'number',
  'flow[].remote_ip': 'string',
  'flow[].remote_port': 'number',
  'flow[].actual_remote_ip': 'string',
  'flow[].actual_remote_port': 'number',
  'flow[].payload_size': 'number',
  'flow[].payload_sha256': 'string',
  'flow[].response_sha256': 'string',
  'flow[].no_response': 'boolean',
  'flow[].duration_ms': 'number',
  'proxybridge.flow[].action': 'string',
  'vps.flow[].matches': 'number',
  'vps.flow[].received': 'number',
  'vps.flow[].peer_ip': 'string',
  'vps.flow[].peer_port': 'number',
  'vps.flow[].local_port': 'number',
} as const;

/** The PowerShell runner's names for checks that every scenario gets in any case. */
const STANDING_CHECKS = [
  'exit_code',
  'flow_count',
  'same_local_tuple',
  'payload_response_sha',
  'echo_no_echo',
  'expected_action',
  'destination',
  'source_egress',
  'leaks',
];

const COMPARISONS = {
  '==': (left: Value, right: Value) => left === right,
  '!=': (left: Value, right: Value) => left !== right,
  '<=': (left: Value, right: Value) => left <= right,
  '>=': (left: Value, right: Value) => left >= right,
  '<': (left: Value, right: Value) => left < right,
  '>': (left: Value, right: Value) => left > right,
};

const OPERAND = String.raw`'[^']*'|"[^"]*"|\$\{\w+\}|[\w.[\]-]+`;
const ASSERTION = new RegExp(String.raw`^(${OPERAND})\s*(${Object.keys(COMPARISONS).join('|')})\s*(${OPERAND})$`);
const NUMBER = /^-?\d+(\.\d+)?$/;

export type Path = keyof typeof PATHS;
type Operand = { path: Path; flow: number } | { value: Value };

export interface Assertion {
  text: string;
  comparison: keyof typeof COMPARISONS;
  operands: Operand[];
}

function parseOperand(text: string, place: Place): Operand {
  const lowered = text.toLowerCase();
  if (/^['"]/.test(text)) return { value: text.slice(1, -1) };
  if (text.startsWith('$')) return { value: text };
  if (NUMBER.test(text)) return { value: Number(text) };
  if (lowered === 'true' || lowered === 'false') return { value: lowered === 'true' };
  const [index = '[0]'] = /\[\d+\]/.exec(text) ?? [];
  const path = lowered.replace(index, '[]');
  if (Object.hasOwn(PATHS, path) && !text.includes('[]'))
    return { path: path as Path, flow: Number(index.slice(1, -1)) };
  const paths = Object.keys(PATHS).map((each) => each.replace('[]', index));
  throw mistakeAt(place, `${quoted(text)} is neither a path nor a literal${didYouMean(text, paths)}`);
}

/** Undefined for the name of a standing check. */
export function parseAssertion(given: string, place: Place): Assertion | undefined {
  const text = given.trim();
  if (STANDING_CHECKS.includes(text.toLowerCase())) return undefined;
  const [, left, comparison, right] = ASSERTION.exec(text) ?? [];
  if (!comparison)
    throw mistakeAt(place, `expected a comparison such as flow[0].route == 'PROXY', not ${quoted(text)}`);
  const operands = [left, right].map((operand) => parseOperand(operand, place));
  if (operands.every((operand) => 'value' in operand)) throw mistakeAt(place, 'compares no path, so it checks nothing');
  return { text, comparison: comparison as Assertion['comparison'], operands };
}

/** Fills in variables, and refuses what could never be true or never be false. */
export function resolveAssertion(assertion: Assertion, flows: number, variables: Variables, place: Place): Assertion {
  const [type] = assertion.operands.flatMap((operand) => ('path' in operand ? [PATHS[operand.path]] : []));
  const operands = assertion.operands.map((operand): Operand => {
    if ('path' in operand && operand.path.includes('[]') && operand.flow >= flows) {
      throw mistakeAt(place, `there is no flow[${operand.flow}]: the scenario sends ${flows}`);
    }
    if ('path' in operand || typeof operand.value !== 'string') return operand;
    const text = resolved(operand.value, variables, place);
    return { value: type === 'number' && NUMBER.test(text) ? Number(text) : text };
  });
  const other = operands
    .map((each) => ('path' in each ? PATHS[each.path] : typeof each.value))
    .find((each) => each !== type);
  if (other) throw mistakeAt(place, `compares a ${type} with a ${other}`);
  if (type !== 'number' && /[<>]/.test(assertion.comparison)) throw mistakeAt(place, 'only numbers have an order');
  return { ...assertion, operands };
}

/** What is wrong, if anything. A path that has no value fails every comparison. */
export function breachOf(
  { text, comparison, operands }: Assertion,
  lookUp: (path: Path, flow: number) => Value | undefined,
): string | undefined {
  const [left, right] = operands.map((operand) =>
    'path' in operand ? lookUp(operand.path, operand.flow) : operand.value,
  );
  if (left !== undefined && right !== undefined && COMPARISONS[comparison](left, right)) return undefined;
  const shown = [left, right].map((value) => (value === undefined ? 'nothing' : JSON.stringify(value)));
  return `${text} is false: it compares ${shown.join(' with ')}`;
}
