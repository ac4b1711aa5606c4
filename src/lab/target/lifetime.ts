import { TargetError } from './errors.js';

export interface Stages<Parts> {
  /** If it throws, it has left nothing behind. */
  make(): Promise<Parts>;
  /** If it throws, `close` still ends the parts. */
  launch(parts: Parts): Promise<void>;
  end(parts: Parts): Promise<void>;
}

/** A target's `start` and `close`: it starts once, closes at any time, and may then start again. */
export class Lifetime<Parts> {
  #starting: Promise<void> | undefined;
  #parts: Parts | undefined;

  constructor(
    private readonly name: string,
    private readonly stages: Stages<Parts>,
  ) {}

  get isRunning(): boolean {
    return this.#parts !== undefined;
  }

  get parts(): Parts {
    if (this.#parts === undefined) throw new TargetError('harness', `the ${this.name} target is not running`);
    return this.#parts;
  }

  readonly start = (): Promise<void> => {
    this.#starting ??= this.stages.make().then((parts) => {
      this.#parts = parts;
      return this.stages.launch(parts);
    });
    return this.#starting;
  };

  readonly close = async (): Promise<void> => {
    await this.#starting?.catch(() => {});
    const ending = this.#parts;
    [this.#starting, this.#parts] = [undefined, undefined];
    if (ending !== undefined) await this.stages.end(ending);
  };
}
