import { describe, expect, test } from 'vitest';
import { Mistakes } from '../../dist/src/router-suite/files/document.js';
import { loadProject } from '../../dist/src/router-suite/files/project.js';
import { fullSchema, overridesSchema } from '../../dist/src/router-suite/files/scenario.js';
import { createMockTarget } from '../../dist/src/router-suite/mock/target.js';
import { planOf } from '../../dist/src/router-suite/plan/plan.js';
import { variablesOf } from '../../dist/src/router-suite/plan/variables.js';
import { altered, catalog, DESCRIBED, execution, json, project, statusesOf, variable } from './support.js';

const open = (more = {}) => ({ do: { op: 'open', socket: 's', protocol: 'TCP', ...more } });
const send = (more = {}) => ({ do: { op: 'send', socket: 's', ...more }, expect: { route: 'DIRECT' } });
const steps = [open(), send()];
const entry = (fields) => catalog({ id: 'x', ...fields });
const full = (fields) => ({ 'scenarios/a.catalog.json': json({ scenario_id: 'x', ...fields }) });
const raw = (fields) => ({ 'scenarios/a.catalog.json': json({ catalog_id: 'a', ...fields }) });
const defects = (...items) => ({ 'config/known-defects.json': json({ items }) });

const ACTIONS = ['BLOCK', 'PROXY'];
const ADDRESSES = ['198.51.100.2', '198.51.100.3'];
const PAIR = { protocol: ['TCP', 'UDP'], remote_ip: ADDRESSES, remote_port: [7003, 7004], expected_action: ACTIONS };
const OF_EACH_FLOW = { ...PAIR, expect: ['echo', 'no-echo'], tcp_peer_policy: ['exact', 'record-only'] };

/** Values that ask for different things. */
const VALUES = {
  ...PAIR,
  ...Object.fromEntries(
    ['first', 'second'].flatMap((which) =>
      Object.entries(OF_EACH_FLOW).map(([name, values]) => [`${which}_${name}`, values]),
    ),
  ),
  protocol: ['TCP', 'UDP', 'BOTH'],
  family: [4, 6],
  application: [1, 2],
  socket_mode: ['connected', 'unconnected'],
  close_mode: ['graceful', 'abortive', 'half-close', 'server-close', 'reset'],
  payload_size: [64, 99],
  messages: [1, 2],
  concurrency: [1, 2],
  endpoint_mode: ['echo', 'delayed'],
  timing_class: ['immediate', 'long-delay'],
  topology: ['external', 'lan', 'shared'],
  expected_outcome: ['echo', 'no-echo'],
  tcp_peer_policy: ['exact', 'record-only'],
  local_ip: [variable('VM_IPV4'), '192.0.2.99'],
  local_port: [0, 5000],
  inter_flow_wait_ms: [0, 9],
  bind_retry_count: [0, 2],
  bind_retry_delay_ms: [0, 9],
  action: ACTIONS,
  transition: ['DIRECT->BLOCK', 'DIRECT->PROXY', 'BLOCK->PROXY'],
  selector: ['basename', 'full-path'],
  target_kind: ['ip', 'domain'],
  host_expression: ADDRESSES,
  port_expression: [7003, 7004],
  rule_enabled: [true, false],
  ...Object.fromEntries(['rule', 'fallback', 'overlap', 'watch_enable'].map((name) => [`${name}_action`, ACTIONS])),
  ...Object.fromEntries(['', 'first_', 'second_'].map((name) => [`${name}proxy_config_id`, [1, 2]])),
  ...Object.fromEntries(['stream', 'parallel', 'process', 'reconnect'].map((name) => [`${name}_count`, [1, 2]])),
  ...Object.fromEntries(['stream_interval', 'reconnect_wait', 'behavior_delay'].map((name) => [`${name}_ms`, [0, 9]])),
};

