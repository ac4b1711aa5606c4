import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { adoptInputs, describeInput, hasAbsolutePath, type Input } from '../../execute/outside/inputs.js';
import type { Coordinator } from '../../search/breadth-first/coordinator.js';
import { exportOf } from '../../search/breadth-first/member.js';
import type { Checkpoints } from '../../search/breadth-first/search.js';
import { type Head, mergeSection, visitedSections } from '../../search/breadth-first/sections.js';
import type { BfsWorker } from '../../search/breadth-first/worker.js';
import type { SearchPlan } from '../../search/plan.js';
import { messageOf, UserError } from '../../support/errors.js';
import { makeFolder } from '../../support/folders.js';
import { isRunning } from '../../support/processes.js';
import { differenceFrom, differenceInName, digestOf, type Identity } from '../identity.js';
import { appendSection, DamagedFile, readSections, type Saved } from './sections.js';

/** Fingerprints are stored, so a change to how values are hashed or first split needs a new version too. */
const VERSION = 2;
/** Its states meant something else, so only its first section is read. */
const OUTDATED_VERSION = 1;
const FIRST_LINE = /^everypath checkpoint (\d+)\n/;
const FILE = 'checkpoint.bin';
const UNFINISHED = /^checkpoint\.(\d+)\.tmp$/;
const SHORTEST_INTERVAL_SECONDS = 2;
/** By default the search runs this many times as long as saving takes. */
const WORK_PER_SAVE = 20;

type Start = {
  kind: 'start';
  identity: Identity;
  plan: SearchPlan;
  modelFile?: string;
  /** The rules on orders of insertion under which its states were made. */
  orders: readonly string[];
  level: number;
  states: number;
  nextFinder: number;
};
/** `digest` is that of the checksums of all the sections before it. */
type End = { kind: 'end'; digest: string };

export interface CheckpointOptions {
  /** The folder to save to: at intervals, at a limit, on an abort and at the end. */
  checkpoint?: string;
  /** The folder of a checkpoint to go on from. Saving goes on there too, unless `checkpoint` names another. */
  resume?: string;
  /** The seconds between saves. By default 2, or 20 times as long as a save takes. */
  checkpointEvery?: number;
}

