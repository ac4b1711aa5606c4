import { setImmediate } from 'node:timers/promises';
import { Interpreter } from '../../execute/interpreter.js';
import type { Program } from '../../model/program.js';
import type { CheckOptions } from '../../run/options.js';
import { errorReport } from '../../run/results/error-report.js';
import { SLICE_MS } from '../../search/driver.js';
import { Budget, type Limits } from '../../search/limits.js';
import type { Counts, ErrorReport, StopReason } from '../../search/result.js';
import { ModelError, UserError } from '../../support/errors.js';
import { AMOUNT, COUNT, FUNCTION, LIST, OBJECT, oneOf, type Rule } from '../../support/validate.js';
import { narrate } from '../../trace/narrate.js';
import { counted, grouped } from '../../trace/text.js';
import { learningOrders } from '../../values/terms/orders.js';
import type { Adapter } from '../drive/adapter.js';
import { COVERS, type Cover, CRITERIA, countGoals, Goals } from './goals.js';
import { ModelGraph, type Route, RouteTree, START } from './graph.js';
import { Refusals } from './refusals.js';
import { Region } from './region.js';
import { sample } from './sample.js';
import { tour } from './tour.js';

export interface CoverOptions<State = never, Parameters = object>
  extends Pick<CheckOptions<State, Parameters>, 'params' | 'invariants'>,
    Limits {
  /** By default, `'transitions'`; or `'sample'`, given a seed. */
  cover?: Cover;
  seed?: string | number;
  maxPaths?: number;
  /** A path has more steps than this only when it needs them to reach its goal. */
  pathLength?: number;
}

export interface CoverSummary extends Counts {
  cover: Cover;
  /** How many of the states, transitions or pairs were covered, and how many were found. A sample knows no total. */
  covered: number;
  total?: number;
  /** The distinct reasons for which paths were refused. */
  refusals: string[];
  incomplete?: { reason: StopReason | 'max-paths' | 'sample' | 'refused' | 'no-steps'; message: string };
}

export const POSITIVE: Rule = ['a whole number, one or more', (value) => COUNT[1](value) && value !== 0];

export const COVER_RULES: Record<keyof CoverOptions, Rule> = {
  params: OBJECT,
  invariants: LIST,
  cover: oneOf(...COVERS),
  seed: ['a string or a number', (value) => typeof value === 'string' || typeof value === 'number'],
  maxPaths: POSITIVE,
  pathLength: POSITIVE,
  maxStates: POSITIVE,
  maxDepth: COUNT,
  maxTime: AMOUNT,
  maxMemory: AMOUNT,
  signal: OBJECT,
  onProgress: FUNCTION,
};

const DEFAULT_LENGTH = 12;
const DEFAULT_SAMPLE = 100;
const DEFAULT_STATES = 250_000;
const REASONS_SHOWN = 5;

/** Deals out the routes that cover a model, within the limits, and keeps account of what they covered. */
export class Plan {
  /** That of the routes. Unless they are a sample, it has only the orders that the model's own code observes. */
  graph: ModelGraph;
  /** It has every order, since an adapter may look at any, and so may be expanded anywhere with no new start. */
  readonly exact: ModelGraph;
  readonly cover: Cover;
  /** Whoever takes a route adds it here, once it has served. */
  readonly covered: Goals;
  readonly budget: Budget;
  refusals: Refusals;
  #region: Region;
  #total: number | undefined;
  #cut: CoverSummary['incomplete'];
  #stop: CoverSummary['incomplete'];

  constructor(
    program: Program,
    readonly options: CoverOptions<never>,
  ) {
    const { seed, cover = seed === undefined ? 'transitions' : 'sample', maxStates } = options;
    if (seed !== undefined && cover !== 'sample') throw new UserError(`a seed is for a sample, not for "${cover}"`);
    if (maxStates !== undefined && cover === 'sample') {
      throw new UserError('a sample is limited by its paths, their length and the time, not by states');
    }
    this.cover = cover;
    this.budget = new Budget(options);
    this.exact = new ModelGraph(Interpreter.exact(program));
    this.graph = this.exact;
    this.covered = new Goals(CRITERIA[cover]);
    this.refusals = new Refusals(this.exact, {});
    this.#region = new Region(this.graph);
  }

  /** Whether every state of the model has been met. */
  get isWhole(): boolean {
    return this.cover !== 'sample' && !this.#cut;
  }

