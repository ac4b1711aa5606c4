import { expect, test } from 'vitest';
import { folder } from '../../cli/support.js';

const MODEL = `import { defineModel } from 'everypath';
import { Application, CONTINUE, FLOOD, network, tcpClient, tcpServer } from 'everypath/openflow';
class Hub extends Application {
  packet_in(sw, port, packet, buffer) { this.releasePacket(sw, buffer, [FLOOD]); return CONTINUE; }
}
export default defineModel(network({
  application: new Hub(),
  topology: { s1: ['A', 'B'] },
  hosts: [tcpClient('A', { ip: '10.0.0.1', to: '10.0.0.2', movesTo: 's1' }), tcpServer('B', { ip: '10.0.0.2' })],
}));`;

/** One call of each test point, with packets as their kind, commands as their type, and the model as its switches. */
const CALLS = {
  path_start: 's1',
  transition_start: 's1, A.send',
  transition_end: 's1, A.send',
  path_end: 's1, false',
  packet_received: 's1, synack, 2',
  packet_sent: 'A, s1, syn',
  before_cnt_packet_in: 's1, 1, syn, A.2, no_match',
  after_cnt_packet_in: 'controller, syn, CONTINUE',
  switch_flood_packet_start: 's1, request',
  switch_sent_packet_on_port: 's1, synack, 3',
  switch_enqueue_command: 's1, packet_out',
  switch_process_packet: 's1, ack, 3',
  syn_packet_received: 'B, syn',
  ack_packet_received: 'B, ack',
  tcp_connection_start: 'A, syn',
  client_move: 'A',
};

const PLUGINS = `import { Invariant, Violation } from 'everypath';
const show = (value) => value.kind ?? value.type ?? (value.switches ? Object.keys(value.switches) : value);
export default Object.entries(${JSON.stringify(CALLS)}).map(([point, call]) => new (class extends Invariant {
  [point + '_cb'](...args) {
    if (args.map(show).join(', ') === call) this.reportViolation(new Violation(this, call));
  }
})(point));`;

test("a user's plugins see each of NICE's test points, with its arguments", async () => {
  const { json } = folder({ 'hub.ts': MODEL, 'plugins.ts': PLUGINS });
  const { violations } = await json('check', 'hub.ts', '--invariant', 'plugins.ts', '--all');
  expect(Object.fromEntries(violations.map(({ invariant, message }) => [invariant, message]))).toEqual(CALLS);
});
