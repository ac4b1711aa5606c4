// Groups failures by symptom: what went wrong, and the least that had to be so for it to go wrong.
import type { ScenarioResult } from './result.js';

const EFFECTS = {
  route: 'takes the wrong route',
  astray: 'arrives at another destination',
  doubled: 'arrives more than once',
  noReply: 'gets no reply from the address that it asked',
  wrongReply: 'gets a reply that is not its own',
  wrongAnswer: 'gets the wrong answer',
  rulesLost: 'the rules do not survive',
  assertion: 'an assertion fails',
};
const ROUTES: Record<string, string> = { DIRECT: 'leaks direct', BLOCK: 'is blocked' };

/** The traits that tell one symptom from another. The others only describe the flow. */
const CIRCUMSTANCES: Record<string, (value: string) => string> = {
  reusedPort: () => 'from a local port that an earlier flow used',
  sharedPort: () => 'from a port number that another protocol or family uses',
  otherApplication: () => 'when that flow was of another application',
  killed: (part) => `after SIGKILL of the ${part}`,
  stopped: (part) => `while the ${part} is stopped`,
  restarted: (part) => `after a restart of the ${part}`,
  rulesChanged: () => 'after the rules change',
  assertion: (text) => text,
  applicationKilled: () => 'after an application is killed',
  large: () => 'with a payload larger than one packet',
  manyAtOnce: () => 'among many flows at once',
  halfClosed: () => 'after a half-close',
  late: () => 'when the reply is late',
  curl: () => 'in curl',
  lookup: () => 'in a DNS lookup',
  fullPath: () => 'under a rule for a full path',
  wildcardApplication: () => 'under a rule with * in its application',
  severalHosts: () => 'under a rule for several hosts',
  severalPorts: () => 'under a rule for several ports',
  domainRule: () => 'under a rule for a domain',
  disabledRule: () => 'beside a disabled rule',
  overlappingRules: () => 'when several rules match',
};

export type Effect = keyof typeof EFFECTS;
/** Each is `name` or `name=value`. */
export type Traits = string[];

/** One thing that the product did wrong. */
export interface Finding {
  effect: Effect;
  traits: Traits;
  text: string;
}

export interface Symptom {
  title: string;
  /** The scenario that shows it in the fewest steps. */
  example: { scenario_id: string; reason: string; evidence?: string };
  scenario_ids: string[];
}

export const traitsOf = (facts: Record<string, string | boolean | undefined>): Traits =>
  Object.entries(facts).flatMap(([name, value]) => (value ? [value === true ? name : `${name}=${value}`] : []));

const kindOf = ({ effect, traits }: Finding): string => [effect, ...traits.toSorted()].join();

/** The first finding of each kind. An assertion that fails beside another finding mostly repeats it. */
export function distinct(findings: readonly Finding[]): Finding[] {
  const own = findings.filter(({ effect }) => effect !== 'assertion');
  const kinds = new Map<string, Finding>();
  for (const finding of own.length > 0 ? own : findings)
    if (!kinds.has(kindOf(finding))) kinds.set(kindOf(finding), finding);
  return [...kinds.values()];
}

const explains = (simpler: Finding, other: Finding): boolean =>
  simpler.effect === other.effect && simpler.traits.every((trait) => other.traits.includes(trait));

const valueIn = ({ traits }: Finding, name: string): string | undefined =>
  traits.find((trait) => trait.split('=')[0] === name)?.slice(name.length + 1);

const circumstancesOf = (finding: Finding): string[] =>
  Object.entries(CIRCUMSTANCES).flatMap(([name, phrase]) => {
    const value = valueIn(finding, name);
    return value === undefined ? [] : [phrase(value)];
  });

function keyOf(finding: Finding): string {
  const circumstances = circumstancesOf(finding);
  // With nothing else to tell them apart, a leak and a flow that is blocked are two symptoms.
  return [finding.effect, ...(circumstances.length > 0 ? circumstances : [valueIn(finding, 'went')])].join();
}

function titleOf(findings: readonly Finding[]): string {
  const [{ effect }] = findings;
  const common = (name: string): string | undefined => {
    const values = new Set(findings.map((each) => valueIn(each, name)));
    return values.size === 1 ? [...values][0] : undefined;
  };
  const flow = ['a', common('owed'), common('protocol'), 'flow', common('family') === '6' && 'over IPv6'];
  const what = [
    ...flow,
    common('unnamed') === '' && 'that no rule names',
    ROUTES[common('went') ?? ''] ?? EFFECTS[effect],
  ];
  const head = effect === 'rulesLost' || effect === 'assertion' ? EFFECTS[effect] : what.filter(Boolean).join(' ');
  return [head, ...circumstancesOf(findings[0])].join(', ');
}

interface Case {
  finding: Finding;
  result: ScenarioResult;
}

/**
 * A finding belongs with the simplest one that has the same effect and only some of its traits, since the rest were not
 * needed. A failure without findings, as when the product died, goes by its reason.
 */
export function symptomsOf(results: readonly ScenarioResult[]): Symptom[] {
  const failed = results.filter(({ status }) => status === 'FAIL_PRODUCT');
  const cases = failed.flatMap((result) => (result.findings ?? []).map((finding): Case => ({ finding, result })));
  const kinds = [...new Map(cases.map(({ finding }) => [kindOf(finding), finding])).values()].sort(
    (a, b) => a.traits.length - b.traits.length,
  );
  const groups = new Map<string, { simplest: Case[]; ids: Set<string> }>();
  for (const each of cases) {
    const root = kinds.find((kind) => explains(kind, each.finding)) as Finding;
    const key = keyOf(root);
    const group = groups.get(key) ?? { simplest: [], ids: new Set() };
    groups.set(key, group);
    group.ids.add(each.result.scenario_id);
    if (explains(each.finding, root)) group.simplest.push(each);
  }
  const isLeak = ({ finding }: Case): number => Number(valueIn(finding, 'went') === 'DIRECT');
  const grouped = [...groups.values()].map(({ simplest, ids }): Symptom => {
    const [{ finding, result }] = simplest.toSorted(
      (a, b) => (a.result.steps ?? 0) - (b.result.steps ?? 0) || isLeak(b) - isLeak(a),
    );
    return {
      title: titleOf(simplest.map((each) => each.finding)),
      example: { scenario_id: result.scenario_id, reason: finding.text, evidence: result.evidence },
      scenario_ids: [...ids],
    };
  });
  const byReason = new Map<string, Symptom>();
  for (const { scenario_id, reason, evidence } of failed.filter(({ findings }) => !findings?.length)) {
    const symptom = byReason.get(reason) ?? {
      title: reason,
      example: { scenario_id, reason, evidence },
      scenario_ids: [],
    };
    if (!symptom.scenario_ids.includes(scenario_id)) symptom.scenario_ids.push(scenario_id);
    byReason.set(reason, symptom);
  }
  return [...grouped, ...byReason.values()];
}
