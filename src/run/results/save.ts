import { existsSync } from 'node:fs';
import { dirname, join, parse, resolve } from 'node:path';
import { Interpreter } from '../../execute/interpreter.js';
import type { Program } from '../../model/program.js';
import type { CheckResult } from '../../search/result.js';
import { messageOf, UserError } from '../../support/errors.js';
import { makeFolder } from '../../support/folders.js';
import { splitExport } from '../../support/model-file.js';
import { isObject } from '../../support/validate.js';
import { writeWhole } from '../../support/write.js';
import { type KnownSource, looksLikeTrace, readJsonFile, stepsWithPicks, traceFileText } from '../../trace/file.js';
import { itfText } from '../../trace/itf.js';
import type { Walk } from '../../trace/narrate.js';
import { retrace } from '../../trace/retrace.js';
import type { Counterexample, Trace } from '../../trace/types.js';

const DEFAULT_FOLDER = '.everypath';
const LONGEST_NAME = 48;

const slug = (name: string): string =>
  [...name.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-|-$/g, '')].slice(0, LONGEST_NAME).join('') || 'trace';

/** Refuses, before any search, an output path that is a slip for one of the user's programs. */
export function refuseSourceFiles(outputs: Record<string, string | undefined>): void {
  for (const [flag, path] of Object.entries(outputs)) {
    if (path !== undefined && /\.[cm]?[jt]sx?$/i.test(path)) {
      throw new UserError(`--${flag} takes the JSON file to write, and ${path} is named like source code`);
    }
  }
}

/** Names and writes the files of one result. A failure becomes a warning, so that the result is never lost. */
class Output {
  readonly #written = new Set<string>();

  constructor(
    readonly warnings: string[],
    readonly isSameKind: (content: unknown) => boolean,
  ) {}

  /** A name that we make up never replaces a file of another kind. */
  freeName(stem: string, extension: string): string {
    for (let attempt = 1; ; attempt++) {
      const path = `${stem}${attempt > 1 ? `-${attempt}` : ''}${extension}`;
      if (!this.#written.has(path.toLowerCase()) && this.#isReplaceable(path)) return path;
    }
  }

  /** The first violation gets the name that the user gave, and the others a variation of it. */
  nameAfter(given: string, index: number, invariant: string): string {
    if (index === 0) return given;
    const extension = given.match(/(\.itf)?\.json$/i)?.[0] ?? '';
    return this.freeName(`${given.slice(0, given.length - extension.length)}.${slug(invariant)}`, extension);
  }

  write(path: string, text: (path: string) => string): string | undefined {
    try {
      // A trace links to its model from the real path of its folder.
      makeFolder(dirname(resolve(path)));
      writeWhole(path, text(path));
      this.#written.add(path.toLowerCase());
      return path;
    } catch (error) {
      this.warnings.push(`could not write ${path}: ${messageOf(error)}`);
      return undefined;
    }
  }

  #isReplaceable(path: string): boolean {
    try {
      return !existsSync(path) || this.isSameKind(readJsonFile(path));
    } catch {
      return false;
    }
  }
}

type Found = Partial<CheckResult> & Pick<CheckResult, 'model' | 'params' | 'violations' | 'warnings'>;

function withPaths({ violations, warnings }: Found, given?: string): Counterexample[] {
  const found = violations.filter(({ pathless }) => !pathless);
  if (given !== undefined && found.length === 0 && violations.length > 0) {
    warnings.push(`${given} was not written, because no single path shows the violation`);
  }
  return found;
}

/** Saves each trace of a result, and records where in its `traceFile`. */
export function saveTraces(
  result: Found,
  files: Omit<KnownSource, 'params'>,
  { given, mutant }: { given?: string; mutant?: string } = {},
): void {
  const output = new Output(result.warnings, looksLikeTrace);
  const { file, name } = splitExport(files.model ?? result.model);
  for (const [index, violation] of withPaths(result, given).entries()) {
    const text = (path: string): string => traceFileText(path, { ...files, params: result.params }, violation);
    const names = [
      parse(file).name,
      ...(name === undefined ? [] : [name]),
      ...(mutant === undefined ? [] : [mutant]),
      violation.invariant,
    ];
    const saved =
      (given && output.write(output.nameAfter(given, index, violation.invariant), text)) ??
      output.write(output.freeName(join(DEFAULT_FOLDER, names.map(slug).join('.')), '.json'), text);
    if (saved) violation.traceFile = saved;
  }
}

/** Exports paths as ITF. That needs their whole states, so each is run once more. */
export function saveItf(
  given: string,
  program: Program,
  paths: readonly (Trace & Partial<Counterexample>)[],
  warnings: string[],
): void {
  const output = new Output(warnings, (content) => isObject(content) && 'vars' in content && 'states' in content);
  for (const [index, path] of paths.filter(({ pathless }) => !pathless).entries()) {
    const { initial, invariant, message, loop } = path;
    output.write(output.nameAfter(given, index, invariant ?? ''), () => {
      const interpreter = Interpreter.exact(program);
      const walk: Walk = { initial, transitions: [], loop };
      retrace(interpreter, walk, stepsWithPicks(path), invariant);
      return itfText(interpreter, walk, invariant === undefined ? 'a replayed path' : `${invariant}: ${message}`);
    });
  }
}
