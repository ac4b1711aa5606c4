// Raft's election and log replication, after figure 2 of Ongaro and Ousterhout, "In Search of an Understandable Consensus
// Algorithm" (2014). The network may lose and reorder messages, and a leader sends one entry at a time.
import { type Action, always, defineModel, type Spec, sometimes, ValueSet } from 'everypath';

type Server = {
  role: 'follower' | 'candidate' | 'leader';
  term: number;
  votedFor: string | null;
  /** The term of each entry, which with its index identifies it. */
  log: number[];
  committed: number;
  /** As a candidate, who has voted for it. As a leader, how much of its log each server is known to have. */
  votes: Record<string, boolean>;
  matched: Record<string, number>;
};

type Body =
  | { kind: 'requestVote'; length: number; lastTerm: number }
  | { kind: 'vote' }
  | { kind: 'append'; after: number; afterTerm: number; entry: number | null; committed: number }
  | { kind: 'appended'; length: number };
type Message = Body & { from: string; to: string; term: number };

type State = { servers: Record<string, Server>; network: ValueSet<Message> };

const termAt = (log: number[], length: number): number => (length === 0 ? 0 : log[length - 1]);

export default defineModel(
  { servers: 3, terms: 2, entries: 1, inFlight: 2, votesOnce: true, comparesLogs: true, waitsForQuorum: true },
  ({ servers, terms, entries, inFlight, votesOnce, comparesLogs, waitsForQuorum }): Spec<State> => {
    const ids = Array.from({ length: servers }, (_, index) => `s${index + 1}`);
    const forEach = <Item>(item: Item): Record<string, Item> => Object.fromEntries(ids.map((id) => [id, item]));
    const isQuorum = (test: (id: string) => boolean): boolean => ids.filter(test).length * 2 > servers;

    function become(me: Server, role: Server['role']): void {
      me.role = role;
      for (const id of ids) [me.votes[id], me.matched[id]] = [false, 0];
    }

    function handle(me: Server, message: Message): Body | undefined {
      const { from, to: id } = message;
      if (message.kind === 'requestVote') {
        const lead = message.lastTerm - termAt(me.log, me.log.length) || message.length - me.log.length;
        if ((votesOnce && (me.votedFor ?? from) !== from) || (comparesLogs && lead < 0)) return undefined;
        me.votedFor = from;
        return { kind: 'vote' };
      }
      if (message.kind === 'append') {
        const { after, afterTerm, entry } = message;
        if (me.role === 'candidate') become(me, 'follower');
        if (me.log.length < after || termAt(me.log, after) !== afterTerm) return undefined;
        if (entry !== null && me.log[after] !== entry) me.log.splice(after, Infinity, entry);
        const length = after + (entry === null ? 0 : 1);
        me.committed = Math.max(me.committed, Math.min(message.committed, length));
        return entry === null ? undefined : { kind: 'appended', length };
      }
      if (message.kind === 'vote' && me.role === 'candidate') {
        me.votes[from] = true;
        if (isQuorum((voter) => voter === id || me.votes[voter])) become(me, 'leader');
      } else if (message.kind === 'appended' && me.role === 'leader') {
        const { length } = message;
        me.matched[from] = Math.max(me.matched[from], length);
        const isStored = isQuorum((holder) => holder === id || me.matched[holder] >= length);
        if (isStored && termAt(me.log, length) === me.term) me.committed = Math.max(me.committed, length);
      }
      return undefined;
    }

    const server = (id: string): Action<State>[] => {
      const peers = ids.filter((other) => other !== id);
      const actions: Action<State>[] = [
        {
          name: `timeOut(${id})`,
          when: (s) => s.servers[id].role !== 'leader',
          run: (s) => {
            const me = s.servers[id];
            become(me, 'candidate');
            me.term++;
            me.votedFor = id;
          },
        },
        {
          name: `requestVote(${id})`,
          when: (s) => s.servers[id].role === 'candidate',
          run: (s, step) => {
            const { term, log, votes } = s.servers[id];
            const to = step.choose(peers.filter((peer) => !votes[peer]));
            s.network.add({
              kind: 'requestVote',
              from: id,
              to,
              term,
              length: log.length,
              lastTerm: termAt(log, log.length),
            });
          },
        },
        {
          name: `takeCommand(${id})`,
          when: (s) => s.servers[id].role === 'leader',
          run: (s) => {
            const me = s.servers[id];
            me.log.push(me.term);
            if (!waitsForQuorum) me.committed = me.log.length;
          },
        },
        {
          name: `replicate(${id})`,
          when: (s) => s.servers[id].role === 'leader',
          run: (s, step) => {
            const { term, log, committed, matched } = s.servers[id];
            const to = step.choose(peers);
            const after = matched[to];
            const [afterTerm, entry] = [termAt(log, after), log[after] ?? null];
            s.network.add({ kind: 'append', from: id, to, term, after, afterTerm, entry, committed });
          },
        },
        {
          name: `receive(${id})`,
          run: (s, step) => {
            const me = s.servers[id];
            const message = step.choose(s.network.filter((m) => m.to === id && m.term >= me.term));
            s.network.delete(message);
            if (message.term > me.term) {
              become(me, 'follower');
              [me.term, me.votedFor] = [message.term, null];
            }
            const reply = handle(me, message);
            if (reply) s.network.add({ ...reply, from: id, to: message.from, term: me.term });
          },
        },
      ];
      return actions.map((action) => ({ ...action, process: id }));
    };

    const forAllPairs = (s: State, test: (one: Server, other: Server) => boolean): boolean =>
      ids.every((one) => ids.every((other) => one === other || test(s.servers[one], s.servers[other])));
    const hasCommitted = (one: Server, other: Server): boolean =>
      one.committed === 0 || other.log[one.committed - 1] === one.log[one.committed - 1];
    const [ONE_LEADER, COMPLETE, AGREED] = [
      'one leader in a term',
      'a leader has what was committed',
      'committed entries agree',
    ];

    return {
      name: 'raft',
      state: {
        servers: Object.fromEntries(
          ids.map((id): [string, Server] => [
            id,
            {
              role: 'follower',
              term: 0,
              votedFor: null,
              log: [],
              committed: 0,
              votes: forEach(false),
              matched: forEach(0),
            },
          ]),
        ),
        network: new ValueSet(),
      },
      symmetry: [{ ids }],
      constraint: (s) =>
        s.network.size <= inFlight &&
        ids.every((id) => s.servers[id].term <= terms && s.servers[id].log.length <= entries),
      actions: [ids.map(server), { name: 'lose', run: (s, step) => void s.network.delete(step.choose(s.network)) }],
      invariants: [
        always(ONE_LEADER, (s) =>
          forAllPairs(s, (one, other) => one.role !== 'leader' || other.role !== 'leader' || one.term !== other.term),
        ),
        always(COMPLETE, (s) =>
          forAllPairs(s, (one, other) => other.role !== 'leader' || other.term < one.term || hasCommitted(one, other)),
        ),
        always(AGREED, (s) =>
          forAllPairs(s, (one, other) => other.committed < one.committed || hasCommitted(one, other)),
        ),
        sometimes('all commit an entry', (s) => ids.every((id) => s.servers[id].committed > 0)),
      ],
      mutants: {
        'a server votes twice in a term': {
          params: { votesOnce: false, terms: 1, inFlight: 1 },
          fires: [ONE_LEADER, COMPLETE],
        },
        'a stale candidate gets votes': { params: { comparesLogs: false, inFlight: 1 }, fires: [COMPLETE, AGREED] },
        'a leader commits alone': { params: { waitsForQuorum: false, inFlight: 1 }, fires: [COMPLETE, AGREED] },
      },
    };
  },
);
