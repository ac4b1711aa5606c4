// Every built-in method works on a draft, but pays two traps an item. These run it on the target instead, and tell the
// draft what it read or wrote.
import { draftOf } from '../../values/draft-of.js';
import type { ArrayDraft } from './array.js';

type Method = (this: unknown[], ...args: never[]) => unknown;
type Callback = (...args: unknown[]) => unknown;
type Shortcut = (draft: ArrayDraft, builtIn: Method, args: unknown[]) => unknown;

function methods(names: readonly (string | symbol)[], shortcut: Shortcut): [string | symbol, Method][] {
  return names.map((name) => {
    const builtIn: Method = Reflect.get(Array.prototype, name);
    function method(this: unknown[], ...args: unknown[]): unknown {
      // Code may have taken the method from one array, and called it on another.
      const draft = Array.isArray(this) ? draftOf<ArrayDraft>(this) : undefined;
      const applies = draft?.isRegular && (draft.base || BRANCH_METHODS.has(name));
      return applies ? shortcut(draft, builtIn, args) : builtIn.apply(this, args as never[]);
    }
    return [name, method];
  });
}

const run = ({ target }: ArrayDraft, builtIn: Method, ...args: unknown[]): unknown =>
  builtIn.apply(target, args as never[]);

function opened(draft: ArrayDraft, isWhole: boolean): ArrayDraft {
  if (isWhole || draft.base) draft.readWhole();
  draft.openAll();
  return draft;
}

const readAll: Shortcut = (draft, builtIn, args) => run(opened(draft, true), builtIn, ...args);

/** The items of a branch after the one that ends the scan stay unread. */
const visit: Shortcut = (draft, builtIn, [callback, receiver]) => {
  if (typeof callback !== 'function') return run(draft, builtIn, callback);
  return run(opened(draft, false), builtIn, (item: unknown, index: number) => {
    draft.noteItem(index);
    return callback.call(receiver, item, index, draft.facade);
  });
};

const fold: Shortcut = (draft, builtIn, [callback, ...start]) => {
  if (typeof callback !== 'function') return run(draft, builtIn, callback);
  const step: Callback = (total, item, index) => callback(total, item, index, draft.facade);
  return run(opened(draft, true), builtIn, step, ...start);
};

const search: Shortcut = (draft, builtIn, args) => {
  const found = args.length === 1 ? opened(draft, false).target.indexOf(args[0]) : -1;
  if (found < 0) return readAll(draft, builtIn, args);
  for (let index = 0; index <= found; index++) draft.noteItem(index);
  return run(draft, builtIn, args[0]);
};

const rearrange: Shortcut = (draft, builtIn, args) => {
  draft.rearrange(builtIn === Array.prototype.sort ? [] : args);
  const result = run(draft, builtIn, ...args);
  return result === draft.target ? draft.facade : result;
};

export const BRANCH_METHODS: ReadonlyMap<string | symbol, Method> = new Map([
  ...methods(['some', 'every', 'find', 'findIndex', 'findLast', 'forEach', 'map', 'filter', 'flatMap'], visit),
  ...methods(['reduce', 'reduceRight'], fold),
  ...methods(['includes', 'indexOf'], search),
]);

/** For an array that is not split into slots. */
export const SLOT_METHODS: ReadonlyMap<string | symbol, Method> = new Map([
  ...BRANCH_METHODS,
  ...methods(['slice', 'concat', 'toSorted', 'toSpliced', 'with', 'values', 'entries', Symbol.iterator], readAll),
  ...methods(['pop', 'unshift', 'splice', 'sort', 'reverse'], rearrange),
  ...methods(['push'], (draft, _, items) => draft.push(items)),
  ...methods(['shift'], (draft) => draft.shift()),
]);
