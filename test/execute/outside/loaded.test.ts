// The same walk, on files that pass through the loader and in threads and processes of their own.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { execaNode } from 'execa';
import { afterAll, expect, it } from 'vitest';

const folder = mkdtempSync(join(tmpdir(), 'everypath-outside-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}
const built = (path) => pathToFileURL(resolve('dist/src', path)).href;
const library = (most) =>
  write(
    'node_modules/limits/index.js',
    `const MOST = ${most}; let calls = 0; const cache = new Map();
     const NONE = (exports.NONE = {});
     exports.allows = (n) => { calls++; cache.set(n, {}); return n !== NONE && n < MOST; };`,
  );

library(2);
symlinkSync(resolve('node_modules/denque'), join(folder, 'node_modules/denque'));
write(
  'tickets.ts',
  `export const BUSY = { name: 'busy' };
   export class Tickets {
     static #made = 0;
     #left: number[] = [1];
     take() { this.#left.pop(); }
     static make() { Tickets.#made++; }
   }
   export let issued: number = 0;
   export const issue = (): number => issued++;`,
);
const model = write(
  'model.ts',
  `import Denque from 'denque';
   import { defineModel, Invariant } from 'everypath';
   import { allows, NONE } from 'limits';
   import * as tickets from './tickets.ts';
   type Unused = number;
   class Counting extends Invariant {
     #calls = 0;
     tick_cb() { this.#calls++; }
   }
   const spare = new tickets.Tickets();
   export default defineModel({ slip: '' }, ({ slip }) => ({
     state: { n: 0, mode: NONE, queue: new Denque() },
     actions: [{ name: 'act', when: (s) => allows(s.n), run(s, step) {
       s.n++;
       s.mode = tickets.BUSY;
       if (slip === 'field') spare.take();
       if (slip === 'static') tickets.Tickets.make();
       if (slip === 'variable') tickets.issue();
       if (slip === 'invariant') step.emit('tick');
     } }],
     invariants: [new Counting()],
   }));`,
);
const describer = write(
  'describe.mjs',
  `import { parentPort } from 'node:worker_threads';
   import { check, loadModel } from '${built('index.js')}';
   import { Outside } from '${built('execute/outside/outside.js')}';
   import { compile } from '${built('model/program.js')}';
   const model = await loadModel(${JSON.stringify(model)});
   const outside = Outside.of(compile(model));
   const report = { names: [...outside.constants.things()].map((it) => outside.constants.nameOf(it)), digest: outside.digest() };
   for (const slip of ['', 'field', 'static', 'variable', 'invariant']) {
     const { verdict, error } = await check(model, { params: { slip }, workers: 1 });
     report[slip || 'clean'] = error?.message.replace(/ \\(in the function at .*\\/(.*?)\\).*/, ' $1') ?? verdict;
   }
   if (parentPort) parentPort.postMessage(report);
   else console.log(JSON.stringify(report));`,
);
const inProcess = async () => JSON.parse((await execaNode(describer)).stdout);

it('gives the same names, digest and errors in a thread as in a process, until a package changes', async () => {
  const report = await inProcess();
  expect(report.names).toEqual(expect.arrayContaining(['BUSY', 'NONE', 'spare.#left', 'Denque.prototype']));
  expect(report).toMatchObject({
    clean: 'pass',
    field: expect.stringMatching(/^action "act" changed spare\.#left, .* model\.ts:13:/),
    static: expect.stringMatching(/^action "act" changed Tickets\.#made, /),
    variable: expect.stringMatching(/^action "act" changed issued, .* tickets\.ts:9:/),
    invariant: expect.stringMatching(/^action "act" wrote to Counting\.#calls, outside its state/),
  });
  expect((await once(new Worker(describer), 'message'))[0]).toEqual(report);
  library(3);
  expect((await inProcess()).digest).not.toBe(report.digest);
});
