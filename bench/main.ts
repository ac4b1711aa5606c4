// node dist/bench/main.js [suite…] [--quick] [--runs N] [--against FOLDER]
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { asyncCode } from './async.js';
import { cluster } from './cluster.js';
import { combined } from './combined.js';
import { conformance } from './conform.js';
import { dataplane } from './dataplane.js';
import { dpor } from './dpor.js';
import { explore } from './explore.js';
import { large } from './large.js';
import { linearity, memory } from './limits.js';
import { liveness } from './liveness.js';
import { logs } from './logs/suite.js';
import { openflow, openflowBugs } from './openflow.js';
import { protocols } from './protocols.js';
import { ruleset } from './ruleset.js';
import { scale } from './scale.js';
import { spin } from './spin.js';
import { startup } from './startup.js';
import type { Suite } from './suite.js';
import { markdownTable } from './table.js';
import { xstate } from './xstate.js';

const SUITES = new Map<string, Suite>([
  ['spin', spin],
  ['protocols', protocols],
  ['scale', scale],
  ['combined', combined],
  ['large', large],
  ['startup', startup],
  ['linearity', linearity],
  ['memory', memory],
  ['conform', conformance],
  ['logs', logs],
  ['dataplane', dataplane],
  ['ruleset', ruleset],
  ['xstate', xstate],
  ['async', asyncCode],
  ['dpor', dpor],
  ['liveness', liveness],
  ['openflow', openflow],
  ['openflow-bugs', openflowBugs],
  ['explore', explore],
  ['cluster', cluster],
]);

async function main(): Promise<boolean> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { quick: { type: 'boolean', default: false }, runs: { type: 'string' }, against: { type: 'string' } },
  });
  if (values.runs !== undefined && !/^[1-9]\d*$/.test(values.runs)) throw new Error('--runs takes a number from 1 up');
  const settings = {
    quick: values.quick,
    runs: values.runs === undefined ? undefined : Number(values.runs),
    against: values.against && resolve(values.against),
  };
  const known = [...SUITES.keys()];
  const chosen = (positionals.length > 0 ? positionals : known).map((name) => {
    const suite = SUITES.get(name);
    if (!suite) throw new Error(`unknown suite "${name}"; there are: ${known.join(', ')}`);
    return { name, suite };
  });

  let correct = true;
  for (const { name, suite } of chosen) {
    console.log(`## ${name}\n\n${suite.method}\n`);
    const { rows, errors } = await suite.run(settings);
    console.log(`${markdownTable(rows)}\n`);
    for (const error of errors) console.error(`wrong result: ${error}`);
    correct &&= errors.length === 0;
  }
  return correct;
}

try {
  process.exitCode = (await main()) ? 0 : 1;
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
}
