import { createTarget } from 'everypath/lab';
import { expect, test } from 'vitest';
import { suiteSummary } from '../../dist/src/report/suite-summary.js';
import { createMockTarget } from '../../dist/src/router-suite/mock/target.js';
import { printSuiteResult } from '../../dist/src/router-suite/reports/print.js';
import { symptomsOf } from '../../dist/src/router-suite/symptoms.js';
import { PLAIN } from '../../dist/src/trace/text.js';
import { ROOT } from '../cli/support.js';
import { withPortOwners, withStaleDestinations } from '../support/faulty-routers.js';
import { altered, catalog, DESCRIBED, json, project, statusById } from './support.js';

const mock = () => createMockTarget(DESCRIBED);

function runDefault(target, selection) {
  const place = project({ 'some.json': json({ suite_id: 'some', selection }) });
  return place.real(target, { root: ROOT, suiteFile: `${place.path}/some.json` });
}

test('the default suite gives one symptom for a router that remembers who had a port', async () => {
  const result = await runDefault(withPortOwners(mock()), { include_tags: ['issue206'] });
  const title =
    'a flow takes the wrong route, from a local port that an earlier flow used, when that flow was of another application';
  expect(result.symptoms).toMatchObject([{ title, example: { reason: expect.stringContaining('leaked') } }]);
  const [{ scenario_ids, example }] = result.symptoms;
  for (const protocol of ['tcp', 'udp'])
    expect(scenario_ids).toContain(`issue206-port-changes-hands-${protocol}-direct-to-block`);
  const printed = printSuiteResult(result, PLAIN);
  expect(printed).toContain(`✗ ${title}   (${scenario_ids.length} scenarios)\n  ${example.scenario_id}: flow[1]`);
  expect(printed.match(/issue206-/g)).toHaveLength(1);
  expect(suiteSummary(result).symptoms.text).toContain(title);
});

test("delivery to an earlier flow's destination shows, where the route is right", async () => {
  const ids = ['issue206-other-host-tcp-proxy', 'issue206-other-host-udp-direct'];
  const { symptoms } = await runDefault(withStaleDestinations(mock()), { include_scenario_ids: ids });
  expect(symptoms).toMatchObject([
    { title: 'a flow arrives at another destination, from a local port that an earlier flow used', scenario_ids: ids },
  ]);
});

test('a failure joins the simplest that explains it, whose shortest scenario is the example', () => {
  const failure = (scenario_id, steps, effect, ...traits) => ({
    scenario_id,
    status: 'FAIL_PRODUCT',
    steps,
    findings: [{ effect, traits, text: scenario_id }],
  });
  const symptoms = symptomsOf([
    failure('restart', 2, 'noReply', 'protocol=UDP', 'restarted=backend'),
    failure('long', 9, 'noReply', 'protocol=UDP'),
    failure('short', 3, 'noReply', 'protocol=UDP'),
    failure('other protocol', 3, 'noReply', 'protocol=TCP', 'large'),
    failure('other effect', 3, 'route', 'protocol=UDP', 'went=BLOCK', 'killed=service'),
    ...['old', 'older'].map((scenario_id) => ({ scenario_id, status: 'FAIL_PRODUCT', reason: 'it died' })),
    { scenario_id: 'fine', status: 'PASS' },
  ]);
  expect(symptoms.map(({ title, example, scenario_ids }) => [title, example.scenario_id, scenario_ids.length])).toEqual(
    [
      ['a UDP flow gets no reply from the address that it asked', 'short', 3],
      [
        'a TCP flow gets no reply from the address that it asked, with a payload larger than one packet',
        'other protocol',
        1,
      ],
      ['a UDP flow is blocked, after SIGKILL of the service', 'other effect', 1],
      ['it died', 'old', 2],
    ],
  );
});

test('a resumed run groups what was found before it stopped', async () => {
  const target = mock();
  target.endpoint.mishap = 'misroute';
  const { real, read } = project(catalog({ id: 'a', action: 'BLOCK' }, { id: 'b', action: 'BLOCK', messages: 2 }));
  const stop = new AbortController();
  await real(target, { signal: stop.signal, onProgress: () => stop.abort() });
  await real(target, { resume: true });
  expect(JSON.parse(read('out/symptoms.json')).symptoms).toMatchObject([
    { title: 'a BLOCK TCP flow leaks direct', scenario_ids: ['a', 'b'] },
  ]);
});

test('on ProxyBridge, what would test the target and not the product is skipped, with the reason', async () => {
  const { results } = await project().run({ root: ROOT, createTarget: () => createTarget('proxybridge') });
  const reasons = Object.fromEntries(results.map(({ scenario_id, reason }) => [scenario_id, reason]));
  expect(reasons).toMatchObject({
    'rules-disabled-block': expect.stringContaining('drops them before it sees them'),
    'rules-disabled-falls-through': expect.stringContaining('lacks disabled_rules'),
    'security-open-flow-cut-direct': expect.stringContaining('lacks flush'),
    'security-block-holds-service': expect.stringContaining('lacks holds_when_stopped'),
    'rules-two-proxies-tcp-ipv4': expect.stringContaining('lacks second_proxy'),
    'lifecycle-rule-deleted-block': 'it resolves, and would run',
    'security-bystander-after-kill-service-udp': 'it resolves, and would run',
  });
});

test('a target that knows nothing of a second proxy is never asked for one', async () => {
  const target = altered(DESCRIBED, { network: { ...DESCRIBED.network, secondProxy: undefined } });
  const result = await project(catalog({ id: 'x', action: 'PROXY2' })).run({ createTarget: () => target });
  expect(statusById(result)).toEqual({ x: 'SKIPPED_CAPABILITY' });
});
