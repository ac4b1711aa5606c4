"""Events as os-ken's own objects, and its messages as plain data in the terms of OpenFlow 1.3."""
import ipaddress

from os_ken.controller import controller, ofp_event
from os_ken.controller.handler import CONFIG_DISPATCHER, MAIN_DISPATCHER
from os_ken.lib import addrconv
from os_ken.ofproto import ofproto_protocol, ofproto_v1_0, ofproto_v1_3

VERSIONS = {ofproto_v1_3.OFP_VERSION: '1.3', ofproto_v1_0.OFP_VERSION: '1.0'}
PORTS = {'IN_PORT': 'in_port', 'TABLE': 'table', 'FLOOD': 'flood', 'ALL': 'flood', 'CONTROLLER': 'controller'}
FIELDS_1_0 = {'in_port': 'in_port', 'dl_src': 'eth_src', 'dl_dst': 'eth_dst', 'dl_vlan': 'vlan_vid', 'dl_type': 'eth_type',
              'nw_proto': 'ip_proto', 'tp_src': 'tcp_src', 'tp_dst': 'tcp_dst', 'dl_vlan_pcp': 'vlan_pcp', 'nw_tos': 'ip_dscp'}
REWRITES_1_0 = {'OFPActionSetDlSrc': 'eth_src', 'OFPActionSetDlDst': 'eth_dst',
                'OFPActionSetNwSrc': 'ipv4_src', 'OFPActionSetNwDst': 'ipv4_dst'}
VLAN_PRESENT = 0x1000


def mac(given):
    return given if isinstance(given, str) else addrconv.mac.bin_to_text(given)


