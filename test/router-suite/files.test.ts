import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvFile } from 'everypath/lab';
import { describe, expect, test } from 'vitest';
import { scenarioJsonSchema } from '../../dist/src/router-suite/files/scenario.js';
import { catalog, FIXTURE, json, project, statusById, statusesOf, variable } from './support.js';

test('the JSON Schema in config/ is current; `npm run schema` writes it', async () => {
  const text = `${JSON.stringify(scenarioJsonSchema(), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot('../../config/scenario-schema.json');
});

describe("files in the PowerShell runner's manner", () => {
  test('every entry is accounted for', async () => {
    const result = await project().run({ root: FIXTURE, mode: undefined });
    expect(statusById(result)).toEqual({
      'idea-empty-datagram': 'NOT_IMPLEMENTED',
      'idea-half-close': 'NOT_IMPLEMENTED',
      'idea-teleport': 'SKIPPED_CAPABILITY',
      'idea-off': 'SKIPPED_SELECTION',
      ...Object.fromEntries([1, 2, 3, 4].map((number) => [`idea-mix-00${number}`, 'NOT_IMPLEMENTED'])),
      'web-proxied': 'DRY_RUN_READY',
      'web-over-six': 'SKIPPED_CAPABILITY',
      'web-skipped': 'SKIPPED_SELECTION',
      'web-range': 'DRY_RUN_READY',
      'web-no-such-proxy': 'DRY_RUN_READY',
      'web-reuse': 'DRY_RUN_READY',
      'web-collision-tcp': 'DRY_RUN_READY',
      'web-collision-udp': 'BLOCKED_BY_KNOWN_DEFECT',
      'web-ping': 'UNSUPPORTED_PRODUCT_SCOPE',
      path: 'DRY_RUN_READY',
      sticky: 'DRY_RUN_READY',
    });
    expect(result.coverage.total).toMatchObject({ declared: 19, cells: { tested_pass: 0, not_yet_implemented: 8 } });
  });

  test('a suite file gives the root, the mode and the repeats', async () => {
    const suiteFile = join(FIXTURE, 'config', 'suites', 'one.json');
    const { results } = await project().run({ root: undefined, mode: undefined, suiteFile });
    expect(results.filter(({ attempt }) => attempt > 0)).toMatchObject(
      [1, 2].map((attempt) => ({ scenario_id: 'web-proxied', status: 'MOCK_PASS', attempt })),
    );
  });
});

test.for([
  ['a byte-order mark and CRLF', (text) => `\ufeff${text.replaceAll(',', ',\r\n')}\r\n\r\n`],
  ['UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['other letter case', (text) => text.replace('"action":"PROXY"', '"Action":"proxy"').replace('UDP', 'Udp')],
  ['null for no value', (text) => text.replace('"id"', '"title":null,"id"')],
])('a file with %s reads like a clean one', async ([, save]) => {
  const [[name, text]] = Object.entries(catalog({ id: 'x', action: 'PROXY', protocol: 'UDP' }));
  const { results } = await project({ [name]: save(text) }).run({ mode: 'mock' });
  expect(results).toMatchObject([{ status: 'MOCK_PASS', reason: '1 payload as expected: PROXY' }]);
});

const open = { do: { op: 'open', socket: 's', protocol: 'TCP' } };
const send = { do: { op: 'send', socket: 's' }, expect: { route: 'DIRECT' } };
const entry = (fields) => catalog({ id: 'x', ...fields });
const ruled = (rule) => entry({ rule_set: [{ action: 'BLOCK', ...rule }] });
const raw = (text) => ({ 'scenarios/a.catalog.json': text });
const expanded = (kind, dimensions) => raw(json({ catalog_id: 'a', [kind]: { id_prefix: 'p', dimensions } }));
const selecting = (selection) => ({
  ...catalog({ id: 'x', tags: ['smoke'] }, { id: 'u', protocol: 'UDP' }),
  'config/suites.json': json({ suite_id: 's', selection }),
});
const numbers = Array.from({ length: 30 }, (_, index) => index + 20);

test.for(
  [
    [raw(''), 'a.catalog.json is empty'],
    [raw('{\n"a": 1,\n}'), 'a.catalog.json: $: is not valid JSON on line 3'],
    [raw('{"scenarios": [{}, {"id": "a",\n"ID": "b"}]}'), '$.scenarios[1].id: is given again on line 2'],
    [raw(`{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`), 'nested more than 64 levels'],
    [raw(' '.repeat(9 << 20)), 'larger than the limit of 8 MiB'],
    [raw(json({ schema_version: 2, catalog_id: 'a' })), '$.schema_version: this release reads version 1, not 2'],
    [
      entry({ action: 'ALLOW' }),
      'a.catalog.json: $.scenarios[0].action: expected one of "DIRECT"|"BLOCK"|"PROXY"|"PROXY2", not "ALLOW"',
    ],
    [entry({ acton: 'BLOCK' }), '$.scenarios[0].acton: is not a known field; did you mean "action"?'],
    [entry({ id: '../x' }), '$.scenarios[0].id: expected letters'],
    [catalog({ action: 'BLOCK' }), '$.scenarios[0].id: is missing'],
    [catalog({ id: 'x' }, { id: 'X' }), '$.scenarios[1]: the id "X" is already used by'],
    [entry({ transition: 'PROXY->DROP' }), '$.scenarios[0].transition: expected one of'],
    [entry({ implementation_status: 'DECLARATIVE_ONLY' }), '$.scenarios[0].implementation_reason: is needed'],
    [entry({ steps: [open, { ...send, do: { ...send.do, payload_size: 1 } }] }), 'a payload has at least 16 bytes'],
    [{ 'scenarios/x.json': json({ scenario_id: 'x', client: { close_mode: 'reset' } }) }, 'cannot close by reset'],
    [entry({ steps: [open, { ...send, do: { ...send.do, half_close: true } }, send] }), '"s" is half closed'],
    [entry({ remote_ip: '$(reboot)' }), '$.scenarios[0].remote_ip: expected an address'],
    [entry({ mode: 'curl', remote_ip: '--output=x' }), 'expected an address or a domain'],
    [ruled({ host: '10.0.0.1 accept; flush ruleset' }), '$.scenarios[0].rule_set[0].host: expected an address'],
    [ruled({ ports: [80, '90-80'] }), 'rule_set[0].ports[1]: expected a port or a range'],
    [ruled({ domains: ['a.test" }'] }), 'rule_set[0].domains[0]: expected a domain'],
    [ruled({ application: 'a\nb' }), "rule_set[0].application: expected an executable's name"],
    [ruled({ rule_key: '" accept #' }), 'rule_set[0].rule_key: expected letters'],
    [ruled({ action: 'PROXY', proxy_config_id: 7 }), 'rule_set[0].proxy_config_id: names no proxy'],
    [ruled({ host: variable('VPS_IPV') }), 'is set neither in .env nor by the target; did you mean "PB_VPS_IPV4"?'],
    [entry({ steps: [send] }), '$.scenarios[0].steps[0].do.socket: no socket "s" is open here'],
    [entry({ steps: [open] }), '$.scenarios[0].steps: sends nothing, so it checks nothing'],
    [entry({ steps: [open, { do: send.do }] }), 'steps[1].expect.route: is missing'],
    [entry({ steps: [{ ...open, expect: send.expect }] }), 'steps[0].expect.route: would not be checked'],
    [
      entry({ steps: [open, { ...send, do: { ...send.do, remote_port: 9 } }] }),
      'is connected, and cannot send anywhere else',
    ],
    [entry({ assertions: ['process.exit(1)'] }), '$.scenarios[0].assertions[0]: expected a comparison'],
    [entry({ assertions: ['constructor.name == 1'] }), '"constructor.name" is neither a path nor a literal'],
    [entry({ assertions: ["flow[0].rout == 'PROXY'"] }), 'did you mean "flow[0].route"?'],
    [entry({ assertions: ["flow[1].route == 'PROXY'"] }), 'there is no flow[1]'],
    [entry({ assertions: ['flow[0].route != 3'] }), 'compares a string with a number'],
    [entry({ assertions: ['1 == 1'] }), 'compares no path'],
    [
      expanded('pairwise', { family: [4, 5], action: ['BLOCK'] }),
      '$.pairwise.dimensions.family[1]: expected one of 4|6',
    ],
    [expanded('exhaustive', { famly: [4] }), '$.exhaustive.dimensions.famly: is not a known field'],
    [
      expanded('exhaustive', { payload_size: numbers, messages: numbers, concurrency: numbers }),
      'limit of 10000 cases',
    ],
    [{ 'scenarios/x.json': json({ scenario_id: 'x' }) }, 'x.json: $.client: is missing'],
    [
      { ...entry({}), 'config/suites.json': json({ suite_id: 's', execution: { repeats: 'two' } }) },
      'suites.json: $.execution.repeats: expected number',
    ],
    [selecting({ include_scenario_ids: ['y'] }), '$.selection.include_scenario_ids[0]: no scenario has the id "y"'],
    [selecting({ include_tags: ['smoek'] }), 'include_tags[0]: no scenario has the tag "smoek"; did you mean "smoke"?'],
    [selecting({ exclude_scenario_ids: ['y'] }), 'exclude_scenario_ids[0]: no scenario has the id "y"'],
    [selecting({ exclude_tags: ['slow', 'smoek'] }), 'exclude_tags[1]: no scenario has the tag "smoek"; did you mean'],
    ...[
      [{ scenario_ids: ['y'] }, 'known-defects.json: $.items[0].matching.scenario_ids[0]: no scenario has the id "y"'],
      [
        { tags: ['slow', 'smok'] },
        '$.items[0].matching.tags[1]: no scenario has the tag "smok"; did you mean "smoke"?',
      ],
    ].map(([matching, message]) => {
      const items = [{ id: 'hangs', matching, reason: 'It hangs.', policy: 'do-not-run' }];
      return [{ ...selecting({}), 'config/known-defects.json': json({ items }) }, message];
    }),
    [
      {
        ...selecting({}),
        'config/capabilities.json': json({
          profile_id: 'p',
          capabilities: { teleport: { enabled: false }, IPv4: { enabled: false }, ipvv6: { enabled: false } },
        }),
      },
      '$.capabilities.ipvv6: turns off what no target has and no scenario requires; did you mean "ipv6"?',
    ],
    [selecting({ include_tags: ['tcp', 'udp'] }), '$.selection: leaves out every scenario; a scenario needs all of'],
    [{ ...entry({}), '.env': '# note\nPB_SOCKS_PASSWORD hunter2' }, '.env: line 2: expected NAME=value'],
    [{}, 'scenarios does not exist'],
  ].map(([files, message]) => ({ files, message })),
)('refused before anything is written: $message', async ({ files, message }) => {
  const { run, path } = project(files);
  await expect(run()).rejects.toMatchObject({ name: 'UserError', message: expect.stringContaining(message) });
  expect(existsSync(join(path, 'out'))).toBe(false);
});

test('every mistake is reported at once, and none that only follows from another', async () => {
  const { run } = project({
    'config/suites.json': json({ suite_id: 's', selection: { include_scenario_ids: ['two'] } }),
    'config/capabilities.json': json({ capabilities: {} }),
    'scenarios/b.json': '{',
    ...catalog(
      { id: 'one', acton: 'BLOCK', famly: 6, protocol: 'SCTP' },
      { id: 'two', action: 'ALLOW' },
      { id: 'three', mode: 'curl', concurrency: 2, messages: 2 },
      { id: 'three' },
    ),
  });
  const { message } = await run().catch((error) => error);
  expect(message.split('\n').map((line) => /\/([\w.]+: \S+):/.exec(line)[1])).toEqual([
    'capabilities.json: $.profile_id',
    ...['[0].protocol', '[0].acton', '[0].famly', '[1].action', '[2].messages', '[2].concurrency', '[3]'].map(
      (path) => `a.catalog.json: $.scenarios${path}`,
    ),
    'b.json: $',
  ]);
  const unresolved = project(
    catalog({ id: 'a', acton: 1 }, ...['b', 'c'].map((id) => ({ id, remote_ip: variable(id) }))),
  );
  await expect(unresolved.run()).rejects.toThrow(/acton.*\n.*PB_b.*\n.*PB_c/);
});

test('.env keeps backslashes and #, and leaves out what is not ours', () => {
  const lines = [
    '\ufeffPB_A=C:\\new\\x.exe # note',
    '',
    'export pb_b = "C:\\new\\run"',
    'PB_C=a#b=c',
    'HOME=/x',
    "PB_D='# '",
  ];
  const { path } = project({ '.env': lines.join('\r\n') });
  expect(readEnvFile(join(path, '.env'))).toEqual({
    PB_A: 'C:\\new\\x.exe',
    PB_B: 'C:\\new\\run',
    PB_C: 'a#b=c',
    PB_D: '# ',
  });
});

test('.env supplies variables, and a missing address skips only what needs it', async () => {
  const files = catalog(
    { id: 'own', action: 'BLOCK', port_expression: variable('MINE') },
    { id: 'lan', topology: 'lan' },
  );
  const result = await project({ ...files, '.env': 'PB_MINE=1-65535' }).run({ mode: 'mock' });
  expect(statusesOf(result)).toEqual(['SKIPPED_CAPABILITY', 'MOCK_PASS']);
});
