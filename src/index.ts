export { assertConforms, type ConformOptions, type ConformResult, conform } from './conform/conform.js';
export { type CoveringPaths, coveringPaths, type PathsOptions } from './conform/cover/paths.js';
export type { Adapter, AdapterPath, AdapterStep } from './conform/drive/adapter.js';
export type { Divergence } from './conform/drive/divergence.js';
export { type Path, type ReplayOptions, type ReplayResult, replay } from './conform/drive/replay.js';
export { type Log, type LogEntry, type ValidateOptions, type ValidateResult, validate } from './conform/logs/index.js';
export { loadModel, loadPlugins } from './load/load.js';
export type { Unreached } from './model/chart-parts.js';
export { type Callbacks, type EngineTestPoints, Invariant, Violation } from './model/invariant.js';
export { memoize } from './model/memoize.js';
export {
  always,
  alwaysEventually,
  alwaysStep,
  eventually,
  leadsTo,
  noDeadlock,
  type Property,
  refines,
  sometimes,
} from './model/properties.js';
export {
  type Action,
  defineModel,
  defineSpec,
  type Floor,
  type Model,
  type Mutant,
  type Spec,
  type Step,
  type Strategy,
} from './model/spec.js';
export { assertModel } from './run/assert.js';
export { check } from './run/library-check.js';
export { type MutantResult, type MutateResult, mutate } from './run/mutate.js';
export type { CheckOptions } from './run/options.js';
export { type SimulateOptions, type SimulateResult, simulate } from './run/simulate.js';
export type { CheckResult, Coverage, Progress, Verdict } from './search/result.js';
export type { Counterexample, Observation, TraceStep, Witness } from './trace/types.js';
export { Bag, ValueMap, ValueSet } from './values/collections.js';
export { equals } from './values/content.js';
export { type Value, value } from './values/value.js';
