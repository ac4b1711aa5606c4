// Entries in the words of ProxyBridge-TestLab's later catalogs.
import { expect, test } from 'vitest';
import { catalog, json, project, statusById, variable } from './support.js';

const PORT_B = variable('ENDPOINT_B_PORT');

function inBrief({ op, ms, sends, count, delayMs, halfClose, expect, application }) {
  if (op === 'wait') return `wait ${ms}`;
  if (op === 'open') return `open ${application}`;
  if (op !== 'send') return op;
  const manner = [delayMs && `after ${delayMs}`, halfClose && 'half-close', expect.echo === false && 'no-echo'];
  return [`${count * sends.length} to ${sends[0].to.port} ${expect.routes}`, ...manner].filter(Boolean).join(' ');
}

const OPEN = 'open /apps/probe';
const ONE = '1 to 7001 DIRECT';

test.for([
  [{ stream_count: 3 }, 'DIRECT', [OPEN, '3 to 7001 DIRECT', 'close']],
  [{ stream_count: 2, stream_interval_ms: 5 }, 'DIRECT', [OPEN, ONE, 'wait 5', ONE, 'close']],
  [
    { protocol: 'UDP', socket_mode: 'unconnected', stream_count: 2, second_remote_port: PORT_B },
    'DIRECT',
    [OPEN, ONE, '1 to 7002 DIRECT', 'close'],
  ],
  [{ parallel_count: 2 }, 'DIRECT', [OPEN, OPEN, '2 to 7001 DIRECT', 'close', 'close']],
  [{ reconnect_count: 2, reconnect_wait_ms: 5 }, 'DIRECT', [OPEN, ONE, 'close', 'wait 5', OPEN, ONE, 'close']],
  [
    { process_count: 2 },
    'DIRECT',
    [OPEN, 'open /elsewhere/probe', '2 to 7001 DIRECT', 'silence', 'close', 'silence', 'close'],
  ],
  [{ close_mode: 'half-close' }, 'DIRECT', [OPEN, `${ONE} half-close`, 'close']],
  [
    { endpoint_behavior: 'delay', behavior_delay_ms: 7, expected_min_timing_ms: 5 },
    'DIRECT',
    [OPEN, `${ONE} after 7`, 'close'],
  ],
  [
    { endpoint_behavior: 'drop', expected_vps_received: 1, expected_response_count: 0 },
    'DIRECT',
    [OPEN, `${ONE} no-echo`, 'close'],
  ],
  [{ target_kind: 'domain', fallback_action: 'BLOCK' }, 'DIRECT,BLOCK', [OPEN, ONE, 'close']],
  [{ overlap_action: 'PROXY', watch_enable_action: 'BLOCK' }, 'DIRECT,PROXY,BLOCK', [OPEN, ONE, 'close']],
  [{ action: 'DIRECT', rule_action: 'BLOCK', rule_enabled: false }, 'BLOCK', [OPEN, ONE, 'close']],
  [
    { action: 'PROXY', proxy_config_id: 2, additional_proxy_config_id: 2 },
    'PROXY2',
    [OPEN, '1 to 7001 PROXY2', 'close'],
  ],
  [
    { transition: 'PROXY->PROXY', first_proxy_config_id: 1, second_proxy_config_id: 2 },
    'PROXY,PROXY2',
    [OPEN, '1 to 7002 PROXY', 'close', OPEN, '1 to 7001 PROXY2', 'close'],
  ],
])('%j runs', async ([fields, actions, steps]) => {
  const { run, read } = project(catalog({ id: 'x', ...fields }));
  expect(statusById(await run({ mode: 'mock' }))).toEqual({ x: 'MOCK_PASS' });
  const [{ rules, moves }] = JSON.parse(read('out/resolved-suite.json')).scenarios;
  expect([rules.map(({ action }) => action).join(), moves.map(inBrief)]).toEqual([actions, steps]);
});

test.for([
  [{ implementation_status: 'CAPABILITY_GATED', implementation_reason: 'later' }, 'SKIPPED_CAPABILITY', 'later'],
  [{ implementation_status: 'SYSTEM_CHECK', implementation_reason: 'elsewhere' }, 'NOT_IMPLEMENTED', 'elsewhere'],
  [{ executor_kind: 'protocol-worker', protocol_worker: { plugin_id: 'a' } }, 'NOT_IMPLEMENTED', 'protocol worker'],
  [{ endpoint_behavior: 'out-of-order' }, 'NOT_IMPLEMENTED', 'no behaviour "out-of-order"'],
  [{ payload_size: 0 }, 'NOT_IMPLEMENTED', 'at least 16 bytes'],
  [{ expected_min_timing_ms: 9 }, 'NOT_IMPLEMENTED', 'more than the endpoint is asked to wait'],
  [{ process_count: 3 }, 'NOT_IMPLEMENTED', 'one process of each'],
  [{ expected_vps_received: 0 }, 'NOT_IMPLEMENTED', 'expected_vps_received is 0'],
])('%j is %s, with the reason', async ([fields, status, reason]) => {
  const { results } = await project(catalog({ id: 'x', ...fields })).run();
  expect(results).toMatchObject([{ status, reason: expect.stringContaining(reason) }]);
});

test("an expansion's execution says which of its cases can run", async () => {
  const execution = { supported_values: { family: [4] }, gated_status: 'CAPABILITY_GATED', unsupported_reason: 'no' };
  const defaults = { implementation_status: 'DECLARATIVE_ONLY', implementation_reason: 'not yet' };
  const exhaustive = { id_prefix: 'p', dimensions: { family: [4, 6] }, execution };
  const result = await project({ 'scenarios/a.json': json({ catalog_id: 'a', defaults, exhaustive }) }).run();
  expect(statusById(result)).toEqual({ 'p-ipv4': 'DRY_RUN_READY', 'p-ipv6': 'SKIPPED_CAPABILITY' });
});

test('a client of two flows may repeat what one of them says, and nothing else', async () => {
  const client = { mode: 'issue206', second_remote_port: PORT_B, first_expect: 'echo', expected_outcome: 'echo' };
  const run = (remote_port) =>
    project({ 'scenarios/x.json': json({ scenario_id: 'x', client: { ...client, remote_port } }) }).run();
  expect(statusById(await run(PORT_B))).toEqual({ x: 'DRY_RUN_READY' });
  await expect(run(9)).rejects.toThrow('remote_port: 9 would have no effect');
});
