import { setImmediate } from 'node:timers/promises';
import { addCounts, noCounts } from '../observe/findings.js';
import type { Counts } from '../result.js';
import type { PackedStates } from '../store/packed-states.js';
import { finderOf, type Route } from '../store/parent-links.js';
import { type Member, type Services, servicesOf } from './member.js';
import type { BfsWorker, Order, Share, Status } from './worker.js';

/** Less work than this is not worth the messages that share it out. */
const SMALLEST_SHARE_MS = 0.5;
const FEWEST_SHARED = 8;
const LARGEST_SHARE = 1 << 16;

function localMember(worker: BfsWorker): Member {
  const services = servicesOf(worker) as Record<keyof Services, (...args: unknown[]) => never>;
  return {
    finder: worker.links.finder,
    status: worker.status(),
    call: async (name, ...args) => services[name](...args),
  };
}

/**
 * The workers of one search, kept on the same level, which is what makes depths and trace lengths independent of their
 * number. Each goes on with the states that it found, and one that runs out takes half of what the busiest has left.
 */
export class Coordinator {
  readonly members: Member[];
  level: number;
  /** Near a limit on states the first worker goes on alone, so that exactly that many are counted. */
  staysAlone = false;
  readonly #local: Member;
  /** Once one member has failed the others are dismissed, perhaps inside the table's lock, so no more work may start. */
  #hasFailed = false;

  constructor(readonly worker: BfsWorker) {
    this.#local = localMember(worker);
    this.members = [this.#local];
    this.level = worker.totals.level;
  }

  get queued(): number {
    return this.members.reduce((sum, { status }) => sum + status.queued, 0);
  }

  get counts(): Counts {
    return this.members.reduce((sum, { status }) => addCounts(sum, status.counts), noCounts());
  }

  get shortest(): number {
    return Math.min(...this.members.map(({ status }) => status.shortest));
  }

  get #smallestShare(): number {
    const { plan, statesPerMs } = this.worker;
    return plan.tuning?.smallestShare ?? Math.max(Math.ceil(statesPerMs * SMALLEST_SHARE_MS), FEWEST_SHARED);
  }

  /** The first answer that any worker has for this field. */
  reported<Field extends keyof Status>(field: Field): Status[Field] | undefined {
    return this.members.find(({ status }) => status[field])?.status[field];
  }

  /** Works until the level ends, or `mustPause` says so between two slices. No worker is at work afterwards. */
  async work(pauseAtLimit: boolean, mustPause: () => boolean): Promise<void> {
    const local = this.#local;
    const threshold = this.members.length === 1 || this.staysAlone ? Infinity : this.#smallestShare * 2;
    if (this.queued < threshold) {
      const packs: PackedStates[] = [];
      for (const member of this.members) {
        if (member !== local && member.status.remaining > 0) packs.push(...(await this.#take(member)));
      }
      const isAlone = this.members.every((member) => member === local || member.status.queued === 0);
      await this.#order(local, { level: this.level, packs, pauseAtLimit, aloneBelow: isAlone ? threshold : 0 });
      this.level = local.status.level;
    } else {
      const mustStop = (): boolean => this.#hasFailed || mustPause();
      try {
        await Promise.all(this.members.map((member) => this.#keepBusy(member, pauseAtLimit, mustStop)));
      } catch (error) {
        this.#hasFailed = true;
        throw error;
      }
    }
    if (this.members.some(({ status }) => status.remaining > 0) || this.queued === 0) return;
    this.level++;
    for (const { status } of this.members) status.remaining = status.queued;
  }

  async routeTo(state: number): Promise<Route> {
    const parts: number[][] = [];
    let from = state;
    while (from >= 0) {
      // The first worker also has the links of earlier runs.
      const member = this.members.find(({ finder }) => finder === finderOf(from)) ?? this.#local;
      const part = await member.call('traceBack', from);
      parts.push(part.ordinals);
      from = part.from;
    }
    return { initial: ~from, ordinals: parts.reverse().flat() };
  }

  async #keepBusy(member: Member, pauseAtLimit: boolean, mustPause: () => boolean): Promise<void> {
    do {
      const packs = member.status.remaining > 0 ? [] : await this.#steal();
      if (member.status.remaining === 0 && packs.length === 0) return;
      await this.#order(member, { level: this.level, packs, pauseAtLimit });
    } while (!mustPause());
  }

  async #order(member: Member, order: Order): Promise<void> {
    if (member === this.#local && this.members.length > 1) {
      // A slice here holds up every message, so those that have come are dealt with first.
      Atomics.store(this.worker.attention, 0, 0);
      await setImmediate();
    }
    if (!this.#hasFailed) member.status = await member.call('work', order);
  }

  async #steal(): Promise<PackedStates[]> {
    const busiest = this.members.reduce((most, each) => (each.status.remaining > most.status.remaining ? each : most));
    const least = this.#smallestShare;
    return busiest.status.remaining < least * 2 ? [] : this.#take(busiest, { least, most: LARGEST_SHARE });
  }

  async #take(member: Member, share?: Share): Promise<PackedStates[]> {
    const { packs, status } = await member.call('donate', this.level, share);
    member.status = { ...member.status, remaining: status.remaining, queued: status.queued };
    return packs;
  }
}
