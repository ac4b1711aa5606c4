import type { Verdict } from '../search/result.js';
import type { Paint } from '../trace/text.js';

/** What a command hands back. `--json` prints `result`, and its verdict gives the exit code. */
export interface Report {
  result: { verdict: Verdict };
  print(paint: Paint): string;
}

export interface Flag {
  type: 'string' | 'boolean';
  describe: string;
  /** Whether it may be given many times. */
  array?: boolean;
  /** Turns what was given into the argument, or throws `UserError`. */
  coerce?(given: never): unknown;
}

export type Flags = Record<string, Flag>;

type CamelCase<Name> = Name extends `${infer First}-${infer Rest}` ? `${First}${Capitalize<CamelCase<Rest>>}` : Name;
type ValueOf<Given> = Given extends { coerce(given: never): infer Value }
  ? Value
  : Given extends { array: true }
    ? string[]
    : Given extends { type: 'boolean' }
      ? boolean
      : string;

export type Arguments<Given extends Flags, Positionals = unknown> = Positionals & {
  [Name in keyof Given & string as CamelCase<Name>]?: ValueOf<Given[Name]>;
};

/** The exports of a file in commands/. Ctrl-C aborts the signal, and a `UserError` is shown as it stands. */
export interface Command {
  flags: Flags;
  run(args: never, signal: AbortSignal): Promise<Report>;
}
