import { clearTimeout, setTimeout } from 'node:timers';
import type { Interpreter } from '../../execute/interpreter.js';
import type { Params } from '../../model/spec.js';
import { ModelError, messageOf, UserError } from '../../support/errors.js';
import { Interrupted, unlessAborted } from '../../support/interruption.js';
import { stateOf, type Walk } from '../../trace/narrate.js';
import type { Observation } from '../../trace/types.js';
import { showValue } from '../../values/field-names.js';
import { valueToJson } from '../../values/json.js';
import type { Adapter, AdapterPath, AdapterStep } from './adapter.js';
import { compare } from './compare.js';

const throws = new WeakMap<Observation, ModelError>();

/** The error behind `threw`, for where a throw is no finding. */
export const thrownAt = (observation: Observation): ModelError | undefined => throws.get(observation);

/** A call that timed out has no cause. The lab's errors go by name, as it is not loaded for other systems. */
function isOfTheSystem(error: unknown): error is ModelError {
  if (!(error instanceof ModelError) || error.cause === undefined) return false;
  const causes = new Set<unknown>([error.cause]);
  for (const cause of causes) causes.add((cause as Error | undefined)?.cause);
  return ![...causes].some((cause) => ['LabError', 'TargetError'].includes((cause as Error | undefined)?.name ?? ''));
}

const REQUIRED = ['reset', 'apply', 'observe', 'expect'];
const OPTIONAL = ['setup', 'refuse', 'matches', 'teardown'];

export function checkAdapter(what: string, adapter: unknown): asserts adapter is Adapter {
  if (typeof adapter !== 'object' || adapter === null) {
    throw new UserError(`${what} must be an object with ${REQUIRED.join(', ')}, not ${showValue(adapter)}`);
  }
  const members = adapter as Record<string, unknown>;
  for (const method of [...REQUIRED, ...OPTIONAL]) {
    if (typeof members[method] === 'function') continue;
    if (members[method] !== undefined || REQUIRED.includes(method)) {
      throw new UserError(`${what} needs "${method}" to be a function`);
    }
    // `tearDown` would never run, and leave the real system as the path left it.
    const misspelt = Object.keys(members).find(
      (name) => name !== method && name.toLowerCase().replace('_', '') === method,
    );
    if (misspelt) throw new UserError(`${what} has "${misspelt}"; did you mean "${method}"?`);
  }
}

function areEqual(
  observed: unknown,
  expected: unknown,
  { step, action }: Pick<Observation, 'step' | 'action'>,
): boolean {
  let verdict: boolean | string;
  try {
    verdict = compare(observed, expected);
  } catch (cause) {
    verdict = `reading them threw: ${messageOf(cause)}`;
  }
  if (typeof verdict === 'boolean') return verdict;
  throw new ModelError(
    `at step ${step}, "${action}", the observation cannot be compared with what is expected: ${verdict}. ` +
      'Let observe and expect return plain data, or give the adapter a matches',
    { action },
  );
}

/** The reason for which `refuse` turns a path down, if it does. */
export function refusalOf(owner: Pick<Adapter, 'refuse'>, path: AdapterPath): string | undefined {
  let reason: unknown;
  try {
    reason = owner.refuse?.(path);
  } catch (cause) {
    throw new ModelError(`the adapter's refuse threw: ${messageOf(cause)}`, { cause });
  }
  if (!reason || typeof reason === 'string') return (reason as string) || undefined;
  throw new ModelError(`the adapter's refuse returned ${showValue(reason)}, not a reason or undefined`);
}

export interface DriveOptions {
  params: Params;
  signal?: AbortSignal;
  /** In seconds, for each call of the adapter. By default there is no limit. */
  stepTimeout?: number;
}

/** Starting and stopping a system may well take longer than a step. */
const LEAST_SETUP_SECONDS = 120;
const GRACE_SECONDS = 3;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TIMED_OUT = Symbol('timed out');

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

async function within<Value>(seconds: number, running: PromiseLike<Value>): Promise<Value | typeof TIMED_OUT> {
  if (seconds * 1000 > LONGEST_TIMER_MS) return running;
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<typeof TIMED_OUT>((resolve) => {
    timer = setTimeout(resolve, seconds * 1000, TIMED_OUT);
  });
  return Promise.race([running, late]).finally(() => clearTimeout(timer));
}

/** Waits for them all, so that none is still at work during teardown, and then throws the first failure. */
export async function allFinished(running: Promise<unknown>[]): Promise<void> {
  const failures = (await Promise.allSettled(running)).flatMap((each) => ('reason' in each ? [each.reason] : []));
  if (failures.length > 0) throw failures.find((failure) => !(failure instanceof Interrupted)) ?? failures[0];
}

/** Runs paths of a model on a real system. Throws `ModelError` if the adapter fails, or `Interrupted`. */
export class Driver {
  /** How many steps were compared, and whether `observe` or `expect` returned anything at one of them. */
  #steps = 0;
  #sawSomething = false;

  private constructor(
    readonly adapter: Adapter,
    readonly options: DriveOptions,
  ) {}

