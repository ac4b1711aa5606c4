/** An operation, a spawn or a timer. */
export interface Task {
  /** Its column in a diagram. */
  readonly lane: string;
  /** For sampling; `NaN` until it has one. */
  priority: number;
}

/** A step that can be taken now. */
export interface Move {
  readonly task: Task;
  /** Names it among all the moves of its step. Only an execution with a timeline has names. */
  readonly label: string;
  readonly isFault?: boolean;
  take(): void;
}

/** Makes the decisions of one execution. `position` counts the earlier ones that had more than one answer. */
export interface Scheduler {
  /** The index of the move to take. The first is the plainest, and the faults come last. */
  move(moves: readonly Move[], position: number): number;
  /** The index of the value to take. */
  value(count: number, position: number): number;
}

/** The decisions of one execution that had more than one answer. */
export interface Decisions {
  picks: number[];
  widths: number[];
  /** Of all that the execution had done before each. */
  hashes: number[];
}
