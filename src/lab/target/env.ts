import { parse } from 'dotenv';
import { readText } from '../../support/decode.js';
import { UserError } from '../../support/errors.js';

export type Variables = Readonly<Record<string, string>>;

const MAX_MIB = 8;
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)\s*=(.*)$/;

/** The `PB_*` values of a `.env` file. A mistake names its line and never quotes it, since it may hold a secret. */
export function readEnvFile(file: string): Variables {
  const variables: Record<string, string> = {};
  const lines = readText(file, MAX_MIB).split(/\r\n?|\n/);
  for (const [index, line] of lines.entries()) {
    if (/^\s*(#|$)/.test(line)) continue;
    const [, given, text] = ASSIGNMENT.exec(line) ?? [];
    const name = given?.toUpperCase();
    // The file may be shared with other programs.
    if (!(name ?? line.trim().toUpperCase()).startsWith('PB_')) continue;
    if (!name) throw new UserError(`${file}: line ${index + 1}: expected NAME=value`);
    if (name in variables) throw new UserError(`${file}: line ${index + 1}: ${name} is given again`);
    variables[name] = unquoted(text.trim());
  }
  return variables;
}

/** dotenv alone would cut a password at its #, and turn the \n of a quoted Windows path into a line break. */
function unquoted(text: string): string {
  if (!/^["'`]/.test(text)) return text.replace(/(^|\s)#.*/, '').trim();
  return parse(`VALUE=${text}`).VALUE.replaceAll('\n', '\\n').replaceAll('\r', '\\r');
}
