import { type Input, inputsOf } from '../../execute/outside/inputs.js';
import type { Findings } from '../observe/findings.js';
import type { Section } from '../pipeline.js';
import type { LinkChunk } from '../store/parent-links.js';
import type { VisitedSet } from '../store/visited.js';
import type { BfsWorker } from './worker.js';

/** The heads of the sections that hold a search. */
export type Head =
  | { kind: 'fingerprints' }
  | { kind: 'inputs'; inputs: Input[] }
  | { kind: 'findings'; findings: Findings }
  | { kind: 'stage'; stage: number; head: unknown }
  | ({ kind: 'links' } & Omit<LinkChunk, 'bytes'>)
  | { kind: 'states'; first: number; count: number; isNextLevel: boolean };

const FINGERPRINTS_PER_SECTION = 1 << 17;
const NO_BYTES = new Uint8Array(0);

export function* visitedSections({ table }: VisitedSet): Generator<Section<Head>> {
  for (const words of table.contents(FINGERPRINTS_PER_SECTION)) {
    yield { head: { kind: 'fingerprints' }, body: new Uint8Array(words.buffer, 0, words.byteLength) };
  }
}

export function* stageSections({ stages }: BfsWorker): Generator<Section<Head>> {
  for (const [stage, each] of stages.entries()) {
    for (const { head, body } of each.export?.() ?? []) yield { head: { kind: 'stage', stage, head }, body };
  }
}

/** What a worker has found. */
export function* resultSections(worker: BfsWorker): Generator<Section<Head>> {
  yield { head: { kind: 'findings', findings: worker.findings() } };
  yield* stageSections(worker);
}

/** All that another needs to go on in its place. */
export function* workerSections(worker: BfsWorker): Generator<Section<Head>> {
  yield { head: { kind: 'inputs', inputs: inputsOf(worker.interpreter.program) } };
  yield* resultSections(worker);
  for (const { bytes: body, ...chunk } of worker.links.chunks()) yield { head: { kind: 'links', ...chunk }, body };
  for (const [{ bytes: body, ...packed }, isNextLevel] of worker.queue.contents()) {
    yield { head: { kind: 'states', ...packed, isNextLevel }, body };
  }
}

/** One worker takes in what others have exported: on other threads, in earlier runs or on other machines. */
export function mergeSection(worker: BfsWorker, { head, body: bytes = NO_BYTES }: Section<Head>): void {
  if (head.kind === 'findings') worker.totals.absorb(head.findings);
  else if (head.kind === 'stage') worker.stages[head.stage].merge?.({ head: head.head, body: bytes });
  else if (head.kind === 'links') worker.links.keep({ ...head, bytes });
  else if (head.kind === 'states')
    worker.queue.receive({ first: head.first, count: head.count, bytes }, head.isNextLevel);
  else if (head.kind === 'fingerprints') {
    const words = new Int32Array(bytes.buffer);
    const count = words.length / 2;
    worker.visited.reserve(count);
    worker.visited.addAll(words, new Int32Array(count), count);
  }
}
