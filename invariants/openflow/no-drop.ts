import { Invariant, ValueSet, Violation } from 'everypath';
import type { Disturbance, OpenFlowCallbacks } from './points.js';
import type { Packet } from './protocol.js';
import { hostAt, isControlIdle, type NetworkState, packetsInFlight } from './state.js';

/** At a terminal state, every packet that a host addressed to another has arrived. */
export class NoDrop extends Invariant<NetworkState> implements OpenFlowCallbacks {
  /** `owed` has the ids of the packets that each host is yet to get. */
  state = { owed: {} as Record<string, ValueSet<string>> };

  constructor() {
    super('NoDrop');
  }

  path_start_cb(model: NetworkState): void {
    for (const host of Object.keys(model.hosts)) this.state.owed[host] = new ValueSet();
  }

  packet_sent_cb(sender: string, _receiver: string, packet: Packet): void {
    const addressee = hostAt(this.model, packet.dst);
    if (addressee !== undefined && addressee !== sender) this.state.owed[addressee].add(packet.id);
  }

  packet_received_cb(receiver: string, packet: Packet): void {
    const host = this.model.hosts[receiver];
    if (host?.mac === packet.dst && host.vlan === packet.vlan) this.state.owed[receiver].delete(packet.id);
  }

  path_end_cb(model: NetworkState, cached_state: boolean): void {
    if (cached_state) return;
    for (const host of Object.keys(model.hosts)) {
      for (const id of this.state.owed[host])
        this.reportViolation(new Violation(this, `packet ${id} never reached ${host}`));
    }
  }
}

/**
 * `NoDrop` for a network that changes. It forgives a packet that a faulty channel drops, and those in flight while a
 * host moves or a link fails. Such a change lasts until the controller has heard of it and its commands are carried out.
 */
export class MobileNoDrop extends NoDrop {
  override state = { owed: {} as Record<string, ValueSet<string>>, changing: false };

  network_disturbed_cb(disturbance: Disturbance): void {
    if (disturbance.kind === 'drop') this.forgive(disturbance.packet);
    if (disturbance.kind !== 'move' && disturbance.kind !== 'failLink') return;
    // A packet that was lost before the change stays owed.
    for (const packet of packetsInFlight(this.model)) this.forgive(packet);
    this.state.changing = true;
  }

  override packet_sent_cb(sender: string, receiver: string, packet: Packet): void {
    if (this.state.changing && !isControlIdle(this.model)) return;
    this.state.changing = false;
    super.packet_sent_cb(sender, receiver, packet);
  }

  private forgive({ id }: Packet): void {
    for (const host of Object.keys(this.model.hosts)) this.state.owed[host].delete(id);
  }
}
