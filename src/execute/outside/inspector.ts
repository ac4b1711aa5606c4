// What JavaScript itself does not show: captured variables, #private fields, and the insides of proxies and weak
// collections. A session on the thread that it inspects answers synchronously.
import { type Debugger, type Runtime, Session } from 'node:inspector';
import { runInThisContext } from 'node:vm';
import { ModelError } from '../../support/errors.js';

export interface Scope {
  /** Such as `Module`, `Block` or `Closure (makeCounter)`. The last one is `Global`. */
  description: string;
  /** The variables, as they were when asked for. */
  object: Record<string, unknown>;
}

/** The scope that declares a name, or else the global one. */
export function scopeWith(scopes: ArrayLike<Scope>, name: string): Scope {
  let index = 0;
  while (index < scopes.length - 1 && !Object.hasOwn(scopes[index].object, name)) index++;
  return scopes[index];
}

export interface Position {
  scriptId: string;
  lineNumber: number;
  columnNumber: number;
}

/** V8's internal properties, without their brackets. */
export interface Internals {
  Scopes?: ArrayLike<Scope>;
  FunctionLocation?: Position;
  TargetFunction?: object;
  BoundThis?: unknown;
  BoundArgs?: unknown[];
  Target?: object | null;
  Handler?: object | null;
  Entries?: ArrayLike<{ key?: unknown; value: unknown }>;
  PrivateMethods?: unknown;
  privateFields: Record<string, unknown>;
}

interface Properties extends Runtime.GetPropertiesReturnType {
  privateProperties?: Runtime.PropertyDescriptor[];
}

const GROUP = 'everypath';
const MAX_HELD = 200;
const BOX = 'everypath.box';

/** Objects go to the inspector, and come back from it, through this. */
const box = { input: [] as unknown[], output: [] as unknown[] };
let session: Session | undefined;
let boxId: string | undefined;
let inputId: string | undefined;
let held = 0;

function connected(): Session {
  if (!session) {
    session = new Session();
    session.connect();
  }
  return session;
}

function post<Result>(method: string, params?: object): Result {
  let answer: [Error | null, unknown] = [null, undefined];
  connected().post(method, params, (error, result) => {
    answer = [error, result];
  });
  if (answer[0]) throw answer[0];
  return answer[1] as Result;
}

/** Evaluates `member` of the box. Jest runs this file under a global of its own, which the inspector does not see. */
function evaluateOnBox(member: string, options?: object): Runtime.RemoteObject | undefined {
  const global = runInThisContext('globalThis');
  global[BOX] = box;
  try {
    const expression = `globalThis['${BOX}']${member}`;
    return post<Runtime.EvaluateReturnType>('Runtime.evaluate', { expression, ...options }).result;
  } finally {
    delete global[BOX];
  }
}

function callOnBox(functionDeclaration: string, args: Runtime.CallArgument[] = []): string | undefined {
  boxId ??= evaluateOnBox('')?.objectId;
  const params = { objectId: boxId, objectGroup: GROUP, functionDeclaration, arguments: args };
  return post<Runtime.CallFunctionOnReturnType>('Runtime.callFunctionOn', params).result.objectId;
}

const propertiesOf = (objectId: string | undefined): Properties =>
  post('Runtime.getProperties', { objectId, ownProperties: true });

function idsOf(things: readonly object[]): (string | undefined)[] {
  // The inspector keeps alive whatever it has described.
  if (held > MAX_HELD) {
    post('Runtime.releaseObjectGroup', { objectGroup: GROUP });
    [held, inputId] = [0, undefined];
  }
  held += things.length;
  inputId ??= callOnBox('function () { return this.input; }');
  box.input.splice(0, Infinity, ...things);
  return propertiesOf(inputId).result.map(({ value }) => value?.objectId);
}

