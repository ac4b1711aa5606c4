export interface UserCode {
  /** Such as `the guard of action "send"`. */
  who: string;
  action?: string;
}

export interface Source {
  describeRun(): UserCode;
  /** False while a termination would do harm. The watchdog then soon asks again. */
  mayStop?(): boolean;
  /** Does what the run's `finally` blocks would have done, had it not been terminated. */
  abandonRun(): void;
}

/** The user code that is running on this thread, for the watchdog to find when it interrupts. */
class Running {
  source: Source | undefined = undefined;
  /** Tells one long run from many short ones. */
  count = 0;
  /** Keeps a run that is about to be terminated from returning to the engine. */
  hold: (() => void) | undefined = undefined;

  begin(source: Source): void {
    this.source = source;
    this.count = (this.count + 1) & 0xfffffff;
  }

  /** One run has ended and the next begins, of the same source. */
  next(): void {
    this.hold?.();
    this.count = (this.count + 1) & 0xfffffff;
  }

  end(): void {
    this.hold?.();
    this.source = undefined;
  }
}

export const running = new Running();
