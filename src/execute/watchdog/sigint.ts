// A thread that takes SIGINT and passes it on, as the main thread hears of a signal only in its event loop.

import { runInThisContext } from 'node:vm';
import { parentPort } from 'node:worker_threads';

function catchingSigint(body: () => unknown): never {
  for (;;) {
    try {
      Reflect.set(globalThis, 'body', body);
      runInThisContext('body()', { breakOnSigint: true });
    } catch {
      parentPort?.postMessage('SIGINT');
    }
  }
}

// With no script to break, SIGINT would end the process. The outer one covers the moment between two inner ones.
catchingSigint(() => catchingSigint(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)));
