import { isDeepStrictEqual } from 'node:util';
import { TargetError } from '../../lab/target/errors.js';
import type { Rule } from '../../lab/target/rules.js';
import type { Part, Target, Verb } from '../../lab/target/target.js';
import type { Finding, Traits } from '../symptoms.js';

const START_ORDER: Part[] = ['backend', 'driver', 'service'];

/** Knows which rules ought to be in force and which parts were stopped on purpose, and holds the target to that. */
export class RuleKeeper {
  private expected: readonly Rule[] = [];
  private saved?: readonly Rule[];
  private readonly stopped = new Set<Part>();

  constructor(private readonly target: Target) {}

  /** A difference that the product has had no occasion to make is someone else's doing. */
  async verify(when: string): Promise<void> {
    if (!(await this.differing())) return;
    throw new TargetError('contaminated', `${when}, the rules in force were not the ones that had been set`);
  }

  async set(rules: readonly Rule[], flush = true): Promise<void> {
    await this.target.setRules(rules, { flush });
    this.expected = rules;
    await this.verify('on reading them back');
  }

  async save(): Promise<void> {
    await this.target.saveProfile();
    this.saved = this.expected;
  }

  /** This and `control` give what the product did wrong. */
  async reload(): Promise<Finding[]> {
    await this.target.reloadProfile();
    this.expected = this.saved ?? (await this.differing()) ?? this.expected;
    return this.survived('reloading the profile', ['rulesChanged']);
  }

  async control(part: Part, verb: Verb): Promise<Finding[]> {
    await this.target.control(part, verb);
    if (verb === 'stop' || verb === 'kill') this.stopped.add(part);
    else this.stopped.delete(part);
    return this.survived(`the ${part}'s ${verb}`, [`restarted=${part}`]);
  }

  async startStoppedParts(): Promise<Finding[]> {
    const failures: Finding[] = [];
    for (const part of START_ORDER) if (this.stopped.has(part)) failures.push(...(await this.control(part, 'start')));
    return failures;
  }

  async reset(policy: Parameters<Target['reset']>[0]): Promise<void> {
    await this.target.reset(policy);
    if (policy === 'none') return;
    this.expected = [];
    this.saved = undefined;
    this.stopped.clear();
  }

  private async survived(event: string, traits: Traits): Promise<Finding[]> {
    const actual = await this.differing();
    if (!actual) return [];
    this.expected = actual;
    return [{ effect: 'rulesLost', traits, text: `the rules did not survive ${event}` }];
  }

  /** The rules in force, if they can be read and are not the expected ones. */
  private async differing(): Promise<Rule[] | undefined> {
    const { target, stopped } = this;
    if (!target.capabilities.rule_readback.enabled || stopped.has('driver') || stopped.has('service')) return undefined;
    const actual = await target.readRules();
    return isDeepStrictEqual(actual, this.expected) ? undefined : actual;
  }
}
