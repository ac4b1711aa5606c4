import { checkRuleset } from '../../ruleset/check.js';
import { printRuleset } from '../../ruleset/print.js';
import type { Arguments, Flags, Report } from '../command.js';
import { MODEL_FLAGS } from '../flags/flags.js';

const repeatable = (describe: string) =>
  ({ type: 'string', array: true, describe: `${describe} (repeatable)` }) as const;

export const flags = {
  flush: repeatable('Run this shell command in the lab after the last file'),
  flow: repeatable('Also probe these flows, such as "tcp from 10.0.0.0/24 to 192.0.2.7 dport 443 in lan0 out wan0"'),
  only: repeatable('Probe only these flows, written as for --flow'),
  address: repeatable('Give the router this address, as interface=address'),
  json: MODEL_FLAGS.json,
} as const satisfies Flags;

type Files = { before: string; after: string[] };

export async function run(args: Arguments<typeof flags, Files>, signal: AbortSignal): Promise<Report> {
  const result = await checkRuleset({ ...args, signal });
  return { result, print: (paint) => printRuleset(result, paint) };
}
