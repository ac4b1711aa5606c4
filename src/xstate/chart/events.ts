// The events that come from outside.
import { isObject } from '../../support/validate.js';
import { showValue } from '../../values/field-names.js';
import { Refusal } from '../errors.js';
import type { MachineEvent } from '../types.js';

/** In the type of an event that only a wildcard matches. */
export const OTHER = '(other)';
/** What loggers and test runners ask of any object. */
const PROBES = ['then', 'toJSON', '$$typeof', 'nodeType', 'asymmetricMatch', '_isMockFunction'];

export function matchesDescriptor(type: string, descriptor: string): boolean {
  if (descriptor === type || descriptor === '*') return true;
  return descriptor.endsWith('.*') && `${type}.`.startsWith(descriptor.slice(0, descriptor.indexOf('*')));
}

export const isWildcard = (descriptor: string): boolean => descriptor === '*' || descriptor.endsWith('.*');

export const typeMatching = (descriptor: string): string =>
  isWildcard(descriptor) ? descriptor.slice(0, -1) + OTHER : descriptor;

export function checkedEvent(given: unknown): MachineEvent {
  const event = typeof given === 'string' ? { type: given } : given;
  if (!isObject(event) || typeof event.type !== 'string' || event.type === '' || event.type === '*') {
    throw new Refusal(`an event is a name or an object with a "type", and ${showValue(given)} is neither`);
  }
  if (event.type.startsWith('xstate.') && event.type !== 'xstate.route') {
    throw new Refusal(`"${event.type}" is XState's own event, and cannot come from outside. The checker adds it`);
  }
  return event as MachineEvent;
}

function missingPayload(type: string, fields: string[], types: readonly string[]): Refusal {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, '\\$&')}'`;
  const payload = fields.map((field) => `, ${/^[\w$]+$/.test(field) ? field : quoted(field)}: …`).join('');
  const entries = types.map((each) => (each === type ? `{ type: ${quoted(type)}${payload} }` : quoted(each)));
  return new Refusal(
    `read ${fields.map((field) => `event.${field}`).join(' and ')}, but by default an event has no payload. ` +
      `List the events, with an entry for each payload to try: fromXState(machine, { events: [${entries.join(', ')}] })`,
  );
}

/** Lends `use` an event that no one listed. To read a payload from it is an error, whatever comes of that. */
export function withDefaultEvent<Result>(
  type: string,
  types: readonly string[],
  use: (event: MachineEvent) => Result,
): Result {
  const missed = new Set<string>();
  const get = (target: object, key: string | symbol, receiver: object): unknown => {
    if (typeof key === 'string' && !(key in target) && !PROBES.includes(key) && !key.startsWith('@@')) missed.add(key);
    return Reflect.get(target, key, receiver);
  };
  const event: MachineEvent = Object.assign(Object.create(new Proxy({}, { get })), { type });
  const finish = (): void => {
    if (missed.size > 0) throw missingPayload(type, [...missed], types);
    // The machine may have kept it, and the state holds no proxy.
    Reflect.setPrototypeOf(event, Object.prototype);
  };
  try {
    return use(event);
  } finally {
    finish();
  }
}
