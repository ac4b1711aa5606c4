import { installShims } from './host/host.js';

// As this module loads, so that code which loads after it captures the shims.
installShims();

export { Invariant, Violation } from '../model/invariant.js';
export { assertAsync, checkAsync } from './check.js';
export type {
  AsyncBody,
  AsyncOptions,
  AsyncResult,
  AsyncViolation,
  Bounds,
  Controller,
  IoOptions,
  WrapOptions,
  Wrapped,
} from './types.js';
