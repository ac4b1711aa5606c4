import { expect, test } from 'vitest';
import { chain, change, natChain, stateful, table } from './support.js';

const STALE = 'NoStaleFlow: open apply send';
const service = (backend: string) =>
  table('ip', natChain('prerouting', `ip daddr 10.0.0.1 udp dport 53 dnat to ${backend}`));
const MOVED = [service('10.0.2.2:5353'), service('10.0.2.3:5353')];
const [WEB, SSH] = ['tcp dport 80 accept', 'ip saddr 10.0.1.0/24 tcp dport 22 accept'];
const DELETED = [table('ip', stateful(WEB, SSH)), table('ip', stateful(WEB))];

test.concurrent('a moved backend keeps its flows, until they are flushed', async (context) => {
  const { found, changes, violations } = await change(context, MOVED);
  expect(found).toEqual([STALE]);
  expect(violations[0].message).toMatch(/still .* to 10.0.2.2:5353, while a new one .* to 10.0.2.3:5353/);
  expect(changes).toMatchObject([{ flow: expect.stringContaining('→ 10.0.0.1:53') }]);
  const mended = await change(context, MOVED, { flush: ['conntrack -D -p udp --orig-dst 10.0.0.1 --dport 53'] });
  expect(mended).toMatchObject({ verdict: 'pass', changes, unreached: [] });
});

test.concurrent('a flow outlives its deleted allow, until it is flushed', async (context) => {
  const { found, violations } = await change(context, DELETED);
  expect(found).toEqual([STALE]);
  expect(violations[0].trace[2].rule).toBe('ip main forward: ct state established accept');
  expect((await change(context, DELETED, { flush: ['conntrack -D -p tcp --dport 22'] })).verdict).toBe('pass');
});

test.concurrent.for([
  ['too little', 'conntrack -D -s 10.0.1.7', 'NoStaleFlow: open apply flush send'],
  ['too much', 'conntrack -F', 'NoCut: open apply flush reply'],
])('a flush of %s is found', async ([, command, expected], context) => {
  expect((await change(context, DELETED, { flush: [command] })).found).toContain(expected);
});

test.concurrent('a server that may open flows opens a flushed one again, unless a drop comes first', async (context) => {
  const host = (...rules: string[]) => table('ip', chain('input', 'drop', ...rules));
  const before = host('ct state established accept', 'tcp dport 22 accept');
  const flushed = await change(context, [before, host('ct state established accept')], {
    flush: ['conntrack -D -p tcp --dport 22'],
    only: ['in wan'],
  });
  expect(flushed.found).toEqual(['NoStaleFlow: open apply flush reply send']);
  expect(flushed.violations[0].message).toContain('its reply opened it again');
  expect((await change(context, [before, host('tcp dport 22 drop', 'ct state established accept')])).verdict).toBe(
    'pass',
  );
});

test.concurrent('a flush may name the old backend', async (context) => {
  const forward = (host: string) =>
    table('ip', stateful('ct status dnat accept'), natChain('prerouting', `udp dport 53 dnat to ${host}`));
  const options = { flush: ['conntrack -D --reply-src 10.0.2.2'], only: ['udp in wan'] };
  expect((await change(context, [forward('10.0.2.2'), forward('10.0.2.3')], options)).verdict).toBe('pass');
});

test.concurrent('two steps leave a gap, and one does not', async (context) => {
  const [before, after] = [table('ip', stateful(WEB)), table('ip', stateful(WEB, SSH))];
  expect((await change(context, [before, 'flush ruleset', after])).found).toContain('NoLeak: apply open');
  const emptied = await change(context, [before, 'flush chain ip main forward', after]);
  expect(new Set(emptied.found)).toEqual(new Set(['NoCut: apply open']));
  expect(await change(context, [before, after])).toMatchObject({ verdict: 'pass', found: [] });
});

test.concurrent('a translation that is missing in between cuts its traffic', async (context) => {
  const { found } = await change(context, [MOVED[0], 'flush table ip main', MOVED[0]]);
  expect(found).toContain('NoCut: apply open');
});

const blocked = (elements: string) => `set blocked { type ipv6_addr; flags interval; elements = { ${elements} } }`;
const ports = (elements: string) =>
  `map ports { type inet_service : verdict; elements = { ${elements} } }\nchain web { accept; }`;
const pairs = (elements: string) => `set pairs { type ipv4_addr . inet_service; elements = { ${elements} } }`;
const filtering = (family: string, set: string, ...rules: string[]) => table(family, set, stateful(...rules));