class Switches:
    class Datapath(ofproto_protocol.ProtocolDesc):
        is_active = True

        def __init__(self, switches, dpid):
            super().__init__(switches.number)
            self.switches, self.id, self.address, self.ports, self.xid = switches, dpid, ('127.0.0.1', 40000 + dpid), {}, 0

        def set_xid(self, msg):
            # Only a barrier's reply repeats one, and counting the others would only add states.
            self.xid += type(msg).__name__ == 'OFPBarrierRequest' and ofp_event.EventOFPBarrierReply in self.switches.app.event_handlers
            msg.set_xid(self.xid)
            return self.xid

        def send_msg(self, msg, close_socket=False):
            if msg.xid is None:
                self.set_xid(msg)
            msg.serialize()
            self.switches.sent.extend({'dpid': self.id, **each} for each in self.switches.read(msg))
            return True

        send_packet_out = controller.Datapath.send_packet_out
        send_barrier = controller.Datapath.send_barrier
        is_reserved_port = controller.Datapath.is_reserved_port

    def __init__(self, app, refusal):
        self.app, self.refusal, self.datapaths, self.sent = app, refusal, {}, []
        spoken = [number for number in VERSIONS if number in (app.OFP_VERSIONS or VERSIONS)]
        if not spoken:
            raise refusal('it speaks neither OpenFlow 1.0 nor 1.3')
        self.number = spoken[0]
        self.version = VERSIONS[self.number]
        self.ofp = ofproto_v1_0 if self.version == '1.0' else ofproto_v1_3

    def datapath(self, dpid):
        if dpid not in self.datapaths:
            self.datapaths[dpid] = self.Datapath(self, dpid)
        return self.datapaths[dpid]

    def save(self):
        return [(dpid, each.xid, sorted(each.ports)) for dpid, each in sorted(self.datapaths.items()) if each.xid or each.ports]

    def restore(self, saved):
        for dpid, xid, ports in saved:
            datapath = self.datapath(dpid)
            datapath.xid, datapath.ports = xid, {port: self.port(datapath, port, True) for port in ports}

    def lacks(self, what):
        raise self.refusal(f'it uses {what}, which the model of a switch lacks')

    def port(self, datapath, number, up):
        kind = datapath.ofproto_parser.OFPPhyPort if self.version == '1.0' else datapath.ofproto_parser.OFPPort
        known = {'port_no': number, 'hw_addr': f'02:ff:00:00:{datapath.id:02x}:{number:02x}',
                 'name': f's{datapath.id}-eth{number}'.encode(), 'state': 0 if up else self.ofp.OFPPS_LINK_DOWN}
        return kind(**{field: known.get(field, 0) for field in kind._fields})

    def fire(self, event, state=MAIN_DISPATCHER):
        event.timestamp = 0.0
        for handler in self.app.get_handlers(event, state):
            handler(event)

    def deliver(self, event):
        self.sent = []
        kind, ofp, datapath = event['type'], self.ofp, self.datapath(event['dpid'])
        parser, is_old = datapath.ofproto_parser, self.version == '1.0'
        if kind == 'join':
            datapath.ports = {port: self.port(datapath, port, True) for port in event['ports']}
            features = parser.OFPSwitchFeatures(datapath, datapath_id=datapath.id, n_buffers=256, n_tables=1 if is_old else 254, capabilities=0)
            if is_old:
                features.ports = datapath.ports
            self.fire(ofp_event.ofp_msg_to_ev(features), CONFIG_DISPATCHER)
            change = ofp_event.EventOFPStateChange(datapath)
            change.state = MAIN_DISPATCHER
            self.fire(change)
            return self.sent
        if kind == 'packet_in':
            data, port = bytes.fromhex(event['frame']), event['port'] or ofp.OFPP_CONTROLLER
            where = {'in_port': port} if is_old else {'match': parser.OFPMatch(in_port=port), 'table_id': event['table'], 'cookie': int(event['cookie'])}
            msg = parser.OFPPacketIn(datapath, buffer_id=event['buffer'], total_len=len(data), reason=event['reason'], data=data, **where)
            msg.msg_len = len(data) + (18 if is_old else 42)
        elif kind == 'port_status':
            msg = parser.OFPPortStatus(datapath, reason=ofp.OFPPR_MODIFY, desc=self.port(datapath, event['port'], event['up']))
        elif kind == 'barrier_reply':
            msg = parser.OFPBarrierReply(datapath)
            msg.xid = event['xid']
        else:
            msg = parser.OFPFlowRemoved(datapath)
            vars(msg).update(event['fields'], cookie=int(event['cookie']), duration_sec=0, duration_nsec=0, packet_count=0, byte_count=0)
            msg.match = parser.OFPMatch.from_jsondict(event['match']['OFPMatch'])
        self.fire(ofp_event.ofp_msg_to_ev(msg))
        return self.sent

    def port_named(self, port):
        if port <= self.ofp.OFPP_MAX:
            return port
        names = [name[len('OFPP_'):] for name in dir(self.ofp) if name.startswith('OFPP_') and getattr(self.ofp, name) == port]
        return PORTS.get(names[0]) or self.lacks(f'the port OFPP_{names[0]}')

    def match(self, match):
        if self.version == '1.3':
            return dict(match.items())
        fields = {name: getattr(match, old) for old, name in FIELDS_1_0.items() if not match.wildcards & getattr(self.ofp, f'OFPFW_{old.upper()}')}
        for end in ('src', 'dst'):
            ignored = match.wildcards >> getattr(self.ofp, f'OFPFW_NW_{end.upper()}_SHIFT') & 63
            if ignored < 32:
                fields[f'ipv4_{end}'] = f'{ipaddress.IPv4Address(getattr(match, f"nw_{end}"))}/{32 - ignored}'
            if f'eth_{end}' in fields:
                fields[f'eth_{end}'] = mac(fields[f'eth_{end}'])
        if 'vlan_vid' in fields:
            fields['vlan_vid'] = 0 if fields['vlan_vid'] == 0xffff else fields['vlan_vid'] | VLAN_PRESENT
        # No packet of the model has another value in the first two, and a match with no wildcard has zeros for what its packet lacks.
        absent = ['vlan_pcp', 'ip_dscp'] + (['ip_proto', 'ipv4_src', 'ipv4_dst', 'tcp_src', 'tcp_dst'] if not match.wildcards else [])
        return {name: given for name, given in fields.items() if name not in absent or given not in (0, '0.0.0.0/32')}

    def action(self, action):
        kind = type(action).__name__
        if kind == 'OFPActionOutput':
            return {'output': self.port_named(action.port), 'whole': self.version == '1.3' and action.max_len == self.ofp.OFPCML_NO_BUFFER}
        if kind == 'OFPActionSetField':
            return {'set': {action.key: action.value | VLAN_PRESENT if action.key == 'vlan_vid' else action.value}}
        if kind in REWRITES_1_0:
            return {'set': {REWRITES_1_0[kind]: mac(action.dl_addr) if 'Dl' in kind else str(ipaddress.IPv4Address(action.nw_addr))}}
        if kind == 'OFPActionVlanVid':
            return {'set': {'vlan_vid': action.vlan_vid | VLAN_PRESENT}}
        if kind in ('OFPActionStripVlan', 'OFPActionPopVlan'):
            return {'set': {'vlan_vid': 0}}
        return {'push': True} if kind == 'OFPActionPushVlan' else self.lacks(kind)

    def instructions(self, msg):
        if self.version == '1.0':
            return {'actions': [self.action(each) for each in msg.actions or []]}
        applied, written, result = [], [], {}
        for each in msg.instructions:
            if each.type == self.ofp.OFPIT_GOTO_TABLE:
                result['goto'] = each.table_id
            elif each.type in (self.ofp.OFPIT_APPLY_ACTIONS, self.ofp.OFPIT_WRITE_ACTIONS):
                (applied if each.type == self.ofp.OFPIT_APPLY_ACTIONS else written).extend(map(self.action, each.actions))
            # With no action set carried between tables, there is none to clear.
            elif each.type != self.ofp.OFPIT_CLEAR_ACTIONS:
                self.lacks(type(each).__name__)
        if written and 'goto' in result:
            self.lacks('an action set that is carried to another table')
        # An action set has one output, which comes last.
        pushes, sets, outputs = ([each for each in written if kind in each] for kind in ('push', 'set', 'output'))
        return {**result, 'actions': applied + pushes + sets + outputs[-1:]}

    def read(self, msg):
        kind, ofp = type(msg).__name__, self.ofp
        if kind == 'OFPBarrierRequest':
            return [{'type': 'barrier', 'xid': msg.xid}]
        if kind in ('OFPEchoRequest', 'OFPEchoReply') or (kind == 'OFPSetConfig' and msg.miss_send_len):
            return []
        if kind == 'OFPPacketOut':
            return [{'type': 'packet_out', 'buffer': msg.buffer_id, 'port': msg.in_port if msg.in_port <= ofp.OFPP_MAX else 0,
                     'frame': bytes(msg.data or b'').hex(), 'actions': [self.action(each) for each in msg.actions]}]
        if kind != 'OFPFlowMod':
            self.lacks(kind)
        table = getattr(msg, 'table_id', 0)
        common = {'match': self.match(msg.match), 'priority': msg.priority, 'table': table}
        if msg.command == ofp.OFPFC_ADD:
            if msg.flags & ofp.OFPFF_CHECK_OVERLAP:
                self.lacks('OFPFF_CHECK_OVERLAP')
            is_heard = msg.flags & ofp.OFPFF_SEND_FLOW_REM
            note = {'cookie': str(msg.cookie), 'match': msg.match.to_jsondict() if is_heard else None}
            return [{'type': 'flow_add', **common, **self.instructions(msg), 'buffer': msg.buffer_id, 'idle': msg.idle_timeout,
                     'hard': msg.hard_timeout, 'exact': self.version == '1.0' and not msg.match.wildcards, 'note': note if is_heard or msg.cookie else None}]
        if msg.command not in (ofp.OFPFC_DELETE, ofp.OFPFC_DELETE_STRICT):
            self.lacks('OFPFC_MODIFY')
        if getattr(msg, 'cookie_mask', 0):
            self.lacks('a cookie mask')
        # No rule uses a group, so a deletion that asks for one takes nothing. Group 0 is os-ken's default.
        if getattr(msg, 'out_group', 0xffffffff) != 0xffffffff:
            return []
        is_any = msg.out_port == (ofp.OFPP_NONE if self.version == '1.0' else ofp.OFPP_ANY)
        return [{'type': 'flow_delete', **common, 'strict': msg.command == ofp.OFPFC_DELETE_STRICT,
                 'outPort': None if is_any else self.port_named(msg.out_port)}]
