import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { always, check, conform, defineModel, replay } from 'everypath';
import { line, network, openVSwitch, osKen, tcpClient, tcpServer } from 'everypath/openflow';
import { afterAll, beforeEach, expect, test } from 'vitest';
import model, { options } from '../../../models/openflow/os-ken.js';
import { requiresLab } from '../../lab/support.js';
import { requires } from '../../support/requires.js';
import { checkNetwork, fired, told } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'everypath-os-ken-'));
afterAll(() => rmSync(folder, { recursive: true }));
beforeEach((context) => requires(context, { 'osken-manager': 'python3-os-ken' }));

let files = 0;
function written(text: string): string {
  const file = join(folder, `app${files++}.py`);
  writeFileSync(file, text);
  return file;
}

const HEAD = `
import collections, random
from ryu.base import app_manager
from ryu.controller import ofp_event
from ryu.controller.handler import set_ev_cls
from ryu.lib import hub
from ryu.lib.packet import arp, ethernet, packet
from ryu.ofproto import ofproto_v1_0
`;

test('the learning switch passes, and has the first three bugs of NICE', async () => {
  expect(await check(model)).toMatchObject({ verdict: 'pass', model: 'LearningSwitch', warnings: [] });
  const { mutants } = model.build(model.defaults);
  expect(Object.keys(mutants)).toHaveLength(3);
  for (const { params, fires } of Object.values(mutants)) expect(fired(await check(model, { params }))).toEqual(fires);
});

test('its stale rule is replayed on Open vSwitch, which also agrees with every other step', async (context) => {
  requires(context, { 'ovs-vswitchd': 'openvswitch-switch' });
  await requiresLab(context);
  const params = { move: true };
  const [violation] = (await check(model, { params })).violations;
  expect(await replay(model, violation, { params, adapter: openVSwitch(options) })).toMatchObject({ reproduced: true });
  const result = await conform(model, { params: { pings: 1 }, adapter: openVSwitch(options) });
  expect(result).toMatchObject({ verdict: 'pass', covered: result.total });
});

// What it does depends on its counts, so any that leaked from one path to another would show.
const PROXY = `${HEAD}
SEEN = []
class Proxy(app_manager.RyuApp):
    OFP_VERSIONS = [ofproto_v1_0.OFP_VERSION]
    total = 0
    def __init__(self):
        super().__init__()
        self.counts = collections.defaultdict(lambda: collections.defaultdict(lambda: 0))
        self.switches, self.removed, self.alias = {}, [], SEEN
    @set_ev_cls(ofp_event.EventOFPStateChange)
    def up(self, ev):
        self.switches[ev.datapath.id] = ev.datapath
    @set_ev_cls(ofp_event.EventOFPFlowRemoved)
    def gone(self, ev):
        self.removed.append([ev.msg.cookie, ev.msg.match.in_port])
    @set_ev_cls(ofp_event.EventOFPPacketIn)
    def handle(self, ev):
        msg, dp = ev.msg, self.switches[1]
        ofp, parser = dp.ofproto, dp.ofproto_parser
        print('not for everypath to read')
        SEEN.append(1)
        Proxy.total += 1
        self.counts[dp.id]['all'] += 1
        assert len(self.alias) == Proxy.total == self.counts[1]['all'] and dp is msg.datapath
        asked = packet.Packet(msg.data).get_protocol(arp.arp)
        if asked:
            answer = ethernet.ethernet(asked.src_mac, '00:00:00:00:00:02', 0x806) / arp.arp_ip(2, '00:00:00:00:00:02', asked.dst_ip, asked.src_mac, asked.src_ip)
            answer.serialize()
            dp.send_packet_out(in_port=ofp.OFPP_NONE, actions=[parser.OFPActionOutput(msg.in_port)], data=answer.data)
            return dp.send_packet_out(buffer_id=msg.buffer_id, in_port=msg.in_port, actions=[])
        match = parser.OFPMatch(in_port=msg.in_port, dl_type=0x800, nw_dst='10.0.0.0', nw_dst_mask=8)
        dp.send_msg(parser.OFPFlowMod(dp, match, cookie=7, idle_timeout=5, flags=ofp.OFPFF_SEND_FLOW_REM,
                                      buffer_id=msg.buffer_id, actions=[parser.OFPActionOutput(3 - msg.in_port)]))
`;

test('a Ryu application for 1.0 keeps its fields, globals, buffers and switches, and makes packets', async () => {
  const hosts = [tcpClient('A', { ip: '10.0.0.1', to: '10.0.0.2' }), tcpServer('B', { ip: '10.0.0.2' })];
  const invariants = [always('never heard', (s) => String(s.controller.fields.removed) !== '7,1')];
  const application = osKen(written(PROXY));
  const result = await check(
    defineModel(network({ application, topology: line(['A', 'B']), hosts, invariants, timeouts: 1 })),
    { all: true },
  );
  expect(fired(result)).toEqual(['never heard']);
  expect(told(result.violations[0])).toContain('A takes ARP reply controller.1 (B → A)');
});

const handling = (body: string) => `${HEAD}
class App(app_manager.RyuApp):
    @set_ev_cls(ofp_event.EventOFPSwitchFeatures)
    def up(self, ev):
        dp = ev.msg.datapath
        ${body}
`;

test.for([
  ['self.missing[1]', /app\d+.py:14: AttributeError/],
  ['self.pick = random.choice([1, 2])', /calls random.choice/],
  ['dp.send_msg(dp.ofproto_parser.OFPGroupMod(dp))', /uses OFPGroupMod, which the model of a switch lacks/],
] as const)('a handler that does %s is an error', async ([body, message]) => {
  expect(fired(await checkNetwork({ application: osKen(written(handling(body))) }))).toMatch(message);
});

test('an application that cannot be checked is refused, with the reason', () => {
  expect(() => osKen(join(folder, 'absent.py'))).toThrow('absent.py does not exist');
  const threaded = `${HEAD}\nclass App(app_manager.RyuApp):\n    def __init__(self):\n        hub.spawn(print)\n`;
  expect(() => osKen(written(threaded))).toThrow('ignoreThreads');
});
