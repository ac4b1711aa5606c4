import type { Flags } from './command.js';
import { COMMANDS } from './commands/index.js';

type Row = [term: string, description: string];

const EVERYWHERE: Row[] = [
  ['-h, --help', 'Show help'],
  ['--version', 'Show the version number'],
];

function section(title: string, rows: Row[]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return [`${title}:`, ...rows.map(([term, description]) => `  ${term.padEnd(width)}  ${description}`)].join('\n');
}

export function programHelp(): string {
  const commands = COMMANDS.map(([usage, summary]): Row => [`everypath ${usage}`, summary]);
  return ['everypath <command>', section('Commands', commands), section('Options', EVERYWHERE)].join('\n\n');
}

export function commandHelp(usage: string, summary: string, flags: Flags): string {
  const rows = Object.entries(flags).map(
    ([name, { type, describe }]): Row => [`--${name}${type === 'string' ? ' <value>' : ''}`, describe],
  );
  return [`everypath ${usage}`, summary, section('Options', [...rows, ...EVERYWHERE])].join('\n\n');
}
