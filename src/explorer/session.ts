import { EventEmitter } from 'node:events';
import { type Stats, unwatchFile, watchFile } from 'node:fs';
import { constants, setPriority } from 'node:os';
import { resolve } from 'node:path';
import { problem } from '../report/parts/basics.js';
import { errorResult } from '../run/results/results.js';
import type { ErrorReport } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { formatPlace, parsePlace } from './browser/place.js';
import type { Download, View, ViewRequest } from './browser/protocol.js';
import { type Child, startChild } from './child.js';
import type { Lead, Outline, SearchState, Subject } from './messages.js';
import { type Loaded, Stepper } from './stepper.js';

/** Polling, unlike events, follows a file that an editor replaces, and one that does not exist yet. */
const POLL_MS = 200;

/** One model as it is edited: each version gets a process that takes steps and one that searches. */
export class Session extends EventEmitter<{ change: [] }> {
  /** Of the latest version that loaded. */
  outline?: Outline;
  loadError?: ErrorReport;
  search?: SearchState;
  revision = 0;
  #stepper?: Stepper;
  #searcher?: Child;
  readonly #watched = new Set<string>();
  readonly #reload = (now: Stats, before: Stats): void => {
    // A file that is missing from the start is announced once, though nothing has changed.
    if (now.nlink > 0 || before.nlink > 0) void this.load();
  };

  constructor(readonly subject: Subject) {
    super();
    this.setMaxListeners(0);
    for (const file of [subject.model, ...subject.plugins]) this.#watch(resolve(file));
  }

  async load(): Promise<Loaded> {
    this.#searcher?.stop();
    this.search = undefined;
    const stepper = this.#newStepper();
    this.emit('change');
    const loaded = await stepper.loaded;
    if (this.#stepper && stepper !== this.#stepper) return this.#stepper.loaded;
    this.loadError = 'failed' in loaded ? loaded.failed : undefined;
    if ('outline' in loaded) {
      this.outline = loaded.outline;
      this.#startSearch();
    }
    this.revision++;
    this.emit('change');
    return loaded;
  }

  async view(request: ViewRequest): Promise<View> {
    const stepper = await this.#ready();
    if (!(stepper instanceof Stepper)) return { panels: { notice: problem(stepper).text } };
    return stepper.ask({ ...request, ask: 'view', lead: this.#leadAt(request.place) });
  }

  async save(kind: string, place: string): Promise<Download> {
    const stepper = await this.#ready();
    if (!(stepper instanceof Stepper)) throw new UserError(stepper.message);
    return stepper.ask({ ask: 'save', kind, place, lead: this.#leadAt(place) });
  }

  close(): void {
    for (const file of this.#watched) unwatchFile(file, this.#reload);
    this.#searcher?.stop();
    this.#stepper?.stop('the explorer has stopped');
  }

  async #ready(): Promise<Stepper | ErrorReport> {
    const isUsable = this.#stepper && (!this.#stepper.isLost || this.loadError);
    const stepper = isUsable ? (this.#stepper as Stepper) : this.#newStepper();
    const loaded = await stepper.loaded;
    if (stepper !== this.#stepper) return this.#ready();
    return 'failed' in loaded ? loaded.failed : stepper;
  }

  #newStepper(): Stepper {
    this.#stepper?.stop('the model is being loaded again');
    this.#stepper = new Stepper(this.subject, (file) => this.#watch(file));
    return this.#stepper;
  }

  #startSearch(): void {
    const update = (search: SearchState): void => {
      if (search.leads.length !== (this.search?.leads.length ?? 0)) this.revision++;
      this.search = search;
      // This gives its memory back.
      if (search.result) this.#searcher?.stop();
      this.emit('change');
    };
    this.#searcher = startChild('searcher', this.subject, update, (message) => {
      const result = errorResult(new UserError(message));
      update({ progress: { ...result, queued: 0 }, coverage: result.coverage, leads: [], ...this.search, result });
    });
    try {
      setPriority(this.#searcher.process.pid ?? -1, constants.priority.PRIORITY_BELOW_NORMAL);
    } catch {
      // It is already lower than that, or has gone.
    }
  }

  /** A URL may be older than the model, so it shows a finding only while the two have the same path. */
  #leadAt(text: string): Lead | undefined {
    const place = parsePlace(text);
    const whole = formatPlace({ ...place, at: place.moves.length });
    return [this.outline?.opened, ...(this.search?.leads ?? [])].find((lead) => lead?.place === whole);
  }

  #watch(file: string): void {
    if (this.#watched.has(file)) return;
    this.#watched.add(file);
    watchFile(file, { interval: POLL_MS }, this.#reload);
  }
}
