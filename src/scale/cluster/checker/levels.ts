import { UserError } from '../../../support/errors.js';
import { digestOf } from '../../identity.js';
import { type LevelReport, type LevelTask, LOST_DATA } from '../protocol.js';

/** The checker's own account of what each partition holds and was sent, against which Redis's is checked. */
export class Levels {
  /** By partition: the states sent to it for the coming level, by whom, and those that it has accepted so far. */
  #incoming: number[] = [];
  #senders: string[][] = [];
  readonly #earlier: number[];
  readonly #attempts = new Set<string>();

  constructor(readonly partitions: number) {
    this.#earlier = Array(partitions).fill(0);
    this.#clear();
  }

  /** With repeats. */
  get queued(): number {
    return this.#incoming.reduce((sum, count) => sum + count, 0);
  }

  noteSent(attempt: string, sent: number[]): void {
    this.#attempts.add(attempt);
    sent.forEach((count, to) => {
      this.#incoming[to] += count;
      if (count > 0) this.#senders[to].push(attempt);
    });
  }

  /** One for each partition that was sent anything. */
  tasksOf(level: number): LevelTask[] {
    const { partitions } = this;
    return this.#incoming.flatMap((incoming, partition): LevelTask[] => {
      const [senders, earlier] = [this.#senders[partition], this.#earlier[partition]];
      return incoming > 0 ? [{ kind: 'level', level, partition, partitions, senders, incoming, earlier }] : [];
    });
  }

  /**
   * Takes in a whole level. A replica that takes over may have missed a report, which another attempt then replaces, so
   * whatever a report rests on must be among those that count.
   */
  advance(done: [LevelTask, LevelReport][]): void {
    this.#clear();
    for (const [{ partition }, { attempt, sent, findings }] of done) {
      this.noteSent(attempt, sent);
      this.#earlier[partition] += findings.counts.states;
    }
    for (const [task, { task: digest, reliesOn }] of done) {
      if (digest !== digestOf(task) || (reliesOn && !this.#attempts.has(reliesOn))) throw new UserError(LOST_DATA);
    }
  }

  #clear(): void {
    this.#incoming = Array(this.partitions).fill(0);
    this.#senders = this.#incoming.map(() => []);
  }
}
