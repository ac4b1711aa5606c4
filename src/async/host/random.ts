// Randomness: an error, unless the option `random` makes it seeded or a choice.
import crypto from 'node:crypto';
import { bytesOf } from '../../execute/outside/members.js';
import { type Call, intercept } from './shims.js';
import { refusing } from './uncontrolled.js';

const LASTING = { lasting: true };
const refuse = refusing(
  'randomness',
  'Use t.choose, or the option random: a seed, or the values to try for Math.random, such as [0, 0.999]',
);

function fill<Target extends object>({ execution }: Call, target: Target, offset = 0, size?: number): Target {
  const unit = (target as Uint8Array).BYTES_PER_ELEMENT ?? 1;
  const bytes = bytesOf(target).subarray(offset * unit, size === undefined ? undefined : (offset + size) * unit);
  for (let index = 0; index < bytes.length; index++) bytes[index] = execution.rng.below(256);
  return target;
}

function uuid(call: Call): string {
  const bytes = fill(call, Buffer.alloc(16));
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function fraction({ execution }: Call): number {
  const { random } = execution.settings;
  return typeof random === 'object'
    ? execution.choose('Math.random()', random)
    : execution.rng.below(2 ** 32) / 2 ** 32;
}

function integer({ execution, args }: Call): number {
  const [least, limit] = args.length > 1 ? args : [0, args[0]];
  return least + execution.rng.below(limit - least);
}

const refuseAlways = refusing('randomness that cannot be seeded', 'Do it before the check, or wrap a stand-in in t.io');

const onRequest =
  (draw: (call: Call) => unknown) =>
  (call: Call, name: string): unknown => {
    if (typeof call.args.at(-1) === 'function') return refuseAlways(call, name);
    return call.execution.settings.random === undefined ? refuse(call, name) : draw(call);
  };

export function interceptRandomness(): void {
  const webCrypto = () => Object.getPrototypeOf(crypto.webcrypto);
  const add = (label: string, holder: () => object, key: string, draw: (call: Call) => unknown): void =>
    intercept(label, holder, [key], onRequest(draw), LASTING);
  add('Math', () => Math, 'random', fraction);
  add(
    'crypto',
    () => crypto,
    'randomBytes',
    (call) => fill(call, Buffer.alloc(call.args[0])),
  );
  add(
    'crypto',
    () => crypto,
    'randomFillSync',
    (call) => fill(call, call.args[0], call.args[1], call.args[2]),
  );
  add('crypto', () => crypto, 'randomInt', integer);
  add('crypto', () => crypto, 'randomUUID', uuid);
  add('crypto', webCrypto, 'randomUUID', uuid);
  add('crypto', webCrypto, 'getRandomValues', (call) => fill(call, call.args[0]));
  const keyMakers = ['generateKeySync', 'generateKeyPairSync', 'generatePrimeSync', 'randomUUIDv7'];
  intercept('crypto', () => crypto, keyMakers, refuseAlways, LASTING);
  for (const { prototype } of [crypto.ECDH, crypto.DiffieHellman])
    intercept('crypto', () => prototype, ['generateKeys'], refuseAlways);
}
