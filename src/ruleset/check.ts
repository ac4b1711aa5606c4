import { isIP } from 'node:net';
import { Lab, type LabOptions } from '../lab/lab.js';
import { LabError } from '../lab/programs.js';
import { readText } from '../support/decode.js';
import { UserError } from '../support/errors.js';
import { Interrupted } from '../support/interruption.js';
import { changedRules, doubtsOf, unreachedRules } from './coverage.js';
import { Experiment } from './experiment.js';
import { Router, type Step } from './kernel/router.js';
import { changesOf, type RulesetResult, type TraceStep, violationsOf } from './report.js';
import { classesOf, MOST_REGIONS } from './rules/classes.js';
import { type Ruleset, showRule } from './rules/listing.js';
import { isInterfaceName, parsePattern } from './traffic/flow.js';
import { type Givens, networkOf, spacesOf } from './traffic/network.js';
import { probesOf } from './traffic/probes.js';

export interface RulesetOptions extends LabOptions {
  before: string;
  /** Each is given to `nft -f`, on top of the one before. */
  after: readonly string[];
  /** Shell commands that follow the last file. */
  flush?: readonly string[];
  /** Flows to probe beside those that the rules suggest, and flows to probe in their place. */
  flow?: readonly string[];
  only?: readonly string[];
  /** The router's own addresses, each as `interface=address`. */
  address?: readonly string[];
  signal?: AbortSignal;
}

const MOST_MIB = 16;
const MOST_STEPS = 20;

function parseAddress(text: string): [string, string] {
  const [, name = '', address = ''] = /^(.*?)=([^/%]*)(\/\d+)?$/.exec(text.trim()) ?? [];
  if (isInterfaceName(name) && name !== 'lo' && isIP(address)) return [name, address];
  throw new UserError(`--address takes an interface and its address, such as wan0=192.0.2.1, not "${text}"`);
}

/** What the kernel holds after each step. A step that changes nothing gives the same object. */
async function rulesetsAfter(steps: readonly Step[], router: Router): Promise<Ruleset[]> {
  const rulesets: Awaited<ReturnType<Router['list']>>[] = [];
  for (const step of steps) {
    await router.take(step);
    const [previous, ruleset] = [rulesets.at(-1), await router.list()];
    rulesets.push(previous?.listing === ruleset.listing ? previous : ruleset);
  }
  return rulesets;
}

function warningsOf(rulesets: readonly Ruleset[], names: readonly string[]): string[] {
  const shown = rulesets.map(({ rules }) => [...rules.values()].map(showRule));
  const repeats = shown.map((rules) => rules.length - new Set(rules).size);
  const warnings = names
    .filter((_, stage) => repeats[stage] > repeats[stage - 1])
    .map(
      (name) => `${name} adds rules that were there already; to replace the old ones, begin it with "flush ruleset"`,
    );
  const hasLimits = shown.flat().some((rule) => /\b(limit rate|ct count) /.test(rule));
  return hasLimits ? [...warnings, 'limits on rates and connections are taken as never reached'] : warnings;
}

async function checkIn(lab: Lab, steps: readonly Step[], givens: Givens, options: RulesetOptions) {
  const { flow = [], only = [], signal } = options;
  const shownSteps = steps.map(
    (step): TraceStep =>
      'file' in step ? { action: 'apply', detail: step.file } : { action: 'flush', detail: step.command },
  );
  const names = shownSteps.map(({ detail }) => detail);
  const router = await Router.start(lab);
  const rulesets = await rulesetsAfter(steps, router);
  const network = networkOf(rulesets, givens);
  const [added, pinned] = [givens.patterns.slice(0, flow.length), givens.patterns.slice(flow.length)];
  const patterns = [...added, ...(only.length > 0 ? pinned : [{ text: 'any' }])];
  const surveys = patterns.map((pattern) => classesOf(spacesOf(network, pattern), network));
  const classes = surveys.flatMap((survey) => survey.classes);
  const probes = probesOf(classes, network);

  const wire = await router.connect(network, [...new Set(classes.map(({ family }) => family))]);
  const experiment = new Experiment(router, wire, steps, network, signal);
  const observations = await experiment.tryNew(probes);
  await experiment.tryLive(observations);

  const unchecked = new Set(doubtsOf(rulesets, classes, observations));
  if (probes.length === 0) unchecked.add('none of these flows can be probed');
  if (surveys.some(({ isWhole }) => !isWhole)) {
    unchecked.add(`the rules part the traffic in more than ${MOST_REGIONS} ways; narrow it with --only`);
  }
  for (const { probe } of experiment.keptPicks) {
    unchecked.add(`live flows keep their pick from a pool that has shrunk, at ${changedRules(probe.of)[0] ?? 'a map'}`);
  }
  return {
    changes: changesOf(observations, network),
    violations: violationsOf(experiment.findings, shownSteps, network),
    unreached: unreachedRules(rulesets, names, experiment.reached),
    unchecked: [...unchecked],
    warnings: warningsOf(rulesets, names),
    classes: classes.length,
    flows: probes.length,
    orders: experiment.orders,
    packets: experiment.packets,
  };
}

/** Says what a change of nftables rules does to traffic, on the kernel, in a lab. */
export async function checkRuleset(options: RulesetOptions): Promise<RulesetResult> {
  const { before, after, flush = [], flow = [], only = [], address = [], rootless, signal } = options;
  const started = performance.now();
  if (after.length + flush.length > MOST_STEPS) throw new UserError(`a change may have at most ${MOST_STEPS} steps`);
  if (flush.some((command) => command.trim() === '')) throw new UserError('--flush needs a command');
  const files = [before, ...after].map((file) => ({ file, text: readText(file, MOST_MIB) }));
  const steps = [...files, ...flush.map((command) => ({ command }))];
  const givens = {
    patterns: [...flow, ...only].map(parsePattern),
    addresses: address.map(parseAddress),
    commands: flush,
  };
  let lab: Lab | undefined;
  try {
    lab = await Lab.start({ rootless });
    const found = await checkIn(lab, steps, givens, options);
    const verdict = found.violations.length > 0 ? 'violation' : found.unchecked.length > 0 ? 'incomplete' : 'pass';
    return { verdict, ...found, seconds: (performance.now() - started) / 1000 };
  } catch (error) {
    if (signal?.aborted) throw new Interrupted();
    throw error instanceof LabError ? new UserError(error.message) : error;
  } finally {
    await lab?.close();
  }
}
