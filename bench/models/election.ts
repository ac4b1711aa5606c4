// Actors in a ring elect the one with the highest number, after Chang and Roberts, "An Improved Algorithm for
// Decentralized Extrema-Finding in Circular Configurations of Processes" (1979).
import { always, defineModel, defineSpec, noDeadlock } from 'everypath';
import { type Actor, actorSystem } from 'everypath/actors';

type Message = { type: 'candidate' | 'elected'; number: number };
type Member = { hasWon: boolean; leader: number | null };

const member = (number: number, next: string): Actor<Member, Message> => ({
  onStart(self) {
    self.send(next, { type: 'candidate', number });
    return { hasWon: false, leader: null };
  },
  onMessage(s, message, _from, self) {
    if (message.type === 'elected') {
      s.leader = message.number;
      if (!s.hasWon) self.send(next, message);
    } else if (message.number === number) {
      s.hasWon = true;
      self.send(next, { type: 'elected', number });
    } else if (message.number > number) self.send(next, message);
  },
});

export default defineModel({ members: 5 }, ({ members }) => {
  // Numbers fall along the ring, so that each travels as far as it can.
  const ring = Array.from({ length: members }, (_, at) => [`m${at}`, member(members - at, `m${(at + 1) % members}`)]);
  const actors: Record<string, Actor<Member, Message>> = Object.fromEntries(ring);
  return defineSpec({
    ...actorSystem({ name: 'election', actors, network: { ordered: true } }),
    invariants: [
      always('one winner', (s) => Object.values(s.actors).filter(({ hasWon }) => hasWon).length <= 1),
      noDeadlock((s) => Object.values(s.actors).every(({ leader }) => leader === members)),
    ],
  });
});
