import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inPackage, inTemporaryFolder, measure, measureCheck, median, run, type Search } from './measure.js';
import type { Findings, Settings, Suite } from './suite.js';
import { showCost, showCount, showTarget } from './table.js';

/** `hashBits` and `maxDepth` are pan's -w and -m, set to fit the model so that SPIN wastes neither time nor memory. */
export interface Size {
  n: number;
  hashBits: number;
  maxDepth: number;
}

export interface Twin {
  name: string;
  /** The parameter that stands for the Promela file's N. */
  parameter: string;
  full: Size;
  quick: Size;
  /** The least that SPIN's time may be, as a multiple of ours. */
  speedTarget: number;
  /** The most that our memory may be, as a share of SPIN's. */
  memoryTarget?: number;
}

const small = (n: number): Size => ({ n, hashBits: 18, maxDepth: 100_000 });

export const TWINS: readonly Twin[] = [
  {
    name: 'two-phase',
    parameter: 'managers',
    full: { n: 9, hashBits: 25, maxDepth: 100 },
    quick: small(5),
    speedTarget: 3,
    memoryTarget: 0.5,
  },
  {
    name: 'filter-lock',
    parameter: 'processes',
    full: { n: 5, hashBits: 24, maxDepth: 1_250_000 },
    quick: small(3),
    speedTarget: 2,
    memoryTarget: 0.5,
  },
  {
    name: 'sliding-window',
    parameter: 'capacity',
    full: { n: 5, hashBits: 23, maxDepth: 450_000 },
    quick: small(2),
    speedTarget: 1,
  },
  {
    name: 'chain',
    parameter: 'capacity',
    full: { n: 5, hashBits: 26, maxDepth: 28_000_000 },
    quick: small(2),
    speedTarget: 1,
  },
  {
    name: 'wide-read',
    parameter: 'modulus',
    full: { n: 4, hashBits: 21, maxDepth: 900_000 },
    quick: small(3),
    speedTarget: 1,
  },
];

const COMPILER_FLAGS = ['-O2', '-DSAFETY', '-DNOFAIR', '-DNOBOUNDCHECK'];

export async function buildVerifier(
  name: string,
  n: number,
  folder: string,
  reduces: boolean,
  moreFlags: readonly string[] = [],
): Promise<string> {
  const source = `${name}.pml`;
  await copyFile(inPackage(`bench/spin/${source}`), join(folder, source));
  await run('spin', [`-DN=${n}`, '-a', source], folder);
  await run('gcc', [...COMPILER_FLAGS, ...moreFlags, ...(reduces ? [] : ['-DNOREDUCE']), '-o', 'pan', 'pan.c'], folder);
  return join(folder, 'pan');
}

/** `wrapper` is a command that runs the verifier, with its arguments. */
export async function measureVerifier(
  verifier: string,
  { hashBits, maxDepth }: Omit<Size, 'n'>,
  wrapper: readonly string[] = [],
): Promise<Search> {
  const [program, ...args] = [...wrapper, verifier, '-n', `-w${hashBits}`, `-m${maxDepth}`];
  const measurement = await measure(program, args);
  const { stdout } = measurement;
  // pan exits 0 whatever it finds.
  if (!/errors: 0\b/.test(stdout) || /too small|not completed/.test(stdout)) {
    throw new Error(`SPIN's search did not pass in full:\n${stdout}`);
  }
  return { ...measurement, states: Number(/(\S+) states, stored/.exec(stdout)?.[1]) };
}

export const measureTwin = ({ name, parameter }: Twin, { n }: Size, workers: number, build?: string): Promise<Search> =>
  measureCheck(`models/classic/${name}.ts`, ['--workers', `${workers}`, '--param', `${parameter}=${n}`], build);

interface Race {
  theirs: Search;
  ours: Search;
  /** Of another build. */
  other?: Search;
}

/** The most that our time may be, as a multiple of another build's. */
const SLOWDOWN_TARGET = 1.1;

const races = new Map<Size, Promise<Race>>();

/** They take turns, so that a change in the machine's load falls on all. Suites that run together share a race. */
export function race(twin: Twin, size: Size, runs: number, against?: string): Promise<Race> {
  const result =
    races.get(size) ??
    inTemporaryFolder(async (folder) => {
      const verifier = await buildVerifier(twin.name, size.n, folder, false);
      const [theirs, ours, other]: Search[][] = [[], [], []];
      while (ours.length < runs) {
        theirs.push(await measureVerifier(verifier, size));
        ours.push(await measureTwin(twin, size, 1));
        if (against) other.push(await measureTwin(twin, size, 1, against));
      }
      return { theirs: median(theirs), ours: median(ours), other: median(other) };
    });
  races.set(size, result);
  return result;
}

async function compare({ quick, runs = 1, against }: Settings): Promise<Findings> {
  const findings: Findings = { rows: [], errors: [] };
  for (const twin of TWINS) {
    const { name, parameter, speedTarget, memoryTarget } = twin;
    const size = quick ? twin.quick : twin.full;
    const { theirs, ours, other } = await race(twin, size, runs, against);
    if (ours.states !== theirs.states)
      findings.errors.push(`${name}: ${ours.states} states, but SPIN has ${theirs.states}`);
    if (other && ours.states !== other.states)
      findings.errors.push(`${name}: ${ours.states} states, but the other build has ${other.states}`);
    const speed = theirs.seconds / ours.seconds;
    const memory = ours.mebibytes / theirs.mebibytes;
    findings.rows.push({
      model: `${name}, ${parameter}=${size.n}`,
      states: showCount(ours.states),
      SPIN: showCost(theirs),
      everypath: showCost(ours),
      speed: `${speed.toFixed(2)}x`,
      'speed target': quick ? '' : showTarget(`${speedTarget}x`, speed >= speedTarget),
      memory: `${memory.toFixed(2)}x`,
      'memory target': quick || !memoryTarget ? '' : showTarget(`${memoryTarget}x`, memory <= memoryTarget),
      ...(other && {
        'other build': showCost(other),
        'our time over its': `${(ours.seconds / other.seconds).toFixed(2)}x`,
        'time target': quick ? '' : showTarget(`${SLOWDOWN_TARGET}x`, ours.seconds <= other.seconds * SLOWDOWN_TARGET),
      }),
    });
  }
  return findings;
}

export const spin: Suite = {
  method:
    "The whole everypath process on one thread, against SPIN's compiled verifier alone, on models with the same " +
    "states. Speed is SPIN's time over ours; memory is our peak over SPIN's.",
  run: compare,
};