  async explore(): Promise<void> {
    if (this.cover === 'sample') return;
    const { maxStates = DEFAULT_STATES, maxTime } = this.options;
    // The other half of the time is for the paths.
    const budget = new Budget({ ...this.options, maxStates, maxTime: maxTime && maxTime / 2 });
    const { program } = this.exact.interpreter;
    await learningOrders(program.orders, () => {
      this.graph = new ModelGraph(new Interpreter(program));
      this.#region = new Region(this.graph);
      return this.#region.explore(budget);
    });
    const { cut } = this.#region;
    if (cut) this.#cut = new Budget({ ...this.options, maxStates }).describe(cut);
    this.#total = countGoals(CRITERIA[this.cover], this.#region);
  }

  /** Several takers may share the generator. */
  async *routes(adapter: Pick<Adapter, 'refuse'>): AsyncGenerator<Route> {
    const { cover, options, graph } = this;
    const { seed = 0, pathLength, maxDepth = Infinity, maxTime } = options;
    const { maxPaths = cover === 'sample' && maxTime === undefined ? DEFAULT_SAMPLE : Infinity } = options;
    this.refusals = new Refusals(this.exact, adapter);
    const length = Math.min(
      pathLength ?? (cover === 'sample' ? options.maxDepth : undefined) ?? DEFAULT_LENGTH,
      maxDepth,
    );
    const routes =
      cover === 'sample'
        ? sample(graph, String(seed), length, this.refusals)
        : tour(this.#region, CRITERIA[cover], length, this.refusals);
    let dealt = 0;
    let breathed = -Infinity;
    for (const route of routes) {
      if (dealt++ === maxPaths) {
        this.#stop = { reason: 'max-paths', message: `stopped at the limit of ${counted(maxPaths, 'path')}` };
        return;
      }
      if (performance.now() - breathed > SLICE_MS) {
        // An adapter that never waits would keep Ctrl-C out.
        await setImmediate();
        breathed = performance.now();
        const exceeded = this.budget.exceeded(0);
        // A full heap ends the exploration, and paths through what was found need no more of it.
        if (exceeded && (exceeded !== 'max-memory' || cover === 'sample')) return this.stop(exceeded);
      }
      yield route;
    }
  }

  stop(reason: StopReason): void {
    this.#stop = this.budget.describe(reason);
  }

  summary(): CoverSummary {
    const { cover, covered, graph } = this;
    const seen = cover === 'sample' && { states: graph.states.length, transitions: covered.size };
    const summary = { ...this.#region.counts, ...seen, cover, covered: covered.size };
    const incomplete = this.#shortfall();
    return {
      ...summary,
      ...(this.#total !== undefined && { total: this.#total }),
      refusals: [...this.refusals.reasons],
      ...(incomplete && { incomplete }),
    };
  }

  /** An error that arose in the exploration gets the path that led there. */
  report(error: UserError): ErrorReport {
    const { current, edgesFrom } = this.#region;
    if (current === START) return errorReport(error);
    const tree = new RouteTree(START);
    for (const _ of tree.grow(edgesFrom));
    return this.reportOn(error, tree.routeTo(current));
  }

  reportOn(error: UserError, route: Route): ErrorReport {
    try {
      return { ...errorReport(error), ...narrate(this.exact.interpreter, this.exact.walk(route)) };
    } catch (again) {
      if (again instanceof ModelError) return errorReport(error);
      throw again;
    }
  }

  #shortfall(): CoverSummary['incomplete'] {
    if (this.#stop?.reason === 'interrupted') return this.#stop;
    if (this.cover === 'sample') {
      return { reason: 'sample', message: `only a sample of the paths, from the seed ${this.options.seed ?? 0}` };
    }
    const missed = (this.#total ?? 0) - this.covered.size;
    const { reasons } = this.refusals;
    if (this.#stop || this.#cut || missed === 0 || reasons.size === 0) return this.#stop ?? this.#cut;
    const shown = [...reasons].slice(0, REASONS_SHOWN);
    if (reasons.size > shown.length) shown.push(`and ${grouped(reasons.size - shown.length)} more`);
    const message = `refused paths left out ${counted(missed, CRITERIA[this.cover].noun)}: ${shown.join('; ')}`;
    return { reason: 'refused', message };
  }
}