function valuesOf(remotes: readonly Runtime.RemoteObject[]): unknown[] {
  if (remotes.length === 0) return [];
  const args = remotes.map(({ objectId, value, unserializableValue }) => ({ objectId, value, unserializableValue }));
  callOnBox('function (...values) { this.output = values; }', args);
  return box.output.splice(0);
}

/** Asking for many at once costs a third as much for each. */
export function internalsOfAll(things: readonly object[]): Internals[] {
  const ids = idsOf(things);
  const places: [holder: object, key: string][] = [];
  const remotes: Runtime.RemoteObject[] = [];
  const all = things.map((_, index) => {
    const internals: Internals = { privateFields: {} };
    const { internalProperties = [], privateProperties = [] } = propertiesOf(ids[index]);
    for (const { name, value } of [...internalProperties, ...privateProperties]) {
      if (name === '[[FunctionLocation]]') internals.FunctionLocation = value?.value;
      else if (name !== '[[Prototype]]') {
        places.push(name.startsWith('#') ? [internals.privateFields, name] : [internals, name.slice(2, -2)]);
        remotes.push(value ?? { type: 'undefined' });
      }
    }
    return internals;
  });
  for (const [index, value] of valuesOf(remotes).entries()) Reflect.set(...places[index], value);
  return all;
}

export const internalsOf = (thing: object): Internals => internalsOfAll([thing])[0];

/** V8 runs WebAssembly slowly while a debugger is on, so it never stays on. */
function withDebugger<Params>(event: string, listen: (params: Params) => void, body?: () => void): void {
  const listener = ({ params }: { params: Params }): void => listen(params);
  connected().on(event, listener);
  try {
    post('Debugger.enable');
    body?.();
  } finally {
    post('Debugger.disable');
    connected().off(event, listener);
  }
}

export function forEachScript(visit: (script: Debugger.ScriptParsedEventDataType) => void): void {
  withDebugger('Debugger.scriptParsed', visit);
}

/** The text that is running, which a loader may have made from a file's. The hash is that of a stack frame's script. */
export function sourceOf(hash: string): string {
  let scriptId: string | undefined;
  let source = '';
  const find = (script: Debugger.ScriptParsedEventDataType): void => {
    if (script.hash === hash) scriptId = script.scriptId;
  };
  withDebugger('Debugger.scriptParsed', find, () => {
    if (scriptId)
      source = post<Debugger.GetScriptSourceReturnType>('Debugger.getScriptSource', { scriptId }).scriptSource;
  });
  return source;
}

const thisOfArrows = new WeakMap<object, unknown>();

/** An arrow function's `this` is in no list of variables. So it is called, and ended before its first instruction. */
export function capturedThis(arrow: object): unknown {
  if (thisOfArrows.has(arrow)) return thisOfArrows.get(arrow);
  const [objectId] = idsOf([arrow]);
  const atEntry = ({ callFrames: [{ callFrameId }] }: Debugger.PausedEventDataType): void => {
    // The inspector passes no object from one realm to another, and under Jest the arrow is of this file's.
    Reflect.set(globalThis, BOX, box);
    post('Debugger.evaluateOnCallFrame', { callFrameId, expression: `void globalThis['${BOX}'].output.push(this)` });
    Reflect.deleteProperty(globalThis, BOX);
    if (box.output.length > 0) thisOfArrows.set(arrow, box.output.pop());
    post('Debugger.resume', { terminateOnResume: true });
  };
  withDebugger('Debugger.paused', atEntry, () => {
    post('Debugger.setBreakpointOnFunctionCall', { objectId });
    try {
      // Only an evaluation with a timeout lets the thread go on after it was ended.
      evaluateOnBox('.input[0]()', { timeout: 3_600_000 });
    } catch {
      // Being ended is reported as an error.
    }
  });
  if (thisOfArrows.has(arrow)) return thisOfArrows.get(arrow);
  throw new ModelError(
    `cannot see what "this" is in ${String(arrow).slice(0, 80)}. Put it in a variable: const self = this`,
  );
}
