// The actions of a chart's private copy of a machine. XState takes a function with a `resolve` for one of its own, and
// calls that as it works out a transition.
import type { Facade } from '../actors/facade.js';
import { Refusal } from '../errors.js';
import { viewing, viewOf, withoutIgnored, withPlaceholders } from '../ignore/ignored-fields.js';
import { callTracked } from '../ignore/tracking.js';
import { lazyOf } from '../state/lazy-context.js';
import type { MachineOptions } from '../types.js';

type Fields = Record<string | symbol, unknown>;
type Spawn = (source: unknown, options?: { input?: unknown }) => unknown;
type Assigner = (args: { context: Fields; spawn: Spawn }, params: unknown) => Fields;
type Resolve = (
  scope: { system: Facade },
  snapshot: { context: Fields },
  args: unknown,
  params: unknown,
  action: object,
  extra?: unknown,
) => [snapshot: { context: Fields }, params?: unknown, actions?: unknown[]];

interface BuiltIn {
  type: string;
  resolve: Resolve;
  assignment: Assigner | Fields;
  collect: (...args: never[]) => unknown;
}

const builtIn = <Action>(resolve: Resolve, like: object = {}): Action =>
  Object.assign(() => {}, like, { resolve }) as Action;

/** Counts `label` as covered. */
export const marking = <Action>(label: string): Action =>
  builtIn(({ system }, snapshot) => {
    system.cover(label);
    return [snapshot];
  });

/** The first action of a machine whose context has ignored fields. */
export const ignoring = <Action>(ignored: readonly string[]): Action =>
  builtIn((_, snapshot) => {
    const { context } = snapshot;
    return [
      viewOf(context) ? snapshot : { ...snapshot, context: viewing(withPlaceholders(context, ignored), ignored) },
    ];
  });

function spawnWith(context: Fields, spawn: Spawn): Spawn {
  return (source, options) => {
    const input = options?.input;
    if (typeof source !== 'string' || typeof input !== 'function') return spawn(source, options);
    return spawn(source, { ...options, input: (args: object) => input({ ...args, context }) });
  };
}

function updateBy(assignment: BuiltIn['assignment'], args: unknown[]): Fields {
  if (typeof assignment === 'function') return callTracked(assignment, args);
  const update: Fields = {};
  for (const [key, field] of Object.entries(assignment)) {
    update[key] = typeof field === 'function' ? callTracked(field as () => unknown, args, key) : field;
  }
  return update;
}

/** It keeps a lazy context lazy, and drops what goes to ignored fields. */
const resolvingAssign =
  (assign: BuiltIn): Resolve =>
  (scope, snapshot, args, params) => {
    const { context } = snapshot;
    const view = viewOf(context);
    const stored = view?.stored ?? context;
    const lazy = lazyOf(stored);
    const assignment: Assigner = (given) => {
      const update = updateBy(assign.assignment, [
        { ...given, context, spawn: spawnWith(context, given.spawn) },
        params,
      ]);
      return view ? withoutIgnored(update, view.ignored) : update;
    };
    // On an empty context, XState's result is just the update.
    const result = assign.resolve(scope, { ...snapshot, context: lazy ? {} : stored }, args, params, { assignment });
    const next = lazy ? lazy.with(result[0].context) : result[0].context;
    result[0].context = view ? viewing(next, view.ignored) : next;
    return result;
  };

const resolvingQueue =
  (queue: BuiltIn, options: MachineOptions): Resolve =>
  (scope, snapshot, args, params, _, extra) => {
    const collect = (...given: unknown[]): unknown => callTracked(queue.collect, given);
    const [next, , actions] = queue.resolve(scope, snapshot, args, params, { collect }, extra);
    return [next, undefined, actions?.map((action) => adapted(action, options))];
  };

function plain(action: (...args: never[]) => unknown, name: string) {
  return (args: { self: { sessionId: string } }, params: unknown): void => {
    const result = callTracked(action, [args, params]) as Promise<unknown> | undefined;
    if (result?.[Symbol.toStringTag] !== 'Promise') return;
    result.catch(() => {});
    const advice = 'Replace it with machine.provide, or pass runActions: false';
    throw new Refusal(
      `ran the async action "${name}" of ${args.self.sessionId}, whose end cannot be modelled. ${advice}`,
    );
  };
}

/** An action as the checker runs it. One that only names another is returned as it is. */
export function adapted<Action>(action: Action, options: MachineOptions, name?: string): Action {
  if (typeof action !== 'function') return action;
  if (!('resolve' in action)) {
    const called = name ?? (action.name || '(anonymous)');
    return (options.runActions === false ? () => {} : plain(action as () => unknown, called)) as Action;
  }
  const own = action as unknown as BuiltIn;
  if (own.type === 'xstate.assign') return builtIn(resolvingAssign(own), own);
  return own.type === 'xstate.enqueueActions' ? builtIn(resolvingQueue(own, options), own) : action;
}
