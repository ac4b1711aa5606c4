// Each status and stop rule, brought about on a real lab.
import { createLabTarget } from 'everypath/lab';
import { beforeEach, expect, test } from 'vitest';
import { untilPrinted } from '../cli/support.js';
import { requiresLabTarget } from '../lab/support.js';
import { altered, before, catalog, execution, json, project, statusesOf } from './support.js';

const GO_ON = {
  stop_on_harness_failure: false,
  stop_on_infrastructure_failure: false,
  stop_on_state_contamination: false,
};
const DEFECTS = {
  'config/known-defects.json': json({ items: [{ id: 'known', reason: 'it is known', policy: 'run-as-regression' }] }),
};
const sound = (id, fields) => ({ id, action: 'PROXY', ...fields });
const stale = (id, fields) => ({ id, transition: 'DIRECT->BLOCK', ...fields });

beforeEach((context) => requiresLabTarget(context));

// The product's log is read just before the client runs, and just after.
const BEFORE_TRAFFIC = ['productLog', 3];
const AFTER_TRAFFIC = ['productLog', 4];
const BETWEEN_SCENARIOS = ['health', 3];
// A service that died unnoticed neither carries nor refuses, so the client would sit out any timeout.
const UNANSWERED = { timeout_ms: 200 };

test.for([
  ['killSshd', AFTER_TRAFFIC, 'BLOCK', 'FAIL_INFRASTRUCTURE', /ssh/i],
  ['killEndpoint', BEFORE_TRAFFIC, 'BLOCK', 'FAIL_INFRASTRUCTURE', /endpoint/],
  ['killBackend', BEFORE_TRAFFIC, 'PROXY', 'FAIL_INFRASTRUCTURE', /after the scenario, backend/],
  ['killBackend', BETWEEN_SCENARIOS, 'DIRECT', 'FAIL_INFRASTRUCTURE', /before the scenario, backend/],
  ['killService', BEFORE_TRAFFIC, 'PROXY', 'FAIL_PRODUCT', /service is unhealthy/, UNANSWERED],
  ['swapBinary', BETWEEN_SCENARIOS, 'DIRECT', 'CONTAMINATED', /SHA-256/],
  ['cutEndpointLog', AFTER_TRAFFIC, 'BLOCK', 'FAIL_HARNESS', /log/],
  ['cutClientLog', BEFORE_TRAFFIC, 'DIRECT', 'FAIL_HARNESS', /log/],
])(
  '%s at %j, under %s, gives %s and stops even a suite that would go on',
  async ([mishap, moment, action, status, reason, fields]) => {
    const lab = createLabTarget();
    const { real, read } = project({
      ...catalog(sound('a'), { id: 'b', action, ...fields }, sound('c')),
      ...execution(GO_ON),
    });
    const result = await real(before(lab, ...moment, () => lab.sabotage[mishap]()));
    expect(result).toMatchObject({
      verdict: 'incomplete',
      results: [{ status: 'PASS' }, { status, reason: expect.stringMatching(reason) }],
      not_run: ['c'],
    });
    expect(JSON.parse(read('out/failures.jsonl'))).toMatchObject({ scenario_id: 'b', status });
  },
);

test("rules changed behind the runner's back stop the run, and a resumed one tries again", async () => {
  const lab = createLabTarget();
  const { real } = project({ ...catalog(sound('a'), sound('b'), sound('c')), ...execution({}) });
  const stopped = await real(before(lab, ...BEFORE_TRAFFIC, () => lab.sabotage.changeRules()));
  expect(statusesOf(stopped)).toEqual(['PASS', 'CONTAMINATED']);
  expect(stopped.verdict).toBe('incomplete');
  expect(statusesOf(await real(createLabTarget(), { resume: true }))).toEqual(['PASS', 'PASS', 'PASS']);
});

const CLASH = ['a', 'b'].map((socket) => ({
  do: { op: 'open', socket, protocol: 'UDP', port: 'p', application: socket === 'a' ? 1 : 2 },
}));
const BROKEN = { id: 'broken', steps: [...CLASH, { do: { op: 'send', socket: 'b' }, expect: { route: 'DIRECT' } }] };
const KNOWN = { known_defect_id: 'known' };
// The endpoint never sees the proxy's address as the target describes it.
const unfamiliar = (lab) => altered(lab, { network: { ...lab.network, proxy: { 4: '203.0.113.1' } } });
const AFTER_HOLD = [sound('held'), { id: 'leaning', independent: false }, { id: 'free' }];

