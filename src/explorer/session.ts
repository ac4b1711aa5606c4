import { EventEmitter } from 'node:events';
import { resolve } from 'node:path';
import { problem } from '../report/parts/basics.js';
import { emptyResult, errorResult } from '../run/results/results.js';
import type { CheckResult, ErrorReport } from '../search/result.js';
import { UserError } from '../support/errors.js';
import type { Download, View } from './browser/protocol.js';
import { type Child, startChild } from './child.js';
import type { Outline, Query, Question, SearchState, Subject } from './messages.js';
import { runQuery } from './queries/query.js';
import { type Loaded, Stepper } from './stepper.js';
import { Watcher } from './watch.js';

/** A search reports several times a second. */
const SILENCE_MS = 5000;

/** One model as it is edited: each version gets a process that takes steps and one that searches. */
export class Session extends EventEmitter<{ change: [] }> {
  /** Of the latest version that loaded. */
  outline?: Outline;
  isLoading = false;
  loadError?: ErrorReport;
  search?: SearchState;
  /** Whether the search has stopped reporting without having ended. */
  isStalled = false;
  revision = 0;
  #stepper?: Stepper;
  #searcher?: Child;
  #silence?: NodeJS.Timeout;
  readonly #queries = new Map<Query['ask'], AbortController>();
  readonly #watcher = new Watcher(() => void this.load());

  constructor(readonly subject: Subject) {
    super();
    this.setMaxListeners(0);
    for (const file of [subject.model, ...subject.plugins]) this.#watcher.add(resolve(file));
  }

  async load(): Promise<Loaded> {
    this.#stopSearch();
    this.#stopQueries('the model has changed');
    this.search = undefined;
    this.isLoading = true;
    const stepper = this.#newStepper();
    this.emit('change');
    const loaded = await stepper.loaded;
    if (this.#stepper && stepper !== this.#stepper) return this.#stepper.loaded;
    this.isLoading = false;
    this.loadError = 'failed' in loaded ? loaded.failed : undefined;
    if ('outline' in loaded) {
      this.outline = loaded.outline;
      this.subject.firstStates ??= loaded.outline.opened?.firstStates;
      this.#startSearch();
    }
    this.revision++;
    this.emit('change');
    return loaded;
  }

  async ask(question: Question): Promise<View | Download> {
    const stepper = await this.#ready();
    if (stepper instanceof Stepper) return stepper.ask({ ...question, unreached: this.search?.result?.unreached });
    if (question.ask === 'view') return { panels: { notice: problem(stepper).text } };
    throw new UserError(stepper.message);
  }

  /** One of each kind runs at a time. */
  query(query: Query, signal: AbortSignal): Promise<unknown> {
    const controller = new AbortController();
    this.#queries.get(query.ask)?.abort('a newer question took its place');
    this.#queries.set(query.ask, controller);
    signal.addEventListener('abort', () => controller.abort('nobody is waiting'));
    return runQuery(this.subject, query, controller.signal);
  }

  /** Gives up whatever the page is waiting for. */
  giveUp(): void {
    if (this.#stepper?.isBusy) this.#stepper.stop('the step was stopped: an action there may never return');
    this.#stopQueries('it was stopped');
  }

  close(): void {
    this.#watcher.close();
    this.#stopSearch();
    this.#stopQueries('the explorer has stopped');
    this.#stepper?.stop('the explorer has stopped');
  }

  async #ready(): Promise<Stepper | ErrorReport> {
    const isUsable = this.#stepper && (!this.#stepper.isLost || this.isLoading || this.loadError);
    const stepper = isUsable ? (this.#stepper as Stepper) : this.#newStepper();
    const loaded = await stepper.loaded;
    if (stepper !== this.#stepper) return this.#ready();
    return 'failed' in loaded ? loaded.failed : stepper;
  }

  #newStepper(): Stepper {
    const started = Date.now();
    this.#stepper?.stop('the model is being loaded again');
    this.#stepper = new Stepper(this.subject, (file) => this.#watcher.add(file, started));
    return this.#stepper;
  }

  #startSearch(): void {
    const stall = (): void => {
      this.isStalled = true;
      this.emit('change');
    };
    const update = (search: SearchState): void => {
      this.search = search;
      this.isStalled = false;
      this.#silence?.refresh();
      if (search.result?.unreached?.length) this.revision++;
      // This gives its memory back.
      if (search.result) this.#stopSearch();
      this.emit('change');
    };
    this.#silence = setTimeout(stall, SILENCE_MS);
    this.#searcher = startChild('searcher', this.subject, update, (message, isInterrupt) => {
      const result = isInterrupt ? this.resultSoFar() : errorResult(new UserError(message));
      update({ progress: { ...result, queued: 0 }, coverage: result.coverage, leads: [], ...this.search, result });
    });
  }

  /** What `check --all` would report if it were interrupted now. */
  resultSoFar(): CheckResult {
    const { search, loadError, outline } = this;
    if (loadError) return { ...emptyResult('error'), error: loadError };
    if (search?.result) return search.result;
    const violations = search?.violations ?? [];
    return {
      ...emptyResult(violations.length > 0 ? 'violation' : 'incomplete'),
      ...(outline && { model: outline.name, params: outline.params }),
      ...(search && { ...search.progress, coverage: search.coverage }),
      violations,
      incomplete: { reason: 'interrupted', message: 'interrupted' },
    };
  }

  #stopSearch(): void {
    clearTimeout(this.#silence);
    this.isStalled = false;
    this.#searcher?.stop();
  }

  #stopQueries(reason: string): void {
    for (const controller of this.#queries.values()) controller.abort(reason);
  }
}
