import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { value } from 'everypath';
import { BOOLEAN, checkFields, TEXT } from 'everypath/packs';
import {
  CONTINUE,
  type Disposition,
  type Packet,
  type Reason,
  type Removal,
  type Rule,
  type Version,
} from '../../../../invariants/openflow/index.js';
import { Application } from '../controller/application.js';
import { ask, startPython } from './process.js';
import { type Action, type Fields, Translation } from './translation.js';

export interface OsKenOptions {
  /** By default Debian's, `/usr/bin/python3`. */
  python?: string;
  /** Checks the handlers of an application that also starts threads. Those never run. */
  ignoreThreads?: boolean;
}

/** What a rule's cookie holds: the application's own, and the match if it asked to hear of the rule's removal. */
type Note = { cookie: string; match: unknown };

type Sent = { dpid: number } & (
  | { type: 'barrier'; xid: number }
  | { type: 'packet_out'; buffer: number; port: number; frame: string; actions: Action[] }
  | {
      type: 'flow_delete';
      match: Fields;
      priority: number;
      table: number;
      strict: boolean;
      outPort: number | string | null;
    }
  | {
      type: 'flow_add';
      match: Fields;
      priority: number;
      table: number;
      goto?: number;
      actions: Action[];
      buffer: number;
      idle: number;
      hard: number;
      exact: boolean;
      note: Note | null;
    }
);

interface Answer {
  saved: string;
  fields: Record<string, unknown>;
  sent: Sent[];
}

const ALL_TABLES = 255;

function parsed<Result>(line: string): Result {
  const answer = JSON.parse(line);
  if (answer.error) throw new Error(answer.error);
  return answer;
}

const noteOf = (rule?: Rule): Note => JSON.parse(rule?.cookie ?? '{"cookie":"0"}');

function relay(app: Application, message: Sent, translation: Translation): void {
  const sw = app.topology.switches[message.dpid - 1];
  if (message.type === 'barrier') app.barrier(sw, message.xid);
  else if (message.type === 'flow_delete') {
    const { match, priority, strict, table, outPort } = message;
    const only = { table: table === ALL_TABLES ? undefined : table, outPort: outPort ?? undefined };
    app.deleteFlows(sw, translation.match(match), strict ? priority : undefined, only);
  } else if (message.type === 'flow_add') {
    const { priority, table, goto, exact, idle: idleTimeout, hard: hardTimeout, note } = message;
    const rule = {
      match: translation.match(message.match),
      actions: translation.actions(message.actions),
      priority,
      table,
      goto,
      exact,
    };
    const lifetime = { idleTimeout, hardTimeout, permanent: !idleTimeout && !hardTimeout };
    app.installFlow(
      sw,
      { ...rule, ...lifetime, cookie: note ? JSON.stringify(note) : undefined },
      translation.buffer(message.buffer),
    );
  } else {
    const [buffer, actions] = [translation.buffer(message.buffer), translation.actions(message.actions)];
    if (buffer !== undefined) app.releasePacket(sw, buffer, actions);
    else if (message.frame === '') throw new Error('a packet-out has neither a buffer nor data');
    else
      app.sendPacket(
        sw,
        translation.frames.decode(Buffer.from(message.frame, 'hex')),
        actions,
        message.port || undefined,
      );
  }
}

/** The os-ken or Ryu application in a Python file, unmodified. Its handlers run in a child process. */
export function osKen(file: string | URL, options: OsKenOptions = {}): Application {
  checkFields('the options of osKen', options, { python: TEXT, ignoreThreads: BOOLEAN });
  const path = file instanceof URL ? fileURLToPath(file) : resolve(file);
  if (!existsSync(path)) throw new Error(`${path} does not exist`);
  const { python = '/usr/bin/python3', ignoreThreads: ignoresThreads = false } = options;
  const program = value({ python, file: path, text: readFileSync(path, 'utf8'), ignoresThreads });
  const { name, version, handles, saved, fields } = parsed<
    Answer & { name: string; version: Version; handles: string[] }
  >(startPython(program).greeting);

  class OsKen extends Application {
    /** The Python object's fields as plain data, for invariants to read. */
    fields = value(fields);
    saved = saved;

    override speaks(): Version {
      return version;
    }

    override join(sw: string): void {
      this.deliver(sw, () => ({ type: 'join', ports: this.topology.ports(sw) }));
    }

    packet_in(sw: string, port: number, packet: Packet, buffer: string, reason: Reason, rule?: Rule): Disposition {
      this.deliver(sw, (translation) => ({
        type: 'packet_in',
        port,
        frame: translation.frame(packet),
        buffer: translation.bufferId(buffer === 'candidate' ? 'controller.0' : buffer),
        reason: reason === 'no_match' ? 0 : 1,
        table: rule?.table ?? 0,
        cookie: noteOf(rule).cookie,
      }));
      return CONTINUE;
    }

    override port_status(sw: string, port: number, up: boolean): void {
      this.deliver(sw, () => ({ type: 'port_status', port, up }));
    }

    override barrier_reply(sw: string, xid?: number): void {
      this.deliver(sw, () => ({ type: 'barrier_reply', xid }));
    }

    override flow_removed(sw: string, rule: Rule, removal: Removal): void {
      const { cookie, match } = noteOf(rule);
      const { priority, table = 0, idleTimeout = 0, hardTimeout = 0 } = rule;
      const reason = removal === 'deleted' ? 2 : idleTimeout ? 0 : 1;
      const own = { priority, reason, table_id: table, idle_timeout: idleTimeout, hard_timeout: hardTimeout };
      if (match) this.deliver(sw, () => ({ type: 'flow_removed', cookie, match, fields: own }));
    }

    private deliver(sw: string, eventOf: (translation: Translation) => object): void {
      const translation = new Translation(this.topology);
      const event = { ...eventOf(translation), dpid: translation.dpid(sw) };
      const answer = parsed<Answer>(ask(program, JSON.stringify([this.saved, event])));
      [this.saved, this.fields] = [answer.saved, value(answer.fields)];
      for (const message of answer.sent) relay(this, message, translation);
    }
  }

  // A message that nothing handles would only add states.
  const events = { port_status: 'PortStatus', barrier_reply: 'BarrierReply', flow_removed: 'FlowRemoved' };
  for (const [handler, event] of Object.entries(events)) {
    if (!handles.includes(`EventOFP${event}`)) Reflect.deleteProperty(OsKen.prototype, handler);
  }
  return new (Object.defineProperty(OsKen, 'name', { value: name }))();
}
