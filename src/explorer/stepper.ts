import type { ErrorReport } from '../search/result.js';
import { UserError } from '../support/errors.js';
import { type Child, startChild } from './child.js';
import type { Outline, Question, Reply, StepperMessage, Subject } from './messages.js';

const LOADING_SECONDS = 60;
const ANSWER_SECONDS = 20;

export type Loaded = { outline: Outline } | { failed: ErrorReport; isUsage: boolean };

/** The server's end of the process that takes steps. */
export class Stepper {
  readonly loaded: Promise<Loaded>;
  /** It died or hung after it had loaded, so a new one may do better on another path. */
  isLost = false;
  readonly #child: Child;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #settle: (loaded: Loaded) => void = () => {};
  #asked = 0;

  constructor(subject: Subject, onImport: (file: string) => void) {
    const stalled = () => this.stop(`${subject.model} did not finish loading in ${LOADING_SECONDS} s`);
    const timer = setTimeout(stalled, LOADING_SECONDS * 1000);
    this.loaded = new Promise<Loaded>((settle) => {
      this.#settle = settle;
    }).finally(() => clearTimeout(timer));
    const onMessage = (message: StepperMessage): void => {
      if ('imported' in message) onImport(message.imported);
      else if ('id' in message) this.#waiting.get(message.id)?.(message);
      else this.#settle(message);
    };
    this.#child = startChild('stepper', subject, onMessage, (message) => this.stop(message));
  }

  ask<Answer>(question: Question): Promise<Answer> {
    const id = this.#asked++;
    const hung = () => this.stop(`the model gave no answer in ${ANSWER_SECONDS} s: an action here may never return`);
    const timer = setTimeout(hung, ANSWER_SECONDS * 1000);
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, ({ answer, refusal }) => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        if (refusal === undefined) resolve(answer as Answer);
        else reject(new UserError(refusal));
      });
      this.#child.process.send({ id, ...question });
    });
  }

  get isBusy(): boolean {
    return this.#waiting.size > 0;
  }

  stop(reason: string): void {
    this.isLost = true;
    this.#child.stop();
    this.#settle({ failed: { message: reason }, isUsage: false });
    for (const reply of this.#waiting.values()) reply({ refusal: reason });
  }
}
