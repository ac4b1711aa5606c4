import { createRequire } from 'node:module';
import { parseArgs } from 'node:util';
import { UserError } from '../support/errors.js';
import { withExport } from '../support/model-file.js';
import { didYouMean } from '../support/spelling.js';
import type { Command, Flag, Flags } from './command.js';
import { COMMANDS } from './commands/index.js';
import { commandHelp, programHelp } from './help.js';

/** A command line that has been read. */
export interface Invocation {
  command: Command;
  args: Record<string, unknown>;
}

type Given = string | boolean;

const usageError = (message: string): UserError => new UserError(`${message} (see everypath --help)`);
const nameOf = (usage: string): string => usage.split(' ')[0];
const camelCase = (name: string): string => name.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());

function valueOfFlag(name: string, { type }: Flag, value: string | undefined, isInline?: boolean): Given {
  if (type === 'boolean') {
    if (value === undefined || value === 'true' || value === 'false') return value !== 'false';
    throw usageError(`--${name} takes no value but true or false, not "${value}"`);
  }
  if (value === undefined || (!isInline && value.startsWith('--'))) throw usageError(`--${name} needs a value`);
  return value;
}

function readPositionals(usage: string, words: string[]): Invocation['args'] {
  const places = usage.split(' ').slice(1);
  const rest = /^<(\w+)\.\.\.>$/.exec(places.at(-1) ?? '')?.[1];
  if (rest && words.length >= places.length) {
    const fixed = readPositionals(usage.replace(/ \S+$/, ''), words.slice(0, places.length - 1));
    return { ...fixed, [rest]: words.slice(places.length - 1) };
  }
  if (words.length > places.length) throw usageError(`unexpected argument "${words[places.length]}"`);
  if (places[words.length]?.startsWith('<')) throw usageError(`Not enough arguments for everypath ${usage}`);
  return Object.fromEntries(words.map((word, index) => [places[index].slice(1, -1), word]));
}

function readArguments(usage: string, flags: Flags, words: string[]): Invocation['args'] {
  const options = Object.fromEntries(Object.entries(flags).map(([name, { type }]) => [name, { type }]));
  // Not strict, as its messages cannot suggest a spelling.
  const { tokens, positionals } = parseArgs({ args: words, options, strict: false, tokens: true });
  const given = new Map<string, Given[]>();
  for (const token of tokens) {
    if (token.kind !== 'option') continue;
    const { name, rawName, value, inlineValue } = token;
    if (!Object.hasOwn(flags, name)) {
      const known = Object.keys(flags).map((flag) => `--${flag}`);
      throw usageError(`unknown flag ${rawName}${didYouMean(rawName, known)}`);
    }
    given.set(name, [...(given.get(name) ?? []), valueOfFlag(name, flags[name], value, inlineValue)]);
  }
  const args = readPositionals(usage, positionals);
  for (const [name, values] of given) {
    const { array, coerce = (value: unknown) => value } = flags[name];
    // One of two values would be ignored.
    const isRepeated = flags[name].type === 'string' ? values.length > 1 : new Set(values).size > 1;
    if (isRepeated && !array) throw new UserError(`--${name} was given more than once`);
    args[camelCase(name)] = coerce((array ? values : values[0]) as never);
  }
  if (typeof args.export === 'string') {
    if (typeof args.model !== 'string') throw usageError('--export goes with a model file');
    args.model = withExport(args.model, args.export);
  }
  return args;
}

/** The command to run, or the text that `--help` or `--version` asks for. */
export async function parse(line: string[]): Promise<Invocation | string> {
  const words = line[0] === 'help' ? ['--help', ...line.slice(1)] : line;
  const beforeDashes = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  const wantsHelp = beforeDashes.includes('--help') || beforeDashes.includes('-h');
  if (beforeDashes.includes('--version')) return createRequire(import.meta.url)('everypath/package.json').version;
  const at = beforeDashes.findIndex((word) => !word.startsWith('-'));
  const found = COMMANDS.find(([usage]) => nameOf(usage) === words[at]);
  if (!found) {
    if (wantsHelp) return programHelp();
    if (at < 0) throw usageError('name a command');
    const names = COMMANDS.map(([usage]) => nameOf(usage));
    throw usageError(`unknown command "${words[at]}"${didYouMean(words[at], names)}`);
  }
  const [usage, summary, load] = found;
  const command = await load();
  if (wantsHelp) return commandHelp(usage, summary, command.flags);
  return { command, args: readArguments(usage, command.flags, words.toSpliced(at, 1)) };
}
