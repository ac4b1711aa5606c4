// Single-decree Paxos, with the variables and messages of Lamport's Paxos.tla: three acceptors and two values.
import { type Action, always, alwaysStep, defineModel, type Spec, ValueSet, value } from 'everypath';

const ACCEPTORS = ['a1', 'a2', 'a3'];
const VALUES = ['v1', 'v2'];

type Vote = { ballot: number; value: string };
type Promised = { kind: 'promise'; from: string; ballot: number; vote: Vote | null };
type Accepted = { kind: 'accepted'; from: string; vote: Vote };
type Proposal = { kind: 'proposal' } & Vote;
type Prepare = { kind: 'prepare'; ballot: number };

type State = {
  acceptors: Record<string, { joined: number; vote: Vote | null }>;
  /** Every message ever sent. Any may arrive at any later time, any number of times, or never. */
  sent: ValueSet<Prepare | Promised | Proposal | Accepted>;
};

const subsetsOf = (size: number, [first, ...rest]: string[]): string[][] =>
  size === 0
    ? [[]]
    : first
      ? [...subsetsOf(size - 1, rest).map((set) => [first, ...set]), ...subsetsOf(size, rest)]
      : [];

export default defineModel(
  { ballots: 2, quorum: 2, heedsVotes: true, keepsPromises: true, checksSteps: false },
  ({ ballots, quorum, heedsVotes, keepsPromises, checksSteps }): Spec<State> => {
    const quorums = subsetsOf(quorum, ACCEPTORS);

    /** For each quorum that has joined the ballot: the value of its latest vote, or any if it has none. */
    function safeValues({ sent }: State, ballot: number): string[] {
      const promises = sent.filter((m): m is Promised => m.kind === 'promise' && m.ballot === ballot);
      const allowed = quorums.flatMap((members) => {
        const theirs = promises.filter(({ from }) => members.includes(from));
        if (theirs.length < members.length) return [];
        const [latest] = theirs.flatMap(({ vote }) => vote ?? []).sort((left, right) => right.ballot - left.ballot);
        return latest && heedsVotes ? [latest.value] : VALUES;
      });
      return VALUES.filter((each) => allowed.includes(each));
    }

    function chosen({ sent }: State): string[] {
      const accepted = sent.filter((m): m is Accepted => m.kind === 'accepted');
      const carried = accepted.filter(({ vote }) => accepted.filter((other) => other.vote === vote).length >= quorum);
      return VALUES.filter((each) => carried.some(({ vote }) => vote.value === each));
    }

    const leader = (ballot: number): Action<State>[] => [
      {
        name: `prepare(${ballot})`,
        process: `leader${ballot}`,
        run: (s) => void s.sent.add({ kind: 'prepare', ballot }),
      },
      {
        name: `propose(${ballot})`,
        process: `leader${ballot}`,
        when: (s) => !s.sent.some((m) => m.kind === 'proposal' && m.ballot === ballot),
        run: (s, step) => void s.sent.add({ kind: 'proposal', ballot, value: step.choose(safeValues(s, ballot)) }),
      },
    ];

    const acceptor = (from: string): Action<State>[] => [
      {
        name: `promise(${from})`,
        process: from,
        run: (s, step) => {
          const me = s.acceptors[from];
          const { ballot } = step.choose(
            s.sent.filter((m): m is Prepare => m.kind === 'prepare' && m.ballot > me.joined),
          );
          me.joined = ballot;
          s.sent.add({ kind: 'promise', from, ballot, vote: me.vote });
        },
      },
      {
        name: `accept(${from})`,
        process: from,
        run: (s, step) => {
          const me = s.acceptors[from];
          const proposal = step.choose(
            s.sent.filter((m): m is Proposal => m.kind === 'proposal' && (m.ballot >= me.joined || !keepsPromises)),
          );
          me.joined = Math.max(me.joined, proposal.ballot);
          me.vote = value({ ballot: proposal.ballot, value: proposal.value });
          s.sent.add({ kind: 'accepted', from, vote: me.vote });
        },
      },
    ];

    const staysChosen = alwaysStep<State>('a chosen value stays the only one', (before, after) => {
      const was = chosen(before);
      return was.length === 0 || String(chosen(after)) === String(was);
    });

    return {
      name: 'paxos',
      state: {
        acceptors: Object.fromEntries(ACCEPTORS.map((id) => [id, { joined: -1, vote: null }])),
        sent: new ValueSet(),
      },
      symmetry: [{ ids: ACCEPTORS }, { ids: VALUES }],
      actions: [Array.from({ length: ballots }, (_, ballot) => leader(ballot)), ACCEPTORS.map(acceptor)],
      invariants: [always('agreement', (s) => chosen(s).length <= 1), checksSteps ? staysChosen : []],
      mutants: {
        'a leader ignores earlier votes': { params: { heedsVotes: false }, fires: ['agreement'] },
        'an acceptor breaks its promise': { params: { keepsPromises: false }, fires: ['agreement'] },
        'quorums need not meet': {
          params: { quorum: 1, checksSteps: true },
          fires: ['agreement', 'a chosen value stays the only one'],
          maxDepth: 8,
        },
      },
    };
  },
);
