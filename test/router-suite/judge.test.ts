// Evidence that a sound lab never gives, made by bending the mock target.
import { capabilitiesWithout, TargetError } from 'everypath/lab';
import { expect, test } from 'vitest';
import { createMockTarget } from '../../dist/src/router-suite/mock/target.js';
import { altered, before, catalog, DESCRIBED, execution, project, statusesOf, variable } from './support.js';

const mock = () => createMockTarget(DESCRIBED);
const recording = (change) => (target) => ({
  endpoint: altered(target.endpoint, { query: async (hashes) => change(await target.endpoint.query(hashes)) }),
});
/** Changes what a socket receives, in the client's log too. */
const receiving = (changes) => (target) => {
  let jsonl = '';
  const logged = (record) => {
    jsonl += `${JSON.stringify(record)}\n`;
    return record;
  };
  const open = async (client, options) => {
    const socket = await client.open(options);
    return { ...socket, receive: async () => logged({ ...(await socket.receive()), ...changes }) };
  };
  return {
    client: (path) => {
      const client = target.client(path);
      return { ...client, open: (options) => open(client, options), takeJsonl: () => client.takeJsonl() + jsonl };
    },
  };
};
const ELSEWHERE = { address: '203.0.113.9', port: 9 };
const socketSteps = (...more) => [
  { do: { op: 'open', socket: 's', protocol: 'UDP' } },
  { do: { op: 'send', socket: 's' }, expect: { route: 'PROXY' } },
  ...more,
];

test.for(
  [
    ['FAIL_PRODUCT', 'arrived 2 times', recording((records) => [...records, ...records])],
    ['FAIL_PRODUCT', 'arrived at 203.0.113.9:9', recording(([record]) => [{ ...record, local: ELSEWHERE }])],
    [
      'FAIL_PRODUCT',
      'leaked',
      (target) =>
        recording(([record]) => [record, { ...record, peer: { address: target.network.client[4], port: 1 } }])(target),
    ],
    ['FAIL_PRODUCT', 'got its reply from 203.0.113.9:9', receiving({ remote: ELSEWHERE })],
    ['FAIL_PRODUCT', 'not its echo', receiving({ sha256: 'other' })],
    ['FAIL_PRODUCT', 'got no reply', receiving({ outcome: 'timeout' })],
    [
      'FAIL_PRODUCT',
      'never arrived',
      (target) => ({ endpoint: altered(target.endpoint, { push: async () => true }) }),
      { steps: socketSteps({ do: { op: 'receive', socket: 's' } }) },
    ],
    [
      'FAIL_PRODUCT',
      'arrived, and must not',
      () => ({}),
      { steps: socketSteps({ do: { op: 'receive', socket: 's' }, expect: { echo: false } }) },
    ],
    [
      'FAIL_PRODUCT',
      'had not asked for',
      receiving({ outcome: 'ok' }),
      { steps: socketSteps({ do: { op: 'silence', socket: 's' } }) },
    ],
    [
      'FAIL_PRODUCT',
      'did not resolve to',
      (target) => ({ resolve: async (query) => ({ ...(await target.resolve(query)), output: ELSEWHERE.address }) }),
      { mode: 'dns' },
    ],
    [
      'FAIL_PRODUCT',
      "did not survive the service's restart",
      (target) => ({ control: () => target.setRules([]) }),
      { steps: socketSteps({ do: { op: 'control', part: 'service', verb: 'restart' } }) },
    ],
    [
      'FAIL_PRODUCT',
      'flow[0].payload_size > 64 is false: it compares 64 with 64',
      () => ({}),
      { assertions: ['flow[0].payload_size > 64'] },
    ],
    [
      'PASS',
      'as expected',
      () => ({}),
      {
        assertions: [
          `vps.flow[0].local_port == ${variable('ENDPOINT_A_PORT')}`,
          'flow[0].no_response != true',
          'flow[0].route=="PROXY"',
        ],
      },
    ],
    ['HOLD_AMBIGUOUS', 'the endpoint has no record', recording(() => [])],
    ['HOLD_AMBIGUOUS', 'shows no one route', recording(([record]) => [{ ...record, peer: ELSEWHERE }])],
    [
      'HOLD_AMBIGUOUS',
      'the product logged BLOCK',
      ({ network: { destinations, ports } }) => ({
        productLog: async () => ({
          lines: [`[CONN] probe (PID:1) -> ${destinations[0][4]}:${ports[0]} via Blocked`],
          offset: 1,
        }),
      }),
    ],
    ['FAIL_HARNESS', 'could not receive: EBADF', receiving({ outcome: 'error', code: 'EBADF' })],
    ['CONTAMINATED', 'on reading them back', () => ({ readRules: async () => [] })],
    [
      'SKIPPED_CAPABILITY',
      'the target lacks proxy: none here',
      () => ({ capabilities: capabilitiesWithout({ proxy: 'none here' }) }),
    ],
    [
      'FAIL_INFRASTRUCTURE',
      'did not start: no root',
      () => ({ start: () => Promise.reject(new TargetError('infrastructure', 'no root')) }),
    ],
  ].map(([status, reason, bend, fields]) => ({ status, reason, bend, fields })),
)('$status: $reason', async ({ status, reason, bend, fields }) => {
  const target = mock();
  const { results } = await project(catalog({ id: 'x', action: 'PROXY', ...fields })).real(
    altered(target, bend(target)),
  );
  expect(results).toMatchObject([{ status, reason: expect.stringContaining(reason) }]);
});

test('dry runs and mock runs never start the target', async () => {
  const { run } = project(
    catalog(
      { id: 'a' },
      { id: 'b', mock_status: 'EXPECTED_FAIL' },
      { id: 'c', mock_status: 'HOLD' },
      { id: 'd', expected_action: 'BLOCK' },
    ),
  );
  expect(statusesOf(await run())).toEqual(Array(4).fill('DRY_RUN_READY'));
  const mocked = await run({ mode: 'mock', out: 'mock' });
  expect(statusesOf(mocked)).toEqual(['MOCK_PASS', 'MOCK_EXPECTED_FAIL', 'MOCK_HOLD', 'MOCK_HOLD']);
  expect(mocked.verdict).toBe('incomplete');
});

test("the suite's time limit ends a scenario that hangs", async () => {
  const target = altered(mock(), { health: () => new Promise(() => {}) });
  const result = await project({ ...catalog({ id: 'a' }), ...execution({ suite_timeout_ms: 50 }) }).real(target);
  expect(result).toMatchObject({
    verdict: 'incomplete',
    stopped: expect.stringContaining('50 ms'),
    results: [],
    not_run: ['a'],
  });
});

test.for([
  ['infrastructure', 'FAIL_INFRASTRUCTURE', 'stop_on_infrastructure_failure'],
  ['contaminated', 'CONTAMINATED', 'stop_on_state_contamination'],
])('one query that fails (%s) is %s and never BLOCK, and %s says what follows', async ([kind, status, setting]) => {
  for (const stops of [true, false]) {
    const target = mock();
    const endpoint = before(target.endpoint, 'query', 1, () => Promise.reject(new TargetError(kind, 'just once')));
    const { real } = project({
      ...catalog({ id: 'a', action: 'BLOCK' }, { id: 'b' }),
      ...execution({ [setting]: stops }),
    });
    const result = await real(altered(target, { endpoint }));
    expect([result.verdict, ...statusesOf(result)]).toEqual(['incomplete', status, ...(stops ? [] : ['PASS'])]);
  }
});
