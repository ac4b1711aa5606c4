export interface Settings {
  /** Small sizes, which show that a suite works and say nothing about speed. */
  quick: boolean;
  /** How often to measure each thing, if not the suite's own number. The median is reported. */
  runs?: number;
  /** The folder of another build of everypath, for the suites that can measure it in the same run. */
  against?: string;
}

export interface Findings {
  rows: Record<string, string>[];
  /** Wrong results, which fail the run. A missed target does not, as time depends on the machine. */
  errors: string[];
}

export interface Suite {
  /** What is measured, and how. */
  method: string;
  run(settings: Settings): Promise<Findings>;
}
