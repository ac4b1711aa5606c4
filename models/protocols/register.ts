// A register that is linearizable while a majority of its servers is up, after Attiya, Bar-Noy and Dolev, "Sharing
// Memory Robustly in Message-Passing Systems" (1995). Two servers and two clients have 544 states, as in Stateright.
import { defineModel, defineSpec, sometimes, ValueMap, ValueSet, value } from 'everypath';
import { type Actor, actorSystem, inFlight, linearizable, register, type Self } from 'everypath/actors';

/** Copies are ordered by their clock, then by the server that wrote them. */
export type Copy = { clock: number; writer: string; content: string | null };

export type Message = { request: string } & (
  | { type: 'put'; content: string }
  | { type: 'get' | 'putOk' | 'query' | 'stored' }
  | { type: 'getOk'; content: string | null }
  | { type: 'reply' | 'store'; copy: Copy }
);

type Task = { request: string; client: string } & (
  | { phase: 'query'; write: string | null; replies: ValueMap<string, Copy> }
  | { phase: 'store'; answer: Message; stored: ValueSet<string> }
);

type Server = { copy: Copy; task: Task | null };

const isNewer = (left: Copy, right: Copy): boolean =>
  left.clock === right.clock ? left.writer > right.writer : left.clock > right.clock;

const DEFAULTS = { servers: 2, clients: 2, puts: 1, majority: true, advanceClock: true, takeNewest: true };

function server(ids: string[], { majority, advanceClock, takeNewest }: typeof DEFAULTS): Actor<Server, Message> {
  const quorum = majority ? Math.floor(ids.length / 2) + 1 : Math.ceil(ids.length / 2);
  const keep = (s: Server, copy: Copy): void => {
    if (isNewer(copy, s.copy)) s.copy = copy;
  };
  return {
    onStart: (self) => ({ copy: value({ clock: 0, writer: self.id, content: null }), task: null }),
    onMessage(s, message, from, self) {
      const { request } = message;
      const task = s.task?.request === request ? s.task : undefined;
      if (message.type === 'put' || message.type === 'get') {
        if (s.task) self.defer();
        const write = message.type === 'put' ? message.content : null;
        s.task = { request, client: from, phase: 'query', write, replies: new ValueMap([[self.id, s.copy]]) };
        self.broadcast(ids, { type: 'query', request });
      } else if (message.type === 'query') self.send(from, { type: 'reply', request, copy: s.copy });
      else if (message.type === 'reply' && task?.phase === 'query') task.replies.set(from, message.copy);
      else if (message.type === 'stored' && task?.phase === 'store') task.stored.add(from);
      else if (message.type === 'store') {
        keep(s, message.copy);
        self.send(from, { type: 'stored', request });
      }

      if (s.task?.phase === 'query' && s.task.replies.size >= quorum) {
        const { client, write, replies } = s.task;
        const found = [...replies.values()].reduce((best, each) => (isNewer(each, best) === takeNewest ? each : best));
        const clock = found.clock + (advanceClock ? 1 : 0);
        // A read stores what it found too, or a later read could find something older.
        const copy = write === null ? found : value({ clock, writer: self.id, content: write });
        const answer: Message =
          write === null ? { type: 'getOk', request, content: copy.content } : { type: 'putOk', request };
        keep(s, copy);
        s.task = { request, client, phase: 'store', answer, stored: new ValueSet([self.id]) };
        self.broadcast(ids, { type: 'store', request, copy });
      }
      if (s.task?.phase === 'store' && s.task.stored.size >= quorum) {
        self.send(s.task.client, s.task.answer);
        s.task = null;
      }
    },
  };
}

/** It writes `puts` times and then reads, each time at the next server. */
function client(first: number, servers: string[], puts: number): Actor<{ done: number }, Message> {
  const ask = (done: number, self: Self<Message>): void => {
    const [to, request] = [servers[(first + done) % servers.length], `${self.id}.${done + 1}`];
    self.invoke(done < puts ? { type: 'write', value: request } : { type: 'read' });
    self.send(to, done < puts ? { type: 'put', request, content: request } : { type: 'get', request });
  };
  return {
    onStart(self) {
      ask(0, self);
      return { done: 0 };
    },
    onMessage(s, message, _from, self) {
      self.complete(message.type === 'getOk' ? message.content : undefined);
      if (++s.done <= puts) ask(s.done, self);
    },
  };
}

const named = (prefix: string, length: number): string[] => Array.from({ length }, (_, i) => `${prefix}${i + 1}`);

export default defineModel(DEFAULTS, (params) => {
  const servers = named('s', params.servers);
  return defineSpec({
    ...actorSystem({
      name: 'register',
      actors: {
        ...Object.fromEntries(servers.map((id) => [id, server(servers, params)])),
        ...Object.fromEntries(named('c', params.clients).map((id, i) => [id, client(i, servers, params.puts)])),
      },
    }),
    invariants: [
      linearizable(register(null)),
      sometimes('a write is read', (s) =>
        inFlight(s).some(({ message }) => message.type === 'getOk' && message.content !== null),
      ),
    ],
    mutants: {
      'takes half for a quorum': { params: { majority: false, clients: 1 }, fires: ['linearizable'] },
      'writes under the old clock': { params: { advanceClock: false }, fires: ['linearizable'] },
      'takes the oldest reply': { params: { takeNewest: false, servers: 3, clients: 1 }, fires: ['linearizable'] },
    },
  });
});
