// Performs the model's operations on a target, and says what could be seen of them.
import { basename } from 'node:path';
import {
  type ClientRecord,
  type ClientSocket,
  type Endpoint,
  exchange,
  makePayload,
  type Rule,
  type Target,
} from 'everypath/lab';
import { DESTINATIONS, type Opening, type Operation, portOf, type ScenarioRule } from './router.operations.js';
import { showRule } from './router.rules.js';

export interface Sight {
  /** By the endpoint's record of the payload. */
  route?: string;
  /** The destination at which the endpoint saw it. */
  arrival?: string;
  /** The destination that the reply seemed to come from, or what else became of it. */
  reply?: string;
  rules?: string[];
}

interface Held {
  opening: Opening;
  socket: ClientSocket;
  to: Endpoint;
  lastPayload?: string;
}

/** Below the range from which systems pick ports themselves. */
const LOCAL_PORTS = { first: 20_000, count: 10_000 };

function checked(record: ClientRecord): ClientRecord {
  if (record.outcome === 'error') throw new Error(`the probe client could not ${record.event}: ${record.code}`);
  return record;
}

export class Wire {
  readonly #held = new Map<string, Held>();
  readonly #ports = new Map<string, number>();
  #portsTaken = 0;

  constructor(readonly target: Target) {}

  async reset(): Promise<void> {
    this.#held.clear();
    this.#ports.clear();
    await this.target.reset('rules_only');
  }

  async readRules(): Promise<string[]> {
    const rules = await this.target.readRules();
    return rules.map(({ key, action, enabled }) => showRule({ key, action, disabled: enabled ? undefined : true }));
  }

  async perform(operation: Operation): Promise<Sight> {
    const { target } = this;
    switch (operation.op) {
      case 'send':
        return this.#send(this.#named(operation.socket), operation.remote_port);
      case 'receive':
        return this.#receive(this.#named(operation.socket), this.#named(operation.reply_to ?? operation.socket));
      case 'open':
        await this.#open(operation);
        break;
      case 'close':
        checked(await this.#named(operation.socket).socket.close(operation.close_mode));
        break;
      case 'expire': {
        const { opening, socket, to } = this.#named(operation.socket);
        await target.expire({ protocol: socket.opened.protocol, localPort: this.#localPort(opening.port), to });
        break;
      }
      case 'rules':
        await target.setRules(
          operation.rule_set.map((rule) => this.#rule(rule)),
          { flush: operation.flush },
        );
        break;
      case 'control':
        await target.control(operation.part, operation.verb);
        break;
      default:
        await target[({ flush: 'flush', save: 'saveProfile', reload: 'reloadProfile' } as const)[operation.op]]();
    }
    return {};
  }

  #named(socket: string): Held {
    return this.#held.get(socket) as Held;
  }

  /** Each path gets fresh ports, so that nothing from an earlier one can show. */
  #localPort(name: string): number {
    if (!this.#ports.has(name)) this.#ports.set(name, LOCAL_PORTS.first + (this.#portsTaken++ % LOCAL_PORTS.count));
    return this.#ports.get(name) as number;
  }

  #remotePort(template: string): number {
    return this.target.network.ports[DESTINATIONS.findIndex((destination) => portOf(destination) === template)];
  }

  #rule({ rule_key, action, application, ports = [], protocol, enabled }: ScenarioRule): Rule {
    return {
      key: rule_key,
      application: application ?? basename(this.target.applications[0].replaceAll('\\', '/')),
      hosts: [],
      ports: ports.map((port) => String(this.#remotePort(port))),
      domains: [],
      protocol: protocol ?? 'BOTH',
      action,
      enabled: enabled ?? true,
    };
  }

  async #open(opening: Opening): Promise<void> {
    const { network, applications } = this.target;
    const to = {
      address: network.destinations[0][opening.family] as string,
      port: this.#remotePort(opening.remote_port),
    };
    const socket = await this.target.client(applications[opening.application - 1]).open({
      protocol: opening.protocol === 'TCP' ? 'tcp' : 'udp',
      to,
      localPort: this.#localPort(opening.port),
      connected: opening.socket_mode === 'connected',
    });
    checked(socket.opened);
    this.#held.set(opening.socket, { opening, socket, to });
  }

  /** The model's name for a place, among the destinations at the address that was asked. */
  #nameOf(place: Endpoint | undefined, { address }: Endpoint): string {
    const isThere = (destination: 'A' | 'B'): boolean =>
      place?.address === address && place.port === this.#remotePort(portOf(destination));
    return DESTINATIONS.find(isThere) ?? 'elsewhere';
  }

  #sourceOf(reply: ClientRecord, sha256: string, asked: Endpoint): string {
    if (checked(reply).outcome !== 'ok') return 'lost';
    return reply.sha256 === sha256 ? this.#nameOf(reply.remote, asked) : 'another payload';
  }

  async #send(held: Held, remotePort: string): Promise<Sight> {
    held.to = { ...held.to, port: this.#remotePort(remotePort) };
    const to = held.opening.socket_mode === 'connected' ? undefined : held.to;
    const { route, payload, sent, reply, records } = await exchange(this.target, held.socket, { to });
    const last = checked(reply ?? sent);
    held.lastPayload = payload.sha256;
    if (route === 'BLOCK') return { route };
    const arrival = records.map(({ local }) => this.#nameOf(local, held.to)).join(' and ');
    return { route, arrival, reply: this.#sourceOf(last, payload.sha256, held.to) };
  }

  async #receive(receiver: Held, asker: Held): Promise<Sight> {
    const { text, sha256 } = makePayload();
    const options = receiver === asker ? {} : { port: this.#localPort(receiver.opening.port) };
    if (!(await this.target.endpoint.push(asker.lastPayload as string, text, options))) return { reply: 'lost' };
    return { reply: this.#sourceOf(await receiver.socket.receive(), sha256, asker.to) };
  }
}
