import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Interpreter } from '../../dist/src/execute/interpreter.js';
import { compile } from '../../dist/src/model/program.js';

const modelsIn = (folder) =>
  readdirSync(new URL(`../../models/${folder}`, import.meta.url))
    .filter((name) => /^[\w-]+\.ts$/.test(name) && name !== 'index.ts')
    .map((name) => `${folder}/${name.replace(/ts$/, 'js')}`);

test.each(['classic', 'dataplane', 'openflow', 'router'].flatMap(modelsIn))(
  '%s shares no object and keeps no order along a path',
  async (file) => {
    const program = compile((await import(/* @vite-ignore */ `../../dist/models/${file}`)).default);
    const interpreter = new Interpreter(program);
    let { state } = interpreter.starts[0];
    for (let step = 0; step < 12; step++) {
      const next = interpreter.successors(state).filter((transition) => transition.state !== state);
      state = next[(step * 7) % next.length]?.state ?? state;
    }
    expect([interpreter.hints.hasShared, program.orders]).toEqual([false, []]);
  },
);
