import type { Verdict } from '../search/result.js';
import type { Json } from '../values/json.js';
import type { Markup } from './markup.js';

/** One invariant or scenario. */
export interface Case {
  name: string;
  group?: string;
  outcome: 'passed' | 'failed' | 'error' | 'skipped';
  /** The outcome in the command's own word. */
  status: string;
  message?: string;
  seconds?: number;
  /** What happened, for JUnit and for HTML. */
  text?: string;
  picture?: Markup;
}

/** A result of any command, as the reports need it. */
export interface Summary {
  command: string;
  title: string;
  verdict: Verdict;
  seconds: number;
  params: Record<string, Json>;
  figures: Record<string, string>;
  warnings: string[];
  cases: Case[];
  /** The failures in groups, for people to read first. */
  symptoms?: Markup;
  coverage?: Markup;
}