/** The start section, then the others. What it yields can be trusted only once it has ended. */
function* read(folder: string): Generator<Saved & { version: number }> {
  const path = join(folder, FILE);
  if (!existsSync(path)) throw new UserError(`there is no checkpoint in ${folder}`);
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const opening = Buffer.alloc(64);
    readSync(file, opening, 0, opening.length, 0);
    const [line, version] = FIRST_LINE.exec(opening.toString('latin1')) ?? [];
    if (!line) throw new DamagedFile('it does not start as a checkpoint does');
    if (Number(version) !== VERSION && Number(version) !== OUTDATED_VERSION) {
      throw new UserError(
        `the checkpoint in ${folder} has version ${version}, and this everypath reads version ${VERSION}`,
      );
    }
    const checksums: string[] = [];
    for (const section of readSections(file, line.length)) {
      if (section.head.kind === 'end' && (section.head as End).digest === digestOf(checksums)) return;
      if (section.head.kind === 'end' || (section.head.kind === 'start') !== (checksums.length === 0)) {
        throw new DamagedFile('a part of it is missing or out of place');
      }
      checksums.push(section.checksum);
      yield { ...section, version: Number(version) };
    }
    throw new DamagedFile('it is cut off');
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError(
      `the checkpoint in ${folder} ${error instanceof DamagedFile ? 'is damaged' : 'cannot be read'}: ${messageOf(error)}`,
    );
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/** The rules that a search must have, before it makes its first state, to go on from this checkpoint. */
export function ordersIn(folder: string): readonly string[] {
  const [{ head, version }] = read(folder);
  return version === VERSION ? (head as Start).orders : [];
}

function flush(path: string): void {
  const file = openSync(path, 'r');
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** The parts of a plan that decide which states a search has kept, as the user would ask for them. */
const flagsOf = ({ symmetry, strategy }: SearchPlan): string =>
  `${symmetry ? 'with' : 'without'} --symmetry and ${strategy === undefined ? 'without a strategy' : `with the strategy "${strategy}"`}`;

function refuseUnrepeatable(inputs: Input[]): void {
  const unrepeatable = inputs.find(([kind]) => kind === 'unrepeatable');
  if (unrepeatable) throw new Error(`a step used ${describeInput(unrepeatable)}, which a resume could not compare`);
}

/** A save goes to a new file that replaces the last only once it is whole. */
export class CheckpointFolder implements Checkpoints {
  readonly folder: string;
  readonly warnings: string[] = [];
  hasSaved = false;
  firstFinder = 0;
  #saved: { start: Start; rest: Generator<Saved> } | undefined;
  #dueAt = 0;

  constructor(
    readonly options: CheckpointOptions,
    readonly plan: SearchPlan,
    private identity: Identity,
    readonly modelFile?: string,
  ) {
    const { resume, checkpoint = resume as string } = options;
    this.folder = checkpoint;
    const isSameFolder =
      resume !== undefined &&
      [resume, checkpoint].every(existsSync) &&
      realpathSync(resume) === realpathSync(checkpoint);
    let outdated: string | undefined;
    if (resume !== undefined) {
      const rest = read(resume);
      const { head, version } = rest.next().value;
      const start = head as Start;
      let difference = (version === VERSION ? differenceFrom : differenceInName)(identity, start.identity);
      if (version === VERSION && flagsOf(start.plan) !== flagsOf(plan))
        difference ??= `a search ${flagsOf(start.plan)}`;
      if (difference || version !== VERSION) rest.return(undefined);
      if (difference) throw new UserError(`the checkpoint in ${resume} is for ${difference}`);
      if (version === VERSION) {
        this.#saved = { start, rest };
        this.firstFinder = start.nextFinder;
      } else {
        outdated = `the checkpoint in ${resume} has version ${version}, whose states may mean something else now, so the search started again`;
      }
    }
    const aside = this.#prepareFolder(isSameFolder && !outdated);
    if (outdated) this.warnings.push(`${outdated}; the file is kept in ${isSameFolder ? aside : resume}`);
    if (aside && !isSameFolder) {
      this.warnings.push(
        `${checkpoint} had a checkpoint already, which --resume would go on from; it is now in ${aside}`,
      );
    }
  }

  get isDue(): boolean {
    return performance.now() >= this.#dueAt;
  }

  /** The search has a new rule on orders, so all that it had saved or restored is of no more use. */
  startAgain(identity: Identity): void {
    this.identity = identity;
    this.#saved = undefined;
    this.firstFinder = 0;
    this.#dueAt = 0;
  }

  restore(worker: BfsWorker): boolean {
    if (!this.#saved) return false;
    const { start, rest } = this.#saved;
    worker.totals.level = start.level;
    for (const section of rest) {
      const head = section.head as Head;
      if (head.kind === 'inputs') this.#compareInputs(head.inputs, start);
      else mergeSection(worker, { head, body: section.body });
    }
    this.#schedule(0);
    return true;
  }

  /** A failure becomes a warning, and leaves the last good checkpoint. */
  async save({ level, members, worker }: Coordinator): Promise<void> {
    const started = performance.now();
    const path = join(this.folder, `checkpoint.${process.pid}.tmp`);
    const nextFinder = Math.max(...members.map(({ finder }) => finder)) + 1;
    try {
      writeFileSync(path, `everypath checkpoint ${VERSION}\n`);
      const start: Start = {
        kind: 'start',
        identity: this.identity,
        plan: this.plan,
        modelFile: this.modelFile,
        orders: [...worker.interpreter.orders.rules],
        level,
        states: worker.visited.size,
        nextFinder,
      };
      const checksums = [appendSection(path, { head: start })];
      for (const sections of [visitedSections(worker.visited), ...members.map((member) => exportOf(member, level))]) {
        for await (const section of sections) {
          if (section.head.kind === 'inputs') refuseUnrepeatable(section.head.inputs);
          checksums.push(appendSection(path, section));
        }
      }
      appendSection(path, { head: { kind: 'end', digest: digestOf(checksums) } satisfies End });
      flush(path);
      renameSync(path, join(this.folder, FILE));
      this.hasSaved = true;
      if (process.platform !== 'win32') flush(this.folder);
    } catch (error) {
      if (existsSync(path)) rmSync(path, { force: true });
      const cause = messageOf(error).split('\n')[0];
      this.warnings.push(`could not save a checkpoint in ${this.folder}, which keeps its last good one: ${cause}`);
    }
    this.#schedule((performance.now() - started) / 1000);
  }

  skip(): void {
    this.#dueAt = Infinity;
  }

  #compareInputs(inputs: Input[], { modelFile }: Start): void {
    const refusal = `the checkpoint in ${this.options.resume} is for a search whose steps read`;
    const changed = adoptInputs(inputs);
    if (changed) throw new UserError(`${refusal} ${describeInput(changed)}, which has changed`);
    const placed = modelFile === this.modelFile ? undefined : inputs.find(hasAbsolutePath);
    if (placed) throw new UserError(`${refusal} ${describeInput(placed)}, and the model has moved from ${modelFile}`);
  }

  #schedule(savingSeconds: number): void {
    const interval = this.options.checkpointEvery ?? Math.max(SHORTEST_INTERVAL_SECONDS, savingSeconds * WORK_PER_SAVE);
    this.#dueAt = performance.now() + interval * 1000;
  }

  /** Gives where it moved the checkpoint that was there, if it did. */
  #prepareFolder(continuesThere: boolean): string | undefined {
    const { folder } = this;
    try {
      makeFolder(resolve(folder));
      for (const name of readdirSync(folder)) {
        const pid = UNFINISHED.exec(name)?.[1];
        if (pid && !isRunning(Number(pid))) rmSync(join(folder, name), { force: true });
      }
      if (continuesThere || !existsSync(join(folder, FILE))) return undefined;
      let copy = 1;
      while (existsSync(join(folder, `earlier-${copy}`))) copy++;
      const aside = join(folder, `earlier-${copy}`);
      makeFolder(aside);
      renameSync(join(folder, FILE), join(aside, FILE));
      return aside;
    } catch (error) {
      throw new UserError(`cannot keep checkpoints in ${folder}: ${messageOf(error)}`);
    }
  }
}
