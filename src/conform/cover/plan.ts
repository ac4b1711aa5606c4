import { setImmediate } from 'node:timers/promises';
import { Interpreter } from '../../execute/interpreter.js';
import { chartPartsOf, type Unreached, unreachedIn } from '../../model/chart-parts.js';
import type { Program } from '../../model/program.js';
import { type CheckedGraph, checkGraph } from '../../run/check-graph.js';
import type { CheckOptions } from '../../run/options.js';
import { errorReport } from '../../run/results/error-report.js';
import { SLICE_MS } from '../../search/driver.js';
import { Budget, type Limits } from '../../search/limits.js';
import type { CheckResult, Counts, ErrorReport, StopReason } from '../../search/result.js';
import { ModelError, UserError } from '../../support/errors.js';
import { AMOUNT, COUNT, FUNCTION, LIST, OBJECT, oneOf, type Rule } from '../../support/validate.js';
import { narrate } from '../../trace/narrate.js';
import { counted, grouped } from '../../trace/text.js';
import type { Adapter } from '../drive/adapter.js';
import { COVERS, type Cover, countGoals, criterionOf, Goals, NOUNS } from './goals.js';
import { type Edge, lastOf, ModelGraph, type Route, RouteTree } from './graph.js';
import { Refusals } from './refusals.js';
import { Region } from './region.js';
import { sample } from './sample.js';
import { type Earlier, tour } from './tour.js';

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
  /** What no path can reach in each XState machine, if the whole model was explored. */
  unreached?: Unreached[];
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
  /** What the search found of the model's own invariants. */
  checked: CheckResult | undefined;
  #search: CheckedGraph<Region> | undefined;
  #region: Region;
  #total: number | undefined;
  #dealt = 0;
  /** Why states were left unexplored, and why routes were left undealt. */
  #unexplored: CoverSummary['incomplete'];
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
    this.covered = new Goals(criterionOf(cover, program));
    this.refusals = new Refusals(this.exact, {});
    this.#region = new Region(this.graph);
  }

  /** Whether every state of the model has been met. */
  get isWhole(): boolean {
    return this.cover !== 'sample' && !this.#unexplored;
  }

  /** `checking` has the same search check the model's properties. The routes do not depend on that. */
  async explore(checking: boolean): Promise<void> {
    if (this.cover === 'sample') return;
    const { maxStates = DEFAULT_STATES, maxDepth, maxTime } = this.options;
    // The other half of the time is for the paths.
    const budget = new Budget({ ...this.options, maxStates, maxTime: maxTime && maxTime / 2 });
    const search = (program: Program) =>
      checkGraph(program, budget, (interpreter) => new Region(new ModelGraph(interpreter), maxDepth));
    const { program } = this.exact.interpreter;
    let found = checking ? await search(program) : undefined;
    this.checked = found?.result;
    // A property that threw, or may have observed an order, has changed the graph.
    if (!found || ((found.thrown || program.orders.length > 0) && !budget.exceeded(0))) {
      const properties = program.properties.filter(({ kind }) => kind === 'constraint');
      found = await search({ ...program, properties, stepProperties: [], orders: [] });
    }
    this.#search = found;
    this.#region = found.listener;
    this.graph = found.listener.graph;
    if (found.thrown) throw found.thrown;
    const { incomplete } = found.result;
    const reason = incomplete?.reason ?? (this.#region.isTooDeep ? 'max-depth' : undefined);
    if (reason) this.#unexplored = new Budget({ ...this.options, maxStates }).describe(reason);
    // The code that ran away would do so again on a path.
    if (incomplete?.running) this.#stop = incomplete;
    this.#total = countGoals(this.covered.criterion, this.#region);
  }

  /** Several takers may share the generator. */
  async *routes(adapter: Pick<Adapter, 'refuse'>, earlier: Earlier = {}): AsyncGenerator<Route> {
    if (this.#stop) return;
    const { cover, options, graph } = this;
    const { seed = 0, pathLength, maxDepth = Infinity, maxTime } = options;
    const { maxPaths = cover === 'sample' && maxTime === undefined ? DEFAULT_SAMPLE : Infinity } = options;
    if (this.#dealt === 0) this.refusals = new Refusals(this.exact, adapter);
    const length = Math.min(
      pathLength ?? (cover === 'sample' ? options.maxDepth : undefined) ?? DEFAULT_LENGTH,
      maxDepth,
    );
    const routes =
      cover === 'sample'
        ? sample(graph, String(seed), length, this.refusals)
        : tour(this.#region, this.covered.criterion, length, this.refusals, earlier);
    let breathed = -Infinity;
    for (const route of routes) {
      if (this.#dealt++ === maxPaths) {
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

  /** The route with the shortest way on to a state that `isEnd` accepts, if there is one. */
  toEnd(route: Route, isEnd: (state: number) => boolean): Route {
    const from = lastOf(route).to;
    if (isEnd(from)) return route;
    const tree = new RouteTree(from);
    const admits = (edge: Edge): boolean => this.refusals.allows(() => [...route, ...tree.routeTo(edge.from), edge]);
    for (const { to } of tree.grow(this.#region.edgesFrom, admits)) {
      if (tree.has(to) && isEnd(to)) return [...route, ...tree.routeTo(to)];
    }
    return route;
  }

  stop(reason: StopReason): void {
    this.#stop = this.budget.describe(reason);
  }

  summary(): CoverSummary {
    const { cover, covered, graph } = this;
    const seen = cover === 'sample' && { states: graph.states.length, transitions: covered.size };
    const summary = { ...this.#region.counts, ...seen, cover, covered: covered.size };
    const incomplete = this.#shortfall();
    const parts = chartPartsOf(graph.interpreter.program);
    const labels = new Set(parts.length > 0 ? this.#region.edges().flatMap((edge) => edge.labels) : []);
    return {
      ...summary,
      ...(this.#total !== undefined && { total: this.#total }),
      ...(parts.length > 0 && this.isWhole && { unreached: unreachedIn(parts, (label) => labels.has(label)) }),
      refusals: [...this.refusals.reasons],
      ...(incomplete && { incomplete }),
    };
  }

  /** An error that arose in the exploration gets the path that led there. */
  report(error: UserError): ErrorReport {
    return (error === this.#search?.thrown && this.#search.result.error) || errorReport(error);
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
    if (this.#stop || this.#unexplored || missed === 0 || reasons.size === 0) return this.#stop ?? this.#unexplored;
    const shown = [...reasons].slice(0, REASONS_SHOWN);
    if (reasons.size > shown.length) shown.push(`and ${grouped(reasons.size - shown.length)} more`);
    const message = `refused paths left out ${counted(missed, NOUNS[this.cover])}: ${shown.join('; ')}`;
    return { reason: 'refused', message };
  }
}
