import { type Callbacks, Invariant, Violation } from 'everypath';
import { flowName, type RouterFlow, type RouterSocket, type RouterTestPoints, socketName } from './router-points.js';

/** A reply reaches the socket that asked, and shows the address that it asked. */
export class ReplyReachesAsker extends Invariant implements Callbacks<RouterTestPoints> {
  constructor() {
    super('ReplyReachesAsker');
  }

  reply_sent_cb(asker: RouterFlow, receiver: RouterSocket | null, from: string): void {
    const report = (wrong: string): void =>
      this.reportViolation(new Violation(this, `the reply to ${flowName(asker)} ${wrong}`));
    if (receiver === null) report('was lost');
    else if (socketName(receiver) !== socketName(asker)) report(`reached ${socketName(receiver)}`);
    else if (from !== asker.destination) report(`seemed to come from ${from}`);
  }
}

/** A packet arrives at the destination that it was sent to, and not at an earlier flow's. */
export class ArrivesWhereSent extends Invariant implements Callbacks<RouterTestPoints> {
  constructor() {
    super('ArrivesWhereSent');
  }

  packet_arrived_cb(flow: RouterFlow, destination: string): void {
    if (destination === flow.destination) return;
    this.reportViolation(new Violation(this, `${flowName(flow)} arrived at ${destination}`));
  }
}