describe('every field changes the plan or is refused by name', () => {
  const variables = variablesOf(DESCRIBED, { PB_LAN_IPV4: '192.0.2.77' });
  const modes = ['single', 'issue206', 'issue209', 'curl', 'dns'].map((mode) => ({ mode }));
  const client = Object.keys(fullSchema.shape.client.unwrap().shape);
  const compact = Object.keys(overridesSchema.shape).filter((name) => !(name in fullSchema.shape));
  // These have tests of their own.
  const others =
    /^(mode|timeout_ms|mock_status|executor_kind|protocol_worker|endpoint_behavior)$|^(require|additional|expected_(vps|response|min))_/;
  const rule_set = [{ action: 'DIRECT' }];

  test.for([
    ...[...modes, { protocol: 'UDP' }].map((given) => ({
      given,
      fields: client,
      file: (all) => full({ client: all }),
    })),
    ...[...modes, { protocol: 'UDP' }, { steps }, { rule_set }, { steps, rule_set }].map((given) => ({
      given,
      fields: compact,
      file: entry,
    })),
  ])('beside $given', ({ given, fields, file }) => {
    const { path, write } = project();
    for (const name of fields.filter((each) => !others.test(each))) {
      const plans = VALUES[name].flatMap((value) => {
        write(...Object.entries(file({ ...given, [name]: value }))[0]);
        try {
          const mistakes = new Mistakes();
          const [scenario] = loadProject({ root: path }, mistakes).scenarios;
          mistakes.throwIfAny();
          if (scenario.implementation_status !== 'EXECUTABLE') return [];
          return JSON.stringify(planOf(scenario, variables, DESCRIBED.applications));
        } catch (error) {
          expect(error).toMatchObject({ name: 'UserError', message: expect.stringContaining(`.${name}: `) });
          return [];
        }
      });
      expect(new Set(plans).size, name).toBe(plans.length);
    }
  });
});

const resolve = { op: 'resolve', name: 'a.test', protocol: 'UDP' };
const missingProxy = { action: 'PROXY', profile_expectation: 'invalid-missing-proxy-config' };

test.for(
  [
    [entry({ mode: 'curl', concurrency: 2 }), '.concurrency: 2 would have no effect in the mode "curl"'],
    [entry({ steps, expected_action: 'BLOCK' }), '.expected_action: "BLOCK" would have no effect beside steps'],
    [entry({ rule_set: [], selector: 'full-path' }), '.selector: "full-path" would have no effect beside rule_set'],
    [entry({ socket_mode: 'unconnected' }), '.socket_mode: "unconnected" would have no effect outside UDP'],
    [
      entry({ transition: 'BLOCK->DIRECT', action: 'PROXY' }),
      '.action: "PROXY" would have no effect beside transition',
    ],
    [entry({ mode: 'curl', steps, rule_set: [] }), '.mode: "curl" would have no effect beside'],
    [entry({ ...missingProxy, messages: 2 }), '.messages: 2 would have no effect beside profile_expectation'],
    [entry({ ...missingProxy, assertions: ['flow_count == 1'] }), '.assertions: assertions would have no effect'],
    [entry({ known_defect_id: 'gone' }), '.known_defect_id: there is no known defect "gone"'],
    [entry({ concurrency: 2, assertions: ['same_local_tuple'] }), '.assertions[0]: would not be checked'],
    [entry({ rule_set: [{ action: 'BLOCK', proxy_config_id: 7 }] }), '.proxy_config_id: names no proxy'],
    [full({ client: { bind_retry_count: 2 } }), '.bind_retry_count: 2 would have no effect without a local_port'],
    [full({ timeout_ms: 5, client: { timeout_ms: 6 } }), '$.client.timeout_ms: would have no effect'],
    [raw({ defaults: { messages: 2 }, scenarios: [{ id: 'x', mode: 'dns' }] }), '$.defaults.messages: 2 would have no'],
    [
      raw({ defaults: { enabled: false }, scenarios: [{ schema_version: 1, scenario_id: 'x', client: {} }] }),
      '$.scenarios[0]: is a full scenario, on which defaults.enabled would have no effect',
    ],
    [
      raw({ exhaustive: { id_prefix: 'p', base: { mode: 'issue206' }, dimensions: { protocol: ['UDP', 'BOTH'] } } }),
      '$.exhaustive.dimensions.protocol: "BOTH" would have no effect in the mode "issue206"',
    ],
    [
      raw({ exhaustive: { id_prefix: 'p', base: { family: 6 }, dimensions: { family: [4] } } }),
      '$.exhaustive.dimensions.family: is given in base too',
    ],
    [entry({ steps: [open({ socket_mode: 'unconnected' }), send()] }), '.do.socket_mode: would have no effect in TCP'],
    [entry({ steps: [open(), send({ socket: ['s', 's'] })] }), '.do.socket: names a socket twice'],
    [entry({ steps: [...steps, { do: { op: 'receive', socket: 's', unsolicited: true } }] }), '.do.unsolicited: would'],
    [
      entry({
        steps: [open({ protocol: 'UDP' }), send(), { do: { op: 'close', socket: 's', close_mode: 'abortive' } }],
      }),
      '.do.close_mode: would have no effect in UDP',
    ],
    [
      entry({ steps: [{ ...send(), do: { op: 'curl', family: 6, remote_ip: ADDRESSES[0] } }] }),
      'expected an IPv6 address',
    ],
    [
      entry({ steps: [{ do: resolve, expect: { route: 'DIRECT', answer: '' } }] }),
      '.expect.answer: expected an address',
    ],
    [
      entry({ steps: [{ do: resolve, expect: { route: 'BLOCK', answer: '::1' } }] }),
      '.expect.answer: would not be checked',
    ],
    [
      { ...entry({}), ...execution({ runtime_mode: 'real', dry_run: true }) },
      '.dry_run: contradicts runtime_mode "real"',
    ],
    [{ ...entry({}), ...execution({ dry_run: true, mock_runtime: true }) }, '.mock_runtime: contradicts dry_run'],
    [
      { ...entry({}), ...defects({ id: 'd', reason: '', policy: 'do-not-run', expected_status: 'EXPECTED_FAIL' }) },
      '$.items[0].expected_status: cannot come of the policy "do-not-run"',
    ],
  ].map(([files, message]) => ({ files, message })),
)('refused: $message', async ({ files, message }) => {
  await expect(project(files).run()).rejects.toThrow(message);
});

