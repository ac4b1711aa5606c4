import { describeInput, type Input, inputsOf } from '../../execute/outside/inputs.js';
import type { BfsWorker } from '../../search/breadth-first/worker.js';
import type { Findings } from '../../search/observe/findings.js';
import type { LinkChunk } from '../../search/store/parent-links.js';
import type { VisitedSet } from '../../search/store/visited.js';
import { appendSections, type Section } from './sections.js';

export type InputsHead = { kind: 'inputs'; inputs: Input[] };

/** The heads of the sections that hold a search. */
type Head =
  | { kind: 'fingerprints' }
  | InputsHead
  | { kind: 'findings'; findings: Findings }
  | ({ kind: 'links' } & Omit<LinkChunk, 'bytes'>)
  | { kind: 'states'; first: number; count: number; isNextLevel: boolean };

const FINGERPRINTS_PER_SECTION = 1 << 17;

export function appendVisited(visited: VisitedSet, file: string): string[] {
  return appendSections(file, (add) => {
    for (const words of visited.table.contents(FINGERPRINTS_PER_SECTION)) {
      add<Head>({ kind: 'fingerprints' }, new Uint8Array(words.buffer, 0, words.byteLength));
    }
  });
}

export function appendWorker(worker: BfsWorker, file: string): string[] {
  const inputs = inputsOf(worker.interpreter.program);
  const unrepeatable = inputs.find(([kind]) => kind === 'unrepeatable');
  if (unrepeatable) throw new Error(`a step used ${describeInput(unrepeatable)}, which a resume could not compare`);
  return appendSections(file, (add) => {
    add<Head>({ kind: 'inputs', inputs });
    add<Head>({ kind: 'findings', findings: worker.findings() });
    for (const { bytes, ...chunk } of worker.links.chunks()) add<Head>({ kind: 'links', ...chunk }, bytes);
    for (const [{ bytes, ...packed }, isNextLevel] of worker.queue.contents()) {
      add<Head>({ kind: 'states', ...packed, isNextLevel }, bytes);
    }
  });
}

/** One worker takes in what all the earlier ones saved. */
export function restoreSection({ head: given, body: bytes }: Section, worker: BfsWorker, visited: VisitedSet): void {
  const head = given as Head;
  if (head.kind === 'findings') worker.totals.absorb(head.findings);
  else if (head.kind === 'links') worker.links.keep({ ...head, bytes });
  else if (head.kind === 'states')
    worker.queue.receive({ first: head.first, count: head.count, bytes }, head.isNextLevel);
  else if (head.kind === 'fingerprints') {
    const words = new Int32Array(bytes.buffer);
    const count = words.length / 2;
    visited.reserve(count);
    visited.addAll(words, new Int32Array(count), count);
  }
}
