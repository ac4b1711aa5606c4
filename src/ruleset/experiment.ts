// Plays the change on the kernel. Every conversation has a conntrack zone of its own, so thousands share one run.
import { type Finding, fateOf, judgeLive, judgeNew, keepsPick, type Observation } from './judge.js';
import type { Router, Step } from './kernel/router.js';
import type { Wire } from './kernel/wire.js';
import type { Rule } from './rules/listing.js';
import { Conversation, type Move } from './traffic/conversation.js';
import type { Network } from './traffic/network.js';
import { plansFrom, WHOLE_EXCHANGE } from './traffic/orders.js';
import type { Probe } from './traffic/probes.js';

/** Zones have 16 bits, and the machine limits the entries of a namespace. */
const CONVERSATIONS_PER_RUN = 20_000;

export class Experiment {
  readonly reached = new Set<Rule>();
  readonly findings: Finding[] = [];
  /** Those for which a stale pick from a pool cannot be ruled out. */
  readonly keptPicks = new Set<Observation>();
  packets = 0;
  orders = 0;

  constructor(
    private readonly router: Router,
    private readonly wire: Wire,
    private readonly steps: readonly Step[],
    private readonly network: Network,
    private readonly signal?: AbortSignal,
  ) {}

  /** What a new flow gets at each stage. */
  async tryNew(probes: readonly Probe[]): Promise<Observation[]> {
    const conversations = probes.map(({ flow }) =>
      this.steps.map((_, stage) => new Conversation(flow, this.#only(stage, WHOLE_EXCHANGE))),
    );
    await this.#play(conversations.flat(), true);
    const observations = probes.map((probe, index) => ({
      probe,
      fates: conversations[index].map((each, stage) => fateOf(each, probe.of.stages[stage].translation)),
    }));
    for (const observation of observations) this.findings.push(...judgeNew(observation));
    return observations;
  }

  /** What a flow that is already open gets, in every order. */
  async tryLive(observations: readonly Observation[]): Promise<void> {
    const last = this.steps.length - 1;
    const live = observations.filter(
      ({ probe, fates }) => probe.isKeptOpen && fates.slice(0, -1).some(({ reach }) => reach),
    );
    let batch: [Observation, Conversation][] = [];
    let strays: [Observation, Conversation[]][] = [];
    for (const [index, observation] of live.entries()) {
      const { probe, fates } = observation;
      const seen = fates.find(({ delivery }) => delivery)?.delivery;
      const stray = (move: Move) =>
        Object.assign(new Conversation(probe.flow, this.#only(last, [move])), { seen, reach: 4 });
      strays.push([observation, [stray('send'), stray('reply')]]);
      for (let opened = 0; opened < last; opened++) {
        if (fates[opened].reach === 0) continue;
        for (const plan of plansFrom(opened, last)) batch.push([observation, new Conversation(probe.flow, plan)]);
      }
      if (batch.length + 2 * strays.length < CONVERSATIONS_PER_RUN / 2 && index < live.length - 1) continue;
      await this.#play([...batch.map(([, each]) => each), ...strays.flatMap(([, pair]) => pair)], false);
      for (const [each, [send, reply]] of strays)
        each.strays = { send: send.events[0].arrived, reply: reply.events[0].arrived };
      for (const [each, conversation] of batch) {
        this.findings.push(...judgeLive(each, conversation, this.network.clientPort));
        if (keepsPick(each, conversation)) this.keptPicks.add(each);
      }
      this.orders += batch.length;
      [batch, strays] = [[], []];
    }
  }

  #only(stage: number, moves: Move[]): Move[][] {
    return this.steps.map((_, each) => (each === stage ? moves : []));
  }

  async #play(all: readonly Conversation[], endsAtLoss: boolean): Promise<void> {
    for (let first = 0; first < all.length; first += CONVERSATIONS_PER_RUN) {
      const conversations = all.slice(first, first + CONVERSATIONS_PER_RUN);
      await this.router.reset();
      for (const [stage, step] of this.steps.entries()) {
        const ruleset = this.network.rulesets[stage];
        await this.router.take(step);
        await this.router.observe(ruleset, this.network);
        for (let turn = 0; turn < WHOLE_EXCHANGE.length; turn++) {
          const due = conversations.flatMap((conversation, index) => {
            const move = conversation.plan[stage][turn];
            const shot = move && !(endsAtLoss && conversation.reach < turn) && conversation.shot(move, index + 1);
            return shot ? { conversation, move, shot } : [];
          });
          const outcomes = await this.wire.send(
            due.map(({ shot }) => shot),
            ruleset,
            this.signal,
          );
          for (const [index, { conversation, move, shot }] of due.entries()) {
            conversation.record(stage, move, shot, outcomes[index]);
            for (const rule of outcomes[index].rules) this.reached.add(rule);
          }
          this.packets += due.length;
        }
      }
    }
  }
}
