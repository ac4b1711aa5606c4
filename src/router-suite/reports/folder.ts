// A run folder. results.jsonl is its journal: a line is added as each attempt ends, and the rest can be made from it.

import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'csv-stringify/sync';
import { z } from 'zod';
import { decodeText } from '../../support/decode.js';
import { messageOf, UserError } from '../../support/errors.js';
import { makeFolder } from '../../support/folders.js';
import { isRunning } from '../../support/processes.js';
import { writeWhole } from '../../support/write.js';
import { printable } from '../../trace/text.js';
import { validated } from '../files/document.js';
import { SCHEMA_VERSION, version } from '../files/fields.js';
import type { ScenarioResult } from '../result.js';
import { kindOf, STATUSES } from '../statuses.js';

const MANIFEST = 'resolved-suite.json';
const JOURNAL = 'results.jsonl';
const LOCK = '.lock';
const EXTRACTS = { 'failures.jsonl': ['failure', 'error'], 'skipped.jsonl': ['skipped'] };
const OTHER_REPORTS = ['coverage.json', 'symptoms.json', 'summary.csv', 'transcript.txt', 'environment-snapshot.json'];
const COLUMNS = [
  'run_mode',
  'scenario_id',
  'coverage_group',
  'implementation_status',
  'status',
  'reason',
  'attempt',
  'duration_ms',
  'title',
];

/** What must be the same for one run to be the rest of another. */
const identitySchema = z.object({
  run_mode: z.string(),
  target: z.string(),
  faults: z.array(z.string()),
  files_sha256: z.string(),
  variables_sha256: z.string(),
});
const manifestSchema = z.object({ schema_version: version, ...identitySchema.shape });
const resultSchema = z.looseObject({
  scenario_id: z.string(),
  status: z.enum(STATUSES),
  attempt: z.int().min(0),
  findings: z.array(z.object({ effect: z.string(), traits: z.array(z.string()), text: z.string() })).optional(),
});

const CHANGES: Record<keyof Identity, string> = {
  run_mode: 'another --mode',
  target: 'another --target',
  faults: 'other faults',
  files_sha256: 'other scenarios or configuration files',
  variables_sha256: 'other values in .env',
};

export type Identity = z.output<typeof identitySchema>;

const jsonLines = (results: readonly ScenarioResult[]): string =>
  results.map((each) => `${JSON.stringify(each)}\n`).join('');

function parsed(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new UserError(`${file} is corrupt, so the run cannot be resumed; use another --out`);
  }
}

export class RunFolder {
  readonly results: ScenarioResult[] = [];

  /** Changes no report. */
  constructor(readonly path: string) {
    const lock = this.file(LOCK);
    const owner = existsSync(lock) ? Number(readFileSync(lock, 'utf8')) : 0;
    if (owner !== process.pid && isRunning(owner)) {
      throw new UserError(`process ${owner} is running a suite in ${path}; if it is not, delete ${lock}`);
    }
    try {
      makeFolder(resolve(path));
      writeFileSync(lock, String(process.pid));
    } catch (error) {
      throw new UserError(`the folder ${path} cannot be written: ${messageOf(error)}`);
    }
  }

  release(): void {
    rmSync(this.file(LOCK), { force: true });
  }

  /** The results that the folder holds, after checking that this run may write to it. */
  earlierResults(identity: Identity, resume: boolean): ScenarioResult[] {
    const taken = [MANIFEST, JOURNAL, ...Object.keys(EXTRACTS), ...OTHER_REPORTS].find((name) =>
      existsSync(this.file(name)),
    );
    if (!taken) return [];
    if (!resume) throw new UserError(`${this.path} already holds ${taken}; add --resume, or use another --out`);
    if (taken !== MANIFEST) throw new UserError(`${this.path} has no ${MANIFEST}, so it cannot be resumed`);
    const read = (name: string): string =>
      existsSync(this.file(name)) ? decodeText(readFileSync(this.file(name))) : '';
    const file = this.file(MANIFEST);
    const earlier = validated(manifestSchema, parsed(read(MANIFEST), file), { file, path: [] });
    for (const [field, change] of Object.entries(CHANGES) as [keyof Identity, string][]) {
      if (String(earlier[field]) === String(identity[field])) continue;
      throw new UserError(
        `the run in ${this.path} was made with ${change}, so it cannot be resumed; use another --out`,
      );
    }
    // What follows the last line break was being written when the run was killed.
    const lines = read(JOURNAL).split('\n').slice(0, -1);
    return lines.flatMap((line, index) => {
      const where = `${this.file(JOURNAL)}: line ${index + 1}`;
      if (line.trim() === '') return [];
      const result = parsed(line, where);
      validated(resultSchema, result, { file: where, path: [] });
      return [result as ScenarioResult];
    });
  }

  begin(manifest: Identity, results: readonly ScenarioResult[]): void {
    this.writeJson(MANIFEST, manifest);
    for (const result of results) this.results.push(result);
    this.write(JOURNAL, jsonLines(results));
    for (const [name, kinds] of Object.entries(EXTRACTS)) {
      this.write(name, jsonLines(results.filter(({ status }) => kinds.includes(kindOf(status)))));
    }
  }

  add(result: ScenarioResult): void {
    this.results.push(result);
    const extracts = Object.entries(EXTRACTS).filter(([, kinds]) => kinds.includes(kindOf(result.status)));
    for (const name of [JOURNAL, ...extracts.map(([each]) => each)])
      this.write(name, jsonLines([result]), appendFileSync);
  }

  /** Gives the file's path within the folder. */
  saveEvidence(id: string, attempt: number, evidence: object): string {
    const name = `evidence/${id}.${attempt}.json`;
    this.writeJson(name, evidence);
    return name;
  }

  narrate(line: string): void {
    this.write('transcript.txt', `${new Date().toISOString()} ${printable(line)}\n`, appendFileSync);
  }

  writeSummary(): void {
    // A spreadsheet skips blanks before a formula, and so must the guard against one.
    const rows = this.results.map((result) =>
      COLUMNS.map((column) => printable(String(result[column as keyof ScenarioResult] ?? '').trim())),
    );
    this.write('summary.csv', stringify([COLUMNS, ...rows], { escape_formulas: true, quoted_match: /;/ }));
  }

  writeJson(name: string, content: object): void {
    this.write(name, `${JSON.stringify({ schema_version: SCHEMA_VERSION, ...content }, null, 2)}\n`);
  }

  private file(name: string): string {
    return join(this.path, name);
  }

  private write(name: string, text: string, put: typeof writeWhole = writeWhole): void {
    try {
      put(this.file(name), text);
    } catch (error) {
      throw new UserError(`could not write ${this.file(name)}: ${messageOf(error)}`);
    }
  }
}
