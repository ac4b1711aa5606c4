// What the probes did not show. A change that concerns any of it cannot pass.
import type { Observation } from './judge.js';
import { isChanged, type TrafficClass } from './rules/classes.js';
import { type Rule, type Ruleset, showRule } from './rules/listing.js';
import { both } from './rules/ranges.js';
import { DIMENSIONS } from './rules/region.js';

export interface UnreachedRule {
  chain: string;
  rule: string;
  /** The stages that have it, if some do not. */
  onlyIn?: string[];
}

export function unreachedRules(
  rulesets: readonly Ruleset[],
  names: readonly string[],
  reached: ReadonlySet<Rule>,
): UnreachedRule[] {
  const stages = rulesets.map(({ rules }) => new Set([...rules.values()].map(showRule)));
  const matched = new Set([...reached].map(showRule));
  const all = new Map(rulesets.flatMap(({ rules }) => [...rules.values()].map((rule) => [showRule(rule), rule])));
  return [...all].flatMap(([shown, { chain, text }]) => {
    if (matched.has(shown)) return [];
    const onlyIn = names.filter((_, stage) => stages[stage].has(shown) && rulesets[stage] !== rulesets[stage - 1]);
    return { chain, rule: text, ...(stages.some((each) => !each.has(shown)) && { onlyIn }) };
  });
}

/** The rules on which the kernel and the class disagree. Undefined if the probe was indeed one of its class. */
function disagreement({ probe, fates }: Observation): Rule[] | undefined {
  let agrees = true;
  const rules = probe.of.stages.flatMap(({ path, isDelivered, guesses, hasUnknownEffect }, stage) => {
    const { events, reach } = fates[stage];
    const matched = events[0].rules;
    const differing = [
      ...[...guesses]
        .filter(([rule, holds]) => holds !== events.some(({ rules }) => rules.includes(rule)))
        .map(([rule]) => rule),
      ...[...path, ...matched].filter((rule) => rule.hasEffect && path.includes(rule) !== matched.includes(rule)),
    ];
    agrees &&= differing.length === 0 && isDelivered === reach > 0 && !hasUnknownEffect;
    return differing.length > 0 ? differing[0] : hasUnknownEffect ? [...guesses.keys()] : [];
  });
  return agrees ? undefined : rules;
}

const outcomesOf = ({ family, protocol, stages }: TrafficClass): string =>
  [family, protocol, ...stages.map(({ outcome }) => outcome)].join('|');

const overlap = (one: TrafficClass, other: TrafficClass): boolean =>
  one.boxes.some((mine) =>
    other.boxes.some((theirs) => DIMENSIONS.every((each) => both(mine[each], theirs[each]).length > 0)),
  );

/** The rules of a class that not every stage applies to it. */
export function changedRules({ stages }: TrafficClass): string[] {
  const paths = stages.map(({ path }) => path.filter(({ hasEffect }) => hasEffect).map(showRule));
  return [...new Set(paths.flat())].filter((rule) => !paths.every((path) => path.includes(rule)));
}

/** Why the probes do not speak for all the traffic that the change concerns. */
export function doubtsOf(
  rulesets: readonly Ruleset[],
  classes: readonly TrafficClass[],
  observations: readonly Observation[],
): string[] {
  const doubts = new Set<string>();
  const shown = new Set<TrafficClass>();
  const blamed = new Map<TrafficClass, Rule[]>();
  const hasChange = classes.some(isChanged) || new Set(rulesets.map((ruleset) => contentOf(ruleset))).size > 1;
  for (const observation of observations) {
    const { of, isTypical } = observation.probe;
    const rules = disagreement(observation);
    if (!rules) shown.add(of);
    else if (isTypical) {
      blamed.set(of, rules);
      // With nothing guessed, the rules were misread, and the classes may be wrong too.
      if (hasChange && of.stages.every(({ guesses }) => guesses.size === 0)) {
        doubts.add(
          `the kernel did not do as expected ${rules.length > 0 ? `at ${showRule(rules[0])}` : 'with some probes'}`,
        );
      }
    }
  }
  const alike = new Map<string, TrafficClass[]>();
  for (const each of shown) alike.set(outcomesOf(each), [...(alike.get(outcomesOf(each)) ?? []), each]);
  for (const each of classes) {
    if (!isChanged(each) || shown.has(each) || alike.get(outcomesOf(each))?.some((other) => overlap(each, other)))
      continue;
    const guessed = blamed.get(each)?.filter((rule) => each.stages.some(({ guesses }) => guesses.has(rule)));
    if (guessed?.length)
      doubts.add(`the change concerns traffic that no probe can imitate, at ${showRule(guessed[0])}`);
    else if (!blamed.has(each)) {
      const [rule] = changedRules(each);
      doubts.add(`the change concerns broadcast, multicast or unaddressed traffic${rule ? `, at ${rule}` : ''}`);
    } else doubts.add('the change concerns traffic on which the kernel did not do as expected');
  }
  for (const family of ['bridge', 'arp']) {
    if (new Set(rulesets.map((ruleset) => contentOf(ruleset, family))).size === 1) continue;
    doubts.add(`the change concerns the ${family} family, which no probe crosses`);
  }
  return [...doubts];
}

function contentOf({ chains }: Ruleset, family?: string): string {
  const wanted = [...chains.values()].filter((chain) => (family ?? chain.family) === chain.family);
  const contents = wanted.map((chain) => ({ ...chain, rules: chain.rules.map(({ statements }) => statements) }));
  return JSON.stringify(contents, (key, value) => (key === 'counter' ? undefined : value));
}
