"""A learning switch for osken-manager, in OpenFlow 1.3. It has none of the fixes that learning-switch.ts has."""
from os_ken.base.app_manager import OSKenApp
from os_ken.controller import ofp_event
from os_ken.controller.handler import CONFIG_DISPATCHER, MAIN_DISPATCHER, set_ev_cls
from os_ken.lib.packet.ethernet import ethernet
from os_ken.ofproto import ofproto_v1_3 as ofp
from os_ken.ofproto import ofproto_v1_3_parser as parser


def install(switch, priority, action, **fields):
    apply = parser.OFPInstructionActions(ofp.OFPIT_APPLY_ACTIONS, [action])
    switch.send_msg(parser.OFPFlowMod(switch, priority=priority, match=parser.OFPMatch(**fields), instructions=[apply]))


class LearningSwitch(OSKenApp):
    OFP_VERSIONS = [ofp.OFP_VERSION]

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.ports = {}

    @set_ev_cls(ofp_event.EventOFPSwitchFeatures, CONFIG_DISPATCHER)
    def greet(self, event):
        switch = event.msg.datapath
        self.ports[switch.id] = {}
        install(switch, 0, parser.OFPActionOutput(ofp.OFPP_CONTROLLER, ofp.OFPCML_NO_BUFFER))

    @set_ev_cls(ofp_event.EventOFPPacketIn, MAIN_DISPATCHER)
    def forward(self, event):
        switch, port, data = event.msg.datapath, event.msg.match['in_port'], event.msg.data
        frame, known = ethernet.parser(data)[0], self.ports[switch.id]
        known[frame.src] = port
        action = parser.OFPActionOutput(known.get(frame.dst, ofp.OFPP_FLOOD))
        if frame.dst in known:
            install(switch, 1, action, in_port=port, eth_src=frame.src, eth_dst=frame.dst)
        switch.send_msg(parser.OFPPacketOut(switch, ofp.OFP_NO_BUFFER, port, [action], data))