test.for([
  {
    rule: 'failures go on, and a pass ends the row',
    settings: { max_consecutive_product_failures: 2 },
    scenarios: [stale('a'), sound('b', KNOWN), stale('c'), stale('d', KNOWN)],
    statuses: ['FAIL_PRODUCT', 'PASS', 'FAIL_PRODUCT', 'EXPECTED_FAIL'],
    verdict: 'violation',
  },
  {
    rule: 'max_consecutive_product_failures',
    settings: { max_consecutive_product_failures: 2 },
    scenarios: [stale('a'), stale('b'), sound('c')],
    statuses: ['FAIL_PRODUCT', 'FAIL_PRODUCT'],
  },
  {
    rule: 'continue_on_product_failure',
    settings: { continue_on_product_failure: false },
    scenarios: [stale('a', KNOWN), stale('b'), sound('c')],
    statuses: ['EXPECTED_FAIL', 'FAIL_PRODUCT'],
  },
  {
    rule: 'continue_on_expected_failure',
    settings: { continue_on_expected_failure: false },
    scenarios: [stale('a', KNOWN), sound('b')],
    statuses: ['EXPECTED_FAIL'],
  },
  {
    rule: 'only independent scenarios follow a hold',
    scenarios: AFTER_HOLD,
    bend: unfamiliar,
    statuses: ['HOLD_AMBIGUOUS', 'SKIPPED_SELECTION', 'PASS'],
  },
  {
    rule: 'continue_on_ambiguous_hold',
    settings: { continue_on_ambiguous_hold: false },
    scenarios: AFTER_HOLD,
    bend: unfamiliar,
    statuses: ['HOLD_AMBIGUOUS'],
  },
  { rule: 'stop_on_harness_failure', scenarios: [BROKEN, sound('b')], statuses: ['FAIL_HARNESS'] },
  {
    rule: 'a harness failure that may go on',
    settings: GO_ON,
    scenarios: [BROKEN, sound('b')],
    statuses: ['FAIL_HARNESS', 'PASS'],
  },
])('$rule', async ({ settings, scenarios, statuses, verdict = 'incomplete', bend = (lab) => lab }) => {
  const { real } = project({ ...catalog(...scenarios), ...execution(settings), ...DEFECTS });
  const result = await real(bend(createLabTarget({ faults: ['portCache'] })));
  expect([statusesOf(result), result.verdict]).toEqual([statuses, verdict]);
  expect(result.not_run).toEqual(scenarios.slice(statuses.length).map(({ id }) => id));
});

test('the command skips with reasons, ends with the coverage table, and exits 3 when it is interrupted', async () => {
  const { start } = project({
    ...catalog(
      sound('runs'),
      { id: 'waits', steps: [{ do: { op: 'wait', ms: 600_000 } }, CLASH[1], BROKEN.steps[2]] },
      { id: 'off', enabled: false },
      { id: 'needy', requires: ['teleport'] },
      { id: 'ping', implementation_status: 'UNSUPPORTED_PRODUCT_SCOPE' },
      { id: 'barred', known_defect_id: 'known' },
    ),
    'config/known-defects.json': json({ items: [{ id: 'known', reason: 'it hangs', policy: 'do-not-run' }] }),
  });
  const running = start(['suite', 'run', '--root', '.', '--mode', 'real', '--allow-real', '--out', 'out']);
  await Promise.race([untilPrinted(running.stderr, '[1/2] PASS runs'), running]);
  running.kill('SIGINT');
  const { exitCode, stdout } = await running;
  expect(exitCode).toBe(3);
  expect(stdout).toContain(
    '1 PASS, 1 BLOCKED_BY_KNOWN_DEFECT, 1 SKIPPED_CAPABILITY, 1 SKIPPED_SELECTION, 1 UNSUPPORTED',
  );
  expect(stdout).toContain('stopped: interrupted; 1 scenario left for --resume');
  expect(stdout).toMatch(/\ntotal +6 +1 +\. +\. +1 +1 +1 +\. +2$/);
});
