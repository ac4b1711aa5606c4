import { check, conform, defineModel } from 'everypath';
import {
  aclUpdateSuite,
  addressSuite,
  dataplaneSpec,
  subjectAdapter,
  validateConfig,
} from 'everypath/invariants/dataplane';
import { expect, test } from 'vitest';
import mailbox from '../../../models/classic/mailbox.js';
import { referenceSubject } from '../../../models/dataplane/reference/subject.js';

const expose = (kind, inside, outside, insidePorts?, outsidePorts?) => ({
  kind,
  vpc: 1,
  inside: { prefix: inside, ports: insidePorts },
  outside: { prefix: outside, ports: outsidePorts },
});
const configOf = (parts) => ({ family: 4, exposes: [], acl: [], routes: [], timeout: 2, ...parts });
const SPLIT = ['10.0.0.0/32', '198.18.0.0/30', [1, 64], [101, 116]] as const;

test('a static expose may split its pairs differently on each side', () => {
  expect(validateConfig(configOf({ exposes: [expose('static', ...SPLIT)] }))).toEqual([]);
});

const forward = (host, port, outside = port) =>
  expose('forward', `10.0.0.${host}/32`, '198.18.0.1/32', [port, port], [outside, outside]);

test('ports of one address may go to several hosts, beside a masquerade of their network', () => {
  const masquerade = expose('masquerade', '10.0.0.0/24', '198.18.0.1/32', undefined, [1024, 65535]);
  expect(validateConfig(configOf({ exposes: [forward(1, 80), forward(2, 443), forward(2, 22), masquerade] }))).toEqual(
    [],
  );
});

test('an ACL that remembers nothing also meets the properties of updates', async () => {
  expect((await check(defineModel(dataplaneSpec(referenceSubject(), [aclUpdateSuite()])))).verdict).toBe('pass');
});

test.for([
  [{ exposes: [forward(1, 80), forward(2, 80)] }, '198.18.0.1/32:80-80 overlaps'],
  [{ exposes: [forward(1, 80), forward(1, 80, 8080)] }, '10.0.0.1/32:80-80 overlaps'],
  [{ exposes: [forward(1, 80), expose('static', '10.0.1.1/32', '198.18.0.1/32')] }, 'overlaps'],
  [{ exposes: [expose('forward', ...SPLIT)] }, 'must each match'],
  [{ exposes: [expose('static', '10.0.0.0/31', '198.18.0.0/30')] }, 'maps 2 pairs to 4'],
  [{ exposes: [expose('static', '10.0.0.1/31', '198.18.0.0/31')] }, 'host bits'],
  [{ exposes: [expose('static', 'fd00::/127', '198.18.0.0/31')] }, 'not an IPv4 prefix'],
  [{ exposes: [expose('masquerade', '10.0.0.0/24', '198.18.0.0/32')] }, 'needs ports outside'],
  [{ exposes: [expose('masquerade', '10.0.0.0/24', '198.18.0.0/32', undefined, [9, 65536])] }, 'not a range of ports'],
  [{ acl: [{ action: 'deny', to: { prefix: '10.0.0.0/8', ports: [1, 2] } }] }, 'no protocol'],
  [{ routes: [1, 2].map((nextHop) => ({ prefix: '10.0.0.0/8', nextHop })) }, 'two routes'],
])('the validator refuses %j', ([parts, problem]) => {
  expect(validateConfig(configOf(parts))).toEqual([expect.stringContaining(problem as string)]);
});

test('pieces that ignore their slot make an invalid configuration', async () => {
  const suite = addressSuite();
  const pieces = { careless: (config) => suite.pieces['prefix of 2'](config, 0) };
  const { violations } = await check(defineModel(dataplaneSpec(referenceSubject(), [{ ...suite, pieces }])));
  expect(violations).toMatchObject([
    { invariant: 'address: valid configuration', message: expect.stringContaining('overlaps') },
  ]);
});

test.for([
  [{ process() {} }, 'must return a packet'],
  [{ process: async (packet) => packet }, 'must return a packet'],
  [{ process: ({ marks }) => ({ bytes: Buffer.of(0x45), marks }) }, 'cut off'],
  [{ process: (_, config) => config.exposes.pop() }, 'delete property'],
])('a broken subject is an error: %#', async ([subject, message]) => {
  const { error } = await check(defineModel(dataplaneSpec(subject as never, [addressSuite()])));
  expect(error?.message).toContain(message);
});

test("a subject's adapter on another model is an error, and no pass on no packets", async () => {
  const adapter = subjectAdapter({ reset() {}, configure() {}, process: (packet) => packet });
  const { verdict, error } = await conform(mailbox, { adapter });
  expect([verdict, error.message]).toEqual(['error', expect.stringContaining('made by dataplaneSpec')]);
});
