/* Chain replication over three replicas, with four FIFO channels of capacity N. */
chan writes[2] = [N] of { bit };
chan acks[2] = [N] of { bit };
bit reg[3], confirmed;
#define JOINED(i) (len(writes[i]) > 0 || reg[i] == reg[i + 1])
#define CONFIRMED (len(acks[0]) > 0 || len(acks[1]) > 0 || reg[2] == confirmed)
hidden byte v;
active proctype p() {
end: do
  :: d_step { len(writes[0]) < N -> reg[0] = 0; writes[0]!0 }
  :: d_step { len(writes[0]) < N -> reg[0] = 1; writes[0]!1 }
  :: d_step { len(writes[0]) > 0 && len(writes[1]) < N -> writes[0]?reg[1]; writes[1]!reg[1] }
  :: d_step { len(writes[1]) > 0 && len(acks[1]) < N -> writes[1]?reg[2]; acks[1]!reg[2] }
  :: d_step { len(acks[1]) > 0 && len(acks[0]) < N -> acks[1]?v; acks[0]!v }
  :: d_step { len(acks[0]) > 0 -> acks[0]?confirmed }
  :: d_step { !(JOINED(0) && JOINED(1) && CONFIRMED) -> assert(false) }
  od
}
