// Work that the checker does not control. Most shows as an async resource; the rest is caught at the call.
import { AsyncResource } from 'node:async_hooks';
import childProcess from 'node:child_process';
import dgram from 'node:dgram';
import fs from 'node:fs';
import net from 'node:net';
import { MessagePort, Worker } from 'node:worker_threads';
import type { Execution } from '../execution/execution.js';
import { callers, isBystander, isNode, isUser } from './callers.js';
import { type Call, intercept, outside, realProcess } from './shims.js';

export const HOW_TO_WRAP =
  "Give the code a stand-in whose timing the checker picks, such as t.wrap('read', (key) => store.get(key))";
export const IMPORT_FIRST = "Import 'everypath/async' before the code under test";

const RESOURCES: [types: RegExp, what: string, advice?: string][] = [
  [/^(Timeout|Immediate)$/, 'a real timer', `${IMPORT_FIRST}, which may capture timers as it loads`],
  [/^(FS|FILEHANDLE|DIRHANDLE|STATWATCHER)/, 'real work on a file'],
  [/^(TCP|UDP|TLS|HTTP|PIPE|WRITEWRAP|SHUTDOWN|GET\w+INFO|QUERY|DNS)/, 'real work on a socket'],
  [/^WORKER/, 'a worker'],
  [/^MESSAGEPORT/, 'a MessageChannel or a worker'],
  [/^PROCESSWRAP/, 'a process'],
  [/^(RANDOM|KEY\w*GEN)/, 'work on randomness'],
  [/REQUEST$|^ZLIB/, "work on Node's thread pool"],
];
/** These finish within their call, if it is one of Node's synchronous ones. */
const COMPUTATION = /^(?!RANDOM|KEY\w*GEN)\w*REQUEST$|^ZLIB/;
const SYNCHRONOUS = /Sync$|^syncBufferWrapper$|^(sign|verify)OneShot$|^diffieHellman$/;

/** For a new async resource that is not a promise, a tick or a microtask. */
export function judgeResource(execution: Execution, type: string, resource: object): void {
  // Code makes these to carry context, and they start nothing.
  if (resource instanceof AsyncResource) return;
  const all = callers();
  const isComputed = COMPUTATION.test(type) && all.some((each) => isNode(each) && SYNCHRONOUS.test(each.name ?? ''));
  if (isComputed || isBystander(all)) return;
  const [, what, advice = HOW_TO_WRAP] = RESOURCES.find(([types]) => types.test(type)) ?? [undefined, 'real work'];
  execution.refuse(`started ${what} (${type}), which the checker does not control. ${advice}`);
}

/** A handler that makes the call an error. Node's own calls are judged by the resources that they make. */
export const refusing =
  (what: string, advice: string) =>
  ({ execution, forward }: Call, name: string): unknown => {
    const all = callers();
    if (all[0]?.file.startsWith('node:internal/deps/') || isBystander(all)) return forward();
    throw execution.refuse(`called ${name}, which is ${what}, and the checker does not control that. ${advice}`);
  };

const refuseFetch = refusing('a real request', 'Stand in for it with t.fetch((request) => new Response(…))');
const refuseSocket = refusing('real work on a socket, process or port', HOW_TO_WRAP);
const refuseThreaded = refusing('work on another thread', 'Do it before the check, or wrap a stand-in in t.io');
const refuseBlocking = refusing('real work on a file or a process', HOW_TO_WRAP);

const isPrinting = (fd: unknown): boolean => fd === 1 || fd === 2;

/** Loaders and source maps read files too, and an effect may: it runs at one moment, which the checker picks. */
function blocking(call: Call, name: string): unknown {
  const [caller] = callers();
  const isAllowed = call.execution.isInEffect || isPrinting(call.args[0]) || !caller || !isUser(caller);
  return isAllowed ? call.forward() : refuseBlocking(call, name);
}

function onSocket(call: Call, name: string): unknown {
  return isPrinting((call.self as { fd?: number }).fd) ? call.forward() : refuseSocket(call, name);
}

export function interceptOutsideWork(): void {
  const lasting = { lasting: true };
  const fetchOrRefuse = (call: Call, name: string): unknown =>
    call.execution.fetch ? call.execution.fetch(call.args[0], call.args[1]) : refuseFetch(call, name);
  intercept('', () => globalThis, ['fetch'], fetchOrRefuse, lasting);
  for (const [label, module] of Object.entries({ fs, child_process: childProcess })) {
    const keys = Object.keys(module).filter((key) => key.endsWith('Sync'));
    intercept(label, () => module, keys, blocking, lasting);
  }
  intercept('WebAssembly', () => Reflect.get(globalThis, 'WebAssembly'), ['compile', 'instantiate'], refuseThreaded);
  intercept('process', () => process, ['exit'], refusing('the end of the process', 'Give the code a stand-in for it'));
  intercept('Atomics', () => Atomics, ['waitAsync'], refuseThreaded);

  // What was opened before the check makes no new resource when it is written to or listened on.
  const listening = ['on', 'addListener', 'prependListener'];
  intercept('socket', () => net.Socket.prototype, [...listening, 'write', 'end'], onSocket);
  intercept('server', () => net.Server.prototype, listening, refuseSocket);
  intercept('socket', () => dgram.Socket.prototype, [...listening, 'send'], onSocket);
  intercept('child', () => childProcess.ChildProcess.prototype, listening, refuseSocket);
  intercept('worker', () => Worker.prototype, [...listening, 'postMessage'], refuseSocket);
  intercept('port', () => MessagePort.prototype, ['on', 'once', 'addEventListener', 'postMessage'], refuseSocket);
  intercept('stream', () => fs.ReadStream.prototype, listening, refuseBlocking);
  intercept('stream', () => fs.WriteStream.prototype, ['write', 'end'], refuseBlocking);

  const print = ({ forward }: Call): unknown => forward();
  // Making these streams opens a handle, so they are made before any execution.
  intercept('stdout', () => outside(() => realProcess.stdout), ['write'], print);
  intercept('stderr', () => outside(() => realProcess.stderr), ['write'], print);
}
