import { createRequire } from 'node:module';
import yargs from 'yargs';
import { messageOf, UserError } from '../support/errors.js';
import { type Invocation, positionalsOf } from './command.js';
import { COMMANDS } from './commands/index.js';

/** The command to run, or the text that `--help` or `--version` asks for. */
export async function parse(words: string[]): Promise<Invocation | string> {
  const { version } = createRequire(import.meta.url)('everypath/package.json');
  let invocation: Invocation | undefined;
  const parser = yargs()
    .scriptName('everypath')
    .locale('en')
    .parserConfiguration({ 'greedy-arrays': false, 'dot-notation': false, 'boolean-negation': false })
    .strict()
    .recommendCommands()
    .demandCommand(1, 'name a command')
    .version(version)
    .alias('help', 'h')
    .exitProcess(false)
    .fail((message, error) => {
      if (!message) throw error;
      throw new UserError(`${message.replace(/\.$/, '')} (see everypath --help)`);
    });
  for (const [usage, summary, load] of COMMANDS) {
    parser.command(
      usage,
      summary,
      async (command) => {
        for (const name of positionalsOf(usage))
          command.positional(name, { type: 'string', describe: `The ${name} file` });
        return command.options((await load()).flags);
      },
      async (args) => {
        // Strict mode lets through what follows `--`, and it would be ignored.
        if (args._.length > 1) throw new UserError(`unexpected argument "${args._[1]}"`);
        invocation = { command: await load(), args };
      },
    );
  }

  let text = '';
  try {
    await parser.parseAsync(words, {}, (_error: unknown, _args: unknown, output: string) => {
      text = output;
    });
  } catch (error) {
    throw (error as Error).name === 'YError' ? new UserError(messageOf(error)) : error;
  }
  if (invocation) return invocation;
  if (text === '') throw new UserError('name a command (see everypath --help)');
  return text;
}