test.concurrent.for([
  {
    name: 'one address of an interval',
    files: ['fd00::1-fd00::8', 'fd00::1-fd00::9'].map((each) =>
      filtering('ip6', blocked(each), 'ip6 saddr != @blocked accept'),
    ),
    flow: '[fd00::9]:',
  },
  {
    name: 'one entry of a verdict map',
    files: ['80 : jump web, 81 : goto web', '80 : jump web'].map((each) =>
      filtering('inet', ports(each), 'udp dport vmap @ports'),
    ),
    flow: ':81 ',
  },
  {
    name: 'one element of a concatenation',
    files: [
      filtering('ip', pairs('10.0.0.1 . 1, 10.0.0.2 . 2'), 'ip daddr . tcp dport @pairs accept'),
      'delete element ip main pairs { 10.0.0.2 . 2 }',
    ],
    flow: '→ 10.0.0.2:2 ',
  },
  {
    name: 'a wildcard that becomes a name',
    files: ['iifname "eth*" accept', 'iif "eth0" accept'].map((rule) => table('ip', stateful(rule))),
    flow: '(eth1 → ',
  },
  {
    name: 'a rate-limited allow',
    files: [table('ip', stateful('udp dport 7 limit rate 1/hour burst 1 packets accept')), table('ip', stateful())],
    flow: ':7 ',
  },
  {
    name: 'a mark',
    files: ['7', '8'].map((port) =>
      table(
        'ip',
        chain('prerouting', 'accept', `udp dport ${port} meta mark set 3`),
        stateful('meta mark & 1 == 1 accept'),
      ),
    ),
    flow: ':7 ',
  },
  {
    name: 'a new masquerade',
    files: [[], ['oifname "wan" masquerade']].map((rules) =>
      table('inet', stateful('accept'), natChain('postrouting', ...rules)),
    ),
    flow: ' → wan)',
  },
  {
    name: "a redirect of the router's own traffic",
    files: ['3128', '3129'].map((port) => table('inet', natChain('output', `tcp dport 80 redirect to :${port}`))),
    flow: ':80 (router → ',
  },
  {
    name: 'a new reject',
    files: [[], ['udp dport 53 reject']].map((rules) =>
      table('ip', chain('output', 'accept', 'ct state established accept', ...rules)),
    ),
    flow: ':53 (router → ',
  },
])('$name is found', async ({ files, flow }, context) => {
  const { violations, unchecked } = await change(context, files);
  expect(violations[0]).toMatchObject({ invariant: 'NoStaleFlow', flow: expect.stringContaining(flow) });
  expect(unchecked).toEqual([]);
});

test.concurrent('rules that begin to track connections cut those that they never saw', async (context) => {
  const files = [table('ip', chain('forward', 'accept')), table('ip', stateful('iifname "lan" accept'))];
  expect((await change(context, files, { only: ['in lan out wan'] })).found).toEqual(['NoCut: open apply reply']);
});

test.concurrent('a flow may keep any member of a pool that stays, and not one that goes', async (context) => {
  const pool = (last: number) =>
    table(
      'ip',
      natChain('prerouting', `udp dport 53 dnat to numgen inc mod 2 map { 0 : 10.0.2.1, 1 : 10.0.2.${last} }`),
    );
  expect(await change(context, [pool(2), pool(2)])).toMatchObject({ verdict: 'pass', changes: [] });
  expect((await change(context, [pool(2), pool(3)])).violations).toMatchObject([
    { message: expect.stringMatching(/still .* 10.0.2.2:53/) },
  ]);
});

test.concurrent('what no probe reaches is listed, and a change to it is no pass', async (context) => {
  const output = (...rules: string[]) => table('ip', chain('output', 'drop', 'ct state established accept', ...rules));
  const [user, ping] = ['meta skuid 1234 tcp dport 80 accept', 'ip protocol icmp accept'];
  const same = await change(context, [output(user, ping), output(user, ping, 'udp dport 53 accept')]);
  expect([same.verdict, same.unreached.map(({ rule }) => rule)]).toEqual(['pass', [user, ping]]);
  const deleted = await change(context, [output(user), output()]);
  expect(deleted).toMatchObject({ verdict: 'incomplete', unchecked: [expect.stringContaining(user)] });
  const group = await change(context, [output('ip daddr 224.0.0.251 accept'), output()]);
  expect(group).toMatchObject({ verdict: 'incomplete', unchecked: [expect.stringContaining('multicast')] });
});

test.concurrent("a host's usual guards are understood, and a chain with no name is never passed over", async (context) => {
  const guards = [
    'fib daddr . iif type != local drop',
    'fib saddr . iif oif missing drop',
    'tcp flags != syn ct state new drop',
  ];
  const host = (rule: string) => table('inet', chain('input', 'drop', 'ct state established accept', ...guards, rule));
  const only = ['tcp in wan out router'];
  expect(await change(context, [host('tcp dport 1 accept'), host('tcp dport 1-2 accept')], { only })).toMatchObject({
    verdict: 'pass',
  });
  const inner = ['accept', 'drop'].map((verdict) => host(`tcp dport 22 jump {\nip saddr 10.0.0.0/8 ${verdict}\n}`));
  expect((await change(context, inner, { only })).verdict).toBe('incomplete');
});

test.concurrent('flags pin the flows, and give the router its address', async (context) => {
  expect((await change(context, DELETED, { only: ['tcp dport 80'] })).verdict).toBe('pass');
  const added = await change(context, DELETED, { only: ['udp'], flow: ['TCP from 10.0.1.77 dport 22'] });
  expect(added.violations[0].flow).toContain('tcp 10.0.1.77:');
  const files = ['snat to 192.0.2.1', 'masquerade'].map((nat) =>
    table('ip', natChain('postrouting', `oifname "wan" ${nat}`)),
  );
  expect((await change(context, files, { address: ['wan=192.0.2.1'] })).verdict).toBe('pass');
});

test.concurrent('defines, includes and devices need nothing of the host, nor root', async (context) => {
  const edge = (rule: string) =>
    `flush ruleset\ninclude "parts/names.nft"\ntable netdev edge {\nchain in { type filter hook ingress device $WAN priority 0; ${rule}; }\n}
table inet main { ${stateful('iif $LAN accept')} }\n`;
  const files = { 'parts/names.nft': 'define WAN = wan7\ndefine LAN = { "lan1", "lan2" }\n' };
  const result = await change(context, [edge('udp dport 7 drop'), edge('counter'), edge('udp dport 7 drop')], {
    files,
    rootless: true,
  });
  expect(result.unchecked).toEqual([]);
  expect(result.unreached).toEqual([]);
});