test('a default need not suit every entry', async () => {
  const files = raw({ defaults: { messages: 2 }, scenarios: [{ id: 'x', mode: 'dns' }, { id: 'y' }] });
  expect(statusesOf(await project(files).run())).toEqual(['DRY_RUN_READY', 'DRY_RUN_READY']);
});

/** A mock target whose sockets pass through `change`. */
function withSockets(change) {
  const target = createMockTarget(DESCRIBED);
  const client = (path) => ({
    ...target.client(path),
    open: async (options) => change(await target.client(path).open(options)),
  });
  return altered(target, { client });
}

test.for([
  [1, 'FAIL_HARNESS'],
  [2, 'PASS'],
])('a port that is taken twice, with bind_retry_count %i, gives %s', async ([bind_retry_count, status]) => {
  let refusals = 2;
  const target = withSockets((socket) =>
    refusals-- > 0 ? { ...socket, opened: { ...socket.opened, outcome: 'error', code: 'EADDRINUSE' } } : socket,
  );
  const result = await project(full({ client: { local_port: 5000, bind_retry_count } })).real(target);
  expect(statusesOf(result)).toEqual([status]);
});

test('tcp_peer_policy decides whether a reply may come from elsewhere', async () => {
  const remote = { address: '127.0.0.1', port: 1 };
  const target = withSockets((socket) => ({
    ...socket,
    receive: async () => ({ ...(await socket.receive()), remote }),
  }));
  const files = catalog({ id: 'x', tcp_peer_policy: 'exact' }, { id: 'y', tcp_peer_policy: 'record-only' });
  expect(statusesOf(await project(files).real(target))).toEqual(['FAIL_PRODUCT', 'PASS']);
});

test("a defect's expected_status is the status of its failure", async () => {
  const ids = ['EXPECTED_FAIL', 'FAIL_PRODUCT'];
  const { real } = project({
    ...catalog(...ids.map((id) => ({ id, known_defect_id: id, expected_action: 'BLOCK' }))),
    ...defects(...ids.map((id) => ({ id, reason: '', policy: 'run-as-regression', expected_status: id }))),
  });
  expect(statusesOf(await real(createMockTarget(DESCRIBED)))).toEqual(ids);
});

test('a mock status that does not come about is a hold, and notes reach the manifest', async () => {
  const { run, reports } = project(entry({ ...missingProxy, mock_status: 'EXPECTED_FAIL', mock_fixture_id: 'canned' }));
  expect(statusesOf(await run({ mode: 'mock' }))).toEqual(['MOCK_HOLD']);
  expect(JSON.parse(reports()['resolved-suite.json']).scenarios).toMatchObject([{ mock_fixture_id: 'canned' }]);
});