  /** Runs `work` between the adapter's `setup` and its `teardown`, whatever happens. */
  static use<Value>(adapter: Adapter, options: DriveOptions, work: (driver: Driver) => Promise<Value>): Promise<Value> {
    return Driver.useAll([adapter], options, ([driver]) => work(driver));
  }

  static async useAll<Value>(
    adapters: readonly Adapter[],
    options: DriveOptions,
    work: (drivers: Driver[]) => Promise<Value>,
  ): Promise<Value> {
    const drivers = adapters.map((adapter) => new Driver(adapter, options));
    const setups = drivers.map((driver) =>
      driver.#call('setup', () => driver.adapter.setup?.({ params: { ...options.params } })),
    );
    const [outcome] = await Promise.allSettled([allFinished(setups).then(() => work(drivers))]);
    try {
      await allFinished(drivers.map((driver) => driver.#call('teardown', () => driver.adapter.teardown?.())));
    } catch (error) {
      if (outcome.status === 'fulfilled') throw error;
      const details = { cause: (error as Error).cause, action: outcome.reason?.action };
      throw new ModelError(`${messageOf(outcome.reason)}; then ${messageOf(error)}`, details);
    }
    if (outcome.status === 'rejected') throw outcome.reason;
    const used = drivers.filter((driver) => driver.#steps > 0);
    if (used.length > 0 && !used.some((driver) => driver.#sawSomething) && !options.signal?.aborted) {
      throw new ModelError("the adapter's observe and expect returned nothing at every step, so nothing was compared");
    }
    return outcome.value;
  }

  /** Resets the real system, then yields each step's observation, up to a throw or, unless it `goesOn`, a mismatch. */
  async *drive(interpreter: Interpreter, walk: Walk, goesOn = false): AsyncGenerator<Observation> {
    const { adapter } = this;
    await this.#call('reset', () => adapter.reset(interpreter.modelOf(stateOf(interpreter, walk, 0))));
    for (const [index, { action: number, picks, state }] of walk.transitions.entries()) {
      const action = interpreter.program.actions[number].name;
      const at = { step: index + 1, action };
      // Running the step again makes fresh copies, so that `apply` cannot change what `expect` is given.
      const copyOfStep = (): AdapterStep => {
        const { choices = [], events = [] } = interpreter.step(stateOf(interpreter, walk, index), number, picks) ?? {};
        return { action, choices, events };
      };
      const [forApply, forExpect] = [copyOfStep(), copyOfStep()];
      let observed: unknown;
      try {
        const result = await this.#call('apply', () => adapter.apply(forApply), at);
        observed = await this.#call('observe', () => adapter.observe(result), at);
      } catch (error) {
        if (!isOfTheSystem(error)) throw error;
        // `expect` is not asked, since it may rely on what `apply` did.
        const threw = messageOf(error.cause);
        const seen = { ...at, expected: null, observed: { threw }, matches: false, threw };
        throws.set(seen, error);
        this.#sawSomething = true;
        yield seen;
        return;
      }
      const expected = await this.#call('expect', () => adapter.expect(interpreter.modelOf(state), forExpect), at);
      this.#steps++;
      this.#sawSomething ||= observed !== undefined || expected !== undefined;
      const matches = adapter.matches
        ? await this.#call('matches', () => adapter.matches?.(observed, expected), at)
        : areEqual(observed, expected, at);
      // One that forgets to return would otherwise clear every bug.
      if (typeof matches !== 'boolean') {
        throw new ModelError(`the adapter's matches returned ${showValue(matches)}, not true or false`, { action });
      }
      yield { ...at, expected: valueToJson(expected), observed: valueToJson(observed), matches };
      if (!matches && !goesOn) return;
    }
  }

  async #call<Value>(
    method: string,
    call: () => Value,
    at?: { step: number; action: string },
  ): Promise<Awaited<Value>> {
    const { stepTimeout = Infinity } = this.options;
    const signal = method === 'teardown' ? undefined : this.options.signal;
    const seconds = ['setup', 'teardown'].includes(method) ? Math.max(stepTimeout, LEAST_SETUP_SECONDS) : stepTimeout;
    const where = at ? ` at step ${at.step}, "${at.action}"` : '';
    if (signal?.aborted) throw new Interrupted();
    let running: Promise<unknown> | undefined;
    try {
      const value = call();
      if (!isThenable(value)) return value as Awaited<Value>;
      // A query builder, say, does its work again each time that it is awaited.
      const started = Promise.resolve(value);
      running = started.catch(() => {});
      const settled = await within(seconds, signal ? unlessAborted(signal, () => started) : started);
      if (settled !== TIMED_OUT) return settled as Awaited<Value>;
    } catch (cause) {
      if (!signal?.aborted) {
        throw new ModelError(`the adapter's ${method} threw${where}: ${messageOf(cause)}`, {
          cause,
          action: at?.action,
        });
      }
      // The call may be about to finish, and `teardown` cannot undo what is made after it ran.
      if (running) await within(GRACE_SECONDS, running);
      throw new Interrupted();
    }
    throw new ModelError(`the adapter's ${method} timed out after ${seconds} s${where}`, { action: at?.action });
  }
}
